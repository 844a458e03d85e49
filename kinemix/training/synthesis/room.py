"""A round room with photographs on its wall, which looks right from any camera inside it."""

import cv2
import numpy as np

from kinemix.core.camera import Camera
from kinemix.training.synthesis.looks import draw_paints

RADIUS = 16.0  # metres
_WALL_HEIGHT = 9.0  # metres that a photograph covers; above that it repeats
_PHOTOS_AROUND = 8
_FLOOR_TEXELS = 40  # a metre
_TILE = 512  # texels along a photograph, and along the floor before it repeats


class Room:
    """Centred on the world's origin. Without `photos` (BGR), the wall has blotches of paint."""

    def __init__(self, photos: list[np.ndarray] | None = None, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        photos = photos or [_blotches(rng, 12, 0.5) for _ in range(_PHOTOS_AROUND)]
        picks = rng.integers(len(photos), size=_PHOTOS_AROUND)
        self._wall = np.hstack([cv2.resize(photos[pick], (_TILE, _TILE)) for pick in picks])
        self._floor = _blotches(rng, 40, 0.2)

    def picture(self, camera: Camera, turn: np.ndarray, eye: np.ndarray) -> np.ndarray:
        """The empty room [H, W, 3] from `eye` [3], with the world-to-camera rotation `turn`."""
        u = (np.arange(camera.width, dtype=np.float32) + 0.5 - camera.width / 2) / camera.focal
        v = (np.arange(camera.height, dtype=np.float32) + 0.5 - camera.height / 2) / camera.focal
        x, y, z = (a * u + (b * v + c)[:, None] for a, b, c in turn.T.tolist())
        ex, ey, ez = eye.tolist()
        flat, lead = x * x + z * z + 1e-9, ex * x + ez * z
        to_wall = (np.sqrt(lead**2 + flat * (RADIUS**2 - ex**2 - ez**2)) - lead) / flat
        to_floor = ey / np.maximum(-y, 1e-6)
        reach = np.minimum(to_wall, to_floor)
        x, y, z = ex + reach * x, ey + reach * y, ez + reach * z
        around = np.arctan2(x, -z) * (self._wall.shape[1] / (2 * np.pi))
        wall = _sample(self._wall, around, (1 - y / _WALL_HEIGHT) * _TILE)
        floor = _sample(self._floor, x * _FLOOR_TEXELS, z * _FLOOR_TEXELS)
        return cv2.copyTo(floor, (to_floor < to_wall).view(np.uint8), wall)


def _sample(texture: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def _blotches(rng: np.random.Generator, count: int, contrast: float) -> np.ndarray:
    """A tile of `count` by `count` soft squares about one muted colour."""
    ground = 0.3 + 0.4 * draw_paints((), rng)
    cells = ground * (1 + contrast * rng.uniform(-1, 1, (count, count, 1)))
    tile = cv2.resize(cells, (_TILE, _TILE), interpolation=cv2.INTER_NEAREST)
    return cv2.convertScaleAbs(cv2.GaussianBlur(tile, (5, 5), 0), alpha=255)

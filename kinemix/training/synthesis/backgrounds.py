"""Backgrounds for training crops: photographs, recoloured and filled with drawn clutter."""

from pathlib import Path

import cv2
import numpy as np

from kinemix.core.descriptors.crop import SIDE
from kinemix.core.errors import KinemixError
from kinemix.core.files import PICTURE_SUFFIXES, list_files
from kinemix.core.video.stills import read_image
from kinemix.training.synthesis.looks import draw_paints

_SIZE = (320, 240)
_WOOD = np.array([0.45, 0.68, 0.9])  # BGR; easily taken for skin


def read_backgrounds(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Pictures [N, H, W, 3] to train on and to test on.

    Files are named `<panorama>_<view>`. Views overlap, so a panorama goes to one side only.
    """
    paths = sorted(list_files(folder, PICTURE_SUFFIXES))
    scenes = np.unique([path.stem.rsplit("_", 1)[0] for path in paths], return_inverse=True)[1]
    if len(set(scenes)) < 2:
        raise KinemixError(f"{folder} needs pictures of at least two scenes.")
    pictures = [cv2.resize(read_image(p), _SIZE, interpolation=cv2.INTER_AREA) for p in paths]
    held = scenes % 8 == 1
    return np.array(pictures)[~held], np.array(pictures)[held]


def draw_scene(photos: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One background to cut many crops from."""
    scene = _recolour(photos[rng.integers(len(photos))], rng)
    if rng.random() < 0.4:
        horizon = int(rng.integers(110, 190))
        scene[horizon:] = _floor(_SIZE[1] - horizon, rng)
    count = int(rng.exponential(36)) if rng.random() < 0.8 else 0
    paints = draw_paints((count,), rng)
    wooden = rng.random(count) < 0.12
    paints[wooden] = (_WOOD * rng.uniform(0.4, 1.1, (count, 1)))[wooden]
    drawn = scene.copy()
    for paint, draws in zip((255 * paints).tolist(), rng.random((count, 6)).tolist(), strict=True):
        _draw_thing(drawn, photos, paint, draws)
    # The photograph shows through a little, as the shading and dirt of real things.
    through = rng.uniform(0, 0.3)
    return cv2.GaussianBlur(cv2.addWeighted(drawn, 1 - through, scene, through, 0), (3, 3), 0.55)


def cut(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random square [SIDE, SIDE, 3] of a scene."""
    height, width = scene.shape[:2]
    side = int(SIDE * 0.8 * 2.7 ** rng.random())
    top, left = int(rng.random() * (height - side)), int(rng.random() * (width - side))
    return cv2.resize(scene[top : top + side, left : left + side], (SIDE, SIDE))


def _recolour(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    mix = np.eye(3) if rng.random() < 0.7 else np.eye(3)[rng.permutation(3)]
    mix = (1 / 3 + (mix - 1 / 3) * rng.uniform(0.6, 2)) * rng.normal(1, 0.04, (3, 1))
    contrast = rng.uniform(0.8, 1.7)
    offset = np.full(3, 130 * (1 - contrast) + rng.normal(0, 25))
    photo = cv2.transform(photo, np.column_stack([contrast * mix, offset]))
    if rng.random() < 0.25:
        turn = cv2.getRotationMatrix2D((_SIZE[0] / 2, _SIZE[1] / 2), rng.normal(0, 25), 1)
        photo = cv2.warpAffine(photo, turn, _SIZE, borderMode=cv2.BORDER_REFLECT)
    return cv2.flip(photo, 1) if rng.random() < 0.5 else photo


def _floor(height: int, rng: np.random.Generator) -> np.ndarray:
    """Tiles, boards or a rug, in perspective."""
    ground, figure = 255 * draw_paints((2,), rng)
    tile = rng.random((*rng.integers(2, 9, 2), 1)) ** rng.uniform(0.5, 6) * rng.random()
    tile = (ground + tile * (figure - ground)).astype(np.uint8).repeat(4, 0).repeat(4, 1)
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 180), 1), [0, 0, 1]])
    view = np.array([[1, 0, -_SIZE[0] / 2], [0, 0, 250], [0, 1, 60]]) * [[1], [1], [0.02]]
    view[:2] *= rng.uniform(0.4, 1.6)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(tile, turn @ view, (_SIZE[0], height), None, flags, cv2.BORDER_WRAP)


def _draw_thing(scene: np.ndarray, photos: np.ndarray, paint: list, draws: list[float]) -> None:
    """A pole, a box, a round thing or a poster, chosen by six uniform `draws`."""
    kind, x, y, u, v, slant = draws
    x, y = int(x * _SIZE[0]), int(y * _SIZE[1])
    width, height = int(3 * 18**u), int(3 * 22**v)
    angle = 900 * slant if slant < 0.4 else 90 * (slant > 0.7) + 200 * (slant % 0.05 - 0.025)
    if kind < 0.35:
        reach = (10 + 70 * v) * np.exp(1j * np.radians(angle))
        end = x + int(reach.real), y + int(reach.imag)
        cv2.line(scene, (x, y), end, paint, int(9**u))
    elif kind < 0.6:
        corners = cv2.boxPoints(((x, y), (width, height), angle))
        cv2.fillConvexPoly(scene, corners.astype(np.int32), paint)
    elif kind < 0.8:
        cv2.ellipse(scene, ((x, y), (width, height), angle), paint, -1)
    else:
        poster = scene[y : y + height + 8, x : x + width + 8]
        source = photos[int(slant * len(photos)), 40::2, ::2]
        poster[:] = source[: poster.shape[0], : poster.shape[1]]

"""The pinhole camera.

The *camera frame* is OpenCV's: x right, y down, z forward. *Normalised* image coordinates are
(x/z, y/z). A *ray frame* is the camera frame turned, by the shortest way, to look along a ray.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

# Webcams and the main cameras of phones cover 60 to 72 degrees along their long side.
USUAL_FOCAL = 0.76


@dataclass(frozen=True)
class Camera:
    """Picture size and focal length in pixels, with the principal point at the centre."""

    width: int
    height: int
    focal: float

    @classmethod
    def usual(cls, width: int, height: int, focal: float | None = None) -> "Camera":
        """A camera with a typical field of view, unless `focal` is known."""
        return cls(width, height, focal or USUAL_FOCAL * max(width, height))

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.width / 2, self.height / 2])

    def normalise(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels [..., 2], or windows [..., 3] of (x, y, side), in normalised coordinates."""
        result = pixels / self.focal
        result[..., :2] -= self.centre / self.focal
        return result

    def project(self, points: np.ndarray) -> np.ndarray:
        """Camera-frame points [..., 3] in pixels [..., 2]."""
        return points[..., :2] / np.maximum(points[..., 2:], 0.05) * self.focal + self.centre


def ray_frame(position: np.ndarray) -> np.ndarray:
    """Rotations [..., 3, 3] to the camera frame from those of normalised points [..., 2]."""
    rows = np.array(position, np.result_type(position, np.float32), order="C").reshape(-1, 2)
    return _ray_frames(rows).reshape(*position.shape[:-1], 3, 3)


@njit(cache=True, nogil=True)
def _ray_frames(positions: np.ndarray) -> np.ndarray:
    frames = np.empty((len(positions), 9), positions.dtype)
    for n in range(len(positions)):
        z = 1 / np.sqrt(1.0 + positions[n, 0] ** 2 + positions[n, 1] ** 2)
        x, y, k = positions[n, 0] * z, positions[n, 1] * z, 1 / (1 + z)
        entries = 1 - k * x * x, -k * x * y, x, -k * x * y, 1 - k * y * y, y, -x, -y, z
        for at, entry in enumerate(entries):
            frames[n, at] = entry
    return frames

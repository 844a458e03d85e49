"""The camera of each row of some poses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemix.core.body.rotations import rotate
from kinemix.core.body.skeleton import SHOULDERS
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.scene.poses import Poses


@dataclass(frozen=True)
class Viewpoints:
    """The cameras that see the joints at `poses.pixels`.

    Live, planted feet hold a figure a little off its place in the picture, so the shoulders give
    the camera's direction, and `poses.eye` only its distance.
    """

    poses: Poses
    camera: Camera

    @cached_property
    def eye(self) -> np.ndarray:
        """[N, 3]"""
        anchor = self.poses.joints[:, SHOULDERS].mean(1, dtype=float)
        distance = np.linalg.norm(anchor - self.poses.eye, axis=-1, keepdims=True)
        return anchor - distance * self.poses.view[..., 2]

    @cached_property
    def rotation(self) -> np.ndarray:
        """[N, 3, 3] from the camera frame to the world"""
        poses = self.poses
        depths = rotate(poses.joints[:, SHOULDERS] - self.eye[:, None], poses.view[..., 2])
        pixel = (poses.pixels[:, SHOULDERS] * depths[..., None]).sum(1) / depths.sum(1)[:, None]
        return poses.view @ ray_frame(self.camera.normalise(pixel)).swapaxes(1, 2)

    def project(self, points: np.ndarray) -> np.ndarray:
        """The pixels [N, ..., 2] of world `points` [N, ..., 3]."""
        seen = (points.reshape(len(points), -1, 3) - self.eye[:, None]) @ self.rotation
        return self.camera.project(seen).reshape(*points.shape[:-1], 2)

    def outside(self, pixels: np.ndarray) -> np.ndarray:
        """Whether `pixels` [..., 2] are beyond the picture's edge."""
        centre = self.camera.centre
        return (np.abs(pixels - centre) > centre).any(-1)

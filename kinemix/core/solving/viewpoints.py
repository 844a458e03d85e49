"""The camera of each row of some poses."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import rotate
from kinemix.core.body.skeleton import SHOULDERS
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.scene.poses import Poses


@dataclass(frozen=True)
class Viewpoints:
    camera: Camera
    rotation: np.ndarray  # [N, 3, 3] from the camera frame to the world
    eye: np.ndarray  # [N, 3]

    @classmethod
    def showing(cls, poses: Poses, camera: Camera) -> "Viewpoints":
        """The cameras that see the joints at `poses.pixels`.

        Live, planted feet hold a figure a little off its place in the picture, so the shoulders
        give the camera's direction, and `poses.eye` only its distance.
        """
        anchor = poses.joints[:, SHOULDERS].mean(1, dtype=float)
        distance = np.linalg.norm(anchor - poses.eye, axis=-1, keepdims=True)
        depths = distance + rotate(poses.joints[:, SHOULDERS] - anchor[:, None], poses.view[..., 2])
        pixel = (poses.pixels[:, SHOULDERS] * depths[..., None]).mean(1) / distance
        rotation = poses.view @ ray_frame(camera.normalise(pixel)).swapaxes(1, 2)
        return cls(camera, rotation, anchor - distance * poses.view[..., 2])

    def project(self, points: np.ndarray) -> np.ndarray:
        """The pixels [N, ..., 2] of world `points` [N, ..., 3]."""
        seen = (points.reshape(len(points), -1, 3) - self.eye[:, None]) @ self.rotation
        return self.camera.project(seen).reshape(*points.shape[:-1], 2)

    def outside(self, pixels: np.ndarray) -> np.ndarray:
        """Whether `pixels` [..., 2] are beyond the picture's edge."""
        return (np.abs(pixels - self.camera.centre) > self.camera.centre).any(-1)

"""The videos of a scene, and where their cameras stand in its world.

The world is in metres, right-handed and Y up. Its one floor is the plane y = 0.
"""

from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import SHOULDERS
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.scene.evidence import Evidence, Sightings, ViewEvidence
from kinemix.core.scene.poses import Poses


@dataclass(frozen=True, eq=False)
class Shot:
    """A run of frames between cuts, with its camera. `Sightings.turn` starts anew in each."""

    camera: Camera  # with the focal length that was given or solved for
    rotation: np.ndarray  # [3, 3] from the camera frame of its first frame to the world
    position: np.ndarray  # [3] the camera's place in the world; where it starts, if it travels

    @classmethod
    def showing(cls, poses: Poses, turn: np.ndarray, camera: Camera) -> "Shot":
        """The shot in which one frame's `poses` were seen, after the camera's `turn` [3]."""
        ray = ray_frame(camera.normalise(poses.pixels[SHOULDERS].mean(0).astype(float)))
        rotation = poses.view @ ray.T @ from_vector(turn.astype(float)).T
        return cls(camera, rotation, poses.eye.astype(float))

    def beside(self, view: ViewEvidence, scale: float) -> "Shot":
        """The shot of a further `view`, for a person `scale` times 1.70 m. This is the first."""
        position = self.position + scale * self.rotation @ view.position
        camera = replace(view.evidence.camera, focal=view.focal)
        return Shot(camera, self.rotation @ view.rotation, position)


@dataclass(frozen=True, eq=False)
class View:
    """One video's part in a scene."""

    shots: tuple[Shot, ...]  # indexed by `Sightings.shot`
    offset: float = 0.0  # seconds on the scene's clock at which the video's own clock reads 0

    @classmethod
    def showing(cls, poses: Poses, sightings: Sightings, camera: Camera) -> "View":
        """The view in which `poses` were seen. A shot without the person repeats the nearest."""
        seen = np.flatnonzero(sightings.tracked) if sightings.tracked.any() else np.zeros(1, int)
        firsts = np.searchsorted(sightings.shot[seen], np.arange(sightings.shot[-1] + 1))
        rows = seen[np.minimum(firsts, len(seen) - 1)]
        return cls(tuple(Shot.showing(poses[row], sightings.turn[row], camera) for row in rows))


def further_views(evidence: Evidence, first: Shot, scale: float) -> tuple[View, ...]:
    """The views beside the `first` shot, for a person `scale` times 1.70 m tall."""
    return tuple(View((first.beside(view, scale),), view.offset) for view in evidence.views[1:])

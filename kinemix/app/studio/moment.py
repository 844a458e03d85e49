"""One instant, live or replayed, as the views draw it."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.skeleton import Skeleton
from kinemix.core.camera import Camera
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.status import Status

TRAIL = 4.0  # seconds of the root's path
HISTORY = 10.0  # seconds in the plot of a joint's angle


@dataclass(frozen=True)
class Figure:
    """The person at one instant."""

    poses: Poses  # of one frame
    skeleton: Skeleton
    trail: np.ndarray  # [n, 3] where the hips have been, oldest first
    sighting: Sightings  # of one row
    mask: np.ndarray | None

    def covers(self, pixel: tuple[float, float]) -> bool:
        """Whether a place in the picture is on this person, give or take a hand's breadth."""
        nearest = np.linalg.norm(self.poses.pixels - pixel, axis=1).min()
        return bool(nearest < 0.08 * self.sighting.window[0, 2])


@dataclass(frozen=True)
class Moment:
    time: float
    camera: Camera
    image: np.ndarray | None = None  # BGR, spanning the camera's picture at any resolution
    figure: Figure | None = None
    status: Status | None = None  # None until the frame has been through the tracker
    advice: str = ""
    arrived: float = 0.0  # when a live frame reached us, by `time.perf_counter`


@dataclass(frozen=True)
class History:
    """The tracked frames around a moment."""

    time: np.ndarray  # [n]
    poses: Poses
    span: tuple[float, float]  # the stretch of time that was searched

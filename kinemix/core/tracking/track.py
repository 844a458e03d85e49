"""A solved take."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.motion import Motion
from kinemix.core.body.skeleton import NAMES
from kinemix.core.tracking.evidence import Evidence
from kinemix.core.tracking.poses import Poses

MAX_FRAMES = 500_000


@dataclass(frozen=True)
class Track:
    """One row per decoded frame. Where nobody is seen, poses bridge the gap or hold still."""

    evidence: Evidence
    poses: Poses
    offsets: np.ndarray  # [J, 3] this person's bones, in metres
    focal: float  # in pixels, given or estimated
    causal: bool = False
    pins: tuple[tuple[int, int], ...] = ()  # (frame, mode of its sighting) chosen by the user

    names = NAMES

    def __len__(self) -> int:
        return len(self.time)

    @property
    def time(self) -> np.ndarray:
        """[N] seconds"""
        return self.evidence.sightings.time

    @property
    def tracked(self) -> np.ndarray:
        """[N] whether somebody was seen"""
        return self.evidence.sightings.tracked

    @property
    def joints(self) -> np.ndarray:
        """[N, J, 3] metres, Y up, floor at 0"""
        return self.poses.joints

    @property
    def hypotheses(self) -> np.ndarray:
        """[N, 5, J, 3]"""
        return self.poses.hypotheses

    @property
    def weights(self) -> np.ndarray:
        """[N, 5]"""
        return self.poses.weights

    @property
    def motion(self) -> Motion:
        return Motion(self.time, self.joints[:, 0], self.poses.rotations, self.offsets)

"""One unbroken sight of one person."""

import numpy as np

from kinemix.core.cues.base import WEAK, Detection
from kinemix.core.cues.region import Region
from kinemix.core.people.gallery import AppearanceGallery
from kinemix.core.people.liveness import Liveness
from kinemix.core.video.frame import Frame

_SMOOTHING = 0.06  # seconds over which the velocity is averaged
_COASTING, _SPINNING = 1.0, 0.2  # seconds for which travel and turning are extrapolated
_SLOW_TURN = 1.0  # radians a second; slower turning is mostly noise, or sway that soon reverses
_LIVELY = 0.3  # sides a second at which keypoints count as fully in motion, about 0.7 m/s


class Tracklet:
    """Its `keys` are the cue's detections, in the order of time."""

    def __init__(self, frame: Frame, detection: Detection, alive: bool) -> None:
        self.keys, self.shot, self.start = [detection], frame.shot, detection.time
        self.first_region, self.sure = detection.region, detection.sure
        self.open = True  # still being followed
        self.gallery = AppearanceGallery()
        self.gallery.add(detection.time, detection.colours)
        self.prominence = 0.0  # seconds in view, weighted by size and movement
        self._quality, self._count = detection.quality, 1  # a sum over the keys, and their number
        self._liveness = None if alive else Liveness(frame.image, detection)
        self._velocity, self._spin = np.zeros(2), 0.0  # pixels and radians a second

    @property
    def last(self) -> Detection:
        return self.keys[-1]

    @property
    def end(self) -> float:
        return self.last.time

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def alive(self) -> bool:
        """Whether they have been seen to move, as no poster or coat stand does."""
        return self._liveness is None

    @property
    def convincing(self) -> bool:
        """Whether it has moved, or else has mostly been measured well."""
        return self.alive or self.sure or self._quality > WEAK * self._count

    def shift(self, time: float) -> np.ndarray:
        """The pixels [2] by which they should have moved from the last key to `time`."""
        return self._velocity * min(time - self.end, _COASTING)

    def predict(self, time: float) -> Region:
        """Where to look at `time`."""
        ahead = time - self.end
        spin = np.sign(self._spin) * max(abs(self._spin) - _SLOW_TURN, 0)
        return self.last.region.moved(self.shift(time), spin * min(ahead, _SPINNING))

    def extend(self, frame: Frame, detection: Detection, crowded: bool = False) -> None:
        """Add a later key. If `crowded`, any movement may be somebody else's."""
        last, elapsed = self.last, detection.time - self.end
        share = elapsed / (elapsed + _SMOOTHING)
        velocity = (detection.region.centre - last.region.centre) / elapsed
        self._velocity += share * (velocity - self._velocity)
        self._spin += share * (last.region.turn_to(detection.region) / elapsed - self._spin)
        self._note(frame, last, detection, crowded)
        self.keys.append(detection)

    def precede(self, frame: Frame, detection: Detection) -> None:
        """Add an earlier key."""
        self._note(frame, self.keys[0], detection, False)
        self.keys.insert(0, detection)
        self.start, self.first_region = detection.time, detection.region

    def _note(self, frame: Frame, near: Detection, detection: Detection, crowded: bool) -> None:
        self.gallery.add(detection.time, detection.colours)
        self._quality, self._count = self._quality + detection.quality, self._count + 1
        if self._liveness and self._liveness.check(frame.image, detection, crowded):
            self._liveness = None
        side, elapsed = detection.region.side, abs(detection.time - near.time)
        seen = np.minimum(detection.keypoints[:, 2], near.keypoints[:, 2])
        moved = np.linalg.norm((detection.keypoints - near.keypoints)[:, :2], axis=1) / side
        size = min(side / max(frame.image.shape), 1) * seen.mean() * detection.quality
        self.prominence += size * (elapsed + min((moved * seen).mean() / _LIVELY, elapsed))

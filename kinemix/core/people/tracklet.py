"""One unbroken sight of one person."""

from bisect import bisect_left

import numpy as np

from kinemix.core.cues.base import WEAK, Detection
from kinemix.core.cues.region import Region
from kinemix.core.people.gallery import AppearanceGallery
from kinemix.core.people.liveness import Liveness
from kinemix.core.video.frame import Frame

_SMOOTHING = 0.06  # seconds over which the velocity is averaged
_COASTING, _SPINNING = 1.0, 0.3  # seconds for which travel and turning are extrapolated
_SLOW_TURN = 1.0  # radians a second; slower turning is mostly noise, or sway that soon reverses
_DROP = 0.85  # of the usual quality, below which the network has probably been misled
_LIVELY = 0.3  # sides a second at which keypoints count as fully in motion, about 0.7 m/s


class Tracklet:
    """Its `keys` are the cue's detections, in the order of time."""

    def __init__(self, frame: Frame, first: Detection, alive: bool) -> None:
        self.keys, self.shot, self.start = [first], frame.shot, first.time
        self.first_region, self.sure = first.region, first.sure
        self.open = True  # still being followed
        self.interval = 0.0  # seconds from the last key to the next, where that is planned
        self.gallery = AppearanceGallery()
        self.gallery.add(first.time, first.colours)
        self.prominence = 0.0  # seconds in view, weighted by size and movement
        self._quality, self._count = first.quality, 1  # a sum over the keys, and their number
        self._liveness = None if alive else Liveness(frame.image, first)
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
    def quality(self) -> float:
        """The mean of its keys'."""
        return self._quality / self._count

    @property
    def convincing(self) -> bool:
        """Whether it has moved, or else has mostly been measured well."""
        return self.alive or self.sure or self.quality > WEAK

    def doubts(self, detection: Detection | None) -> bool:
        """Whether a measurement has failed, or is much worse than theirs usually are."""
        return detection is None or detection.quality < max(_DROP * self.quality, WEAK)

    def index(self, time: float) -> int:
        """Of the first key at or after `time`."""
        return bisect_left(self.keys, time, key=lambda key: key.time)

    def nearest(self, time: float) -> Detection:
        after = self.index(time)
        return min(self.keys[max(after - 1, 0) : after + 1], key=lambda key: abs(key.time - time))

    def predict(self, time: float) -> Region:
        """Where to look at `time`, be that after the keys, between them or before."""
        ahead = time - self.end
        if ahead >= 0 or len(self.keys) == 1:
            spin = np.sign(self._spin) * max(abs(self._spin) - _SLOW_TURN, 0)
            shift = self._velocity * min(ahead, _COASTING)
            return self.last.region.moved(shift, spin * min(ahead, _SPINNING))
        after = max(self.index(time), 1)
        a, b = self.keys[after - 1 : after + 1]
        region = a.region.towards(b.region, max((time - a.time) / (b.time - a.time), -2))
        return region if time > a.time else Region.of(region.centre, a.region.side, region.roll)

    def shift(self, time: float) -> np.ndarray:
        """The pixels [2] by which they should have moved from the `nearest` key to `time`."""
        return self.predict(time).centre - self.nearest(time).region.centre

    def add(self, frame: Frame, key: Detection, crowded: bool = False) -> None:
        """Add a key, or replace the one at its time. If `crowded`, movement proves less."""
        near, at = self.nearest(key.time), self.index(key.time)
        if key.time > self.end:
            elapsed = key.time - self.end
            share = elapsed / (elapsed + _SMOOTHING)
            velocity = (key.region.centre - near.region.centre) / elapsed
            self._velocity += share * (velocity - self._velocity)
            self._spin += share * (near.region.turn_to(key.region) / elapsed - self._spin)
        if not self.start <= key.time <= self.end:
            self._note(frame, near, key, crowded)
        if key.time < self.start:
            self.start, self.first_region = key.time, key.region
        self.keys[at : at + (near.time == key.time)] = [key]

    def _note(self, frame: Frame, near: Detection, key: Detection, crowded: bool) -> None:
        self.gallery.add(key.time, key.colours)
        self._quality, self._count = self._quality + key.quality, self._count + 1
        if self._liveness and self._liveness.check(frame.image, key, crowded):
            self._liveness = None
        side, elapsed = key.region.side, abs(key.time - near.time)
        seen = np.minimum(key.keypoints[:, 2], near.keypoints[:, 2])
        moved = np.linalg.norm((key.keypoints - near.keypoints)[:, :2], axis=1) / side
        size = min(side / max(frame.image.shape), 1) * seen.mean() * key.quality
        self.prominence += size * (elapsed + min((moved * seen).mean() / _LIVELY, elapsed))

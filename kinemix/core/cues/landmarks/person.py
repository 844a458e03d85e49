"""Somebody whom the landmarks cue has seen."""

import numpy as np

from kinemix.core.cues.appearance import Wardrobe
from kinemix.core.cues.landmarks.findings import Crop, Landmarks
from kinemix.core.descriptors.landmarks import SHOULDERS
from kinemix.core.video.frame import Frame

SURE = 0.99  # a landmarker's score that people reach and furniture seldom does
SAME = 11.0  # a difference of appearance below which two sights are of one person
PATIENCE = 1.0  # seconds for which a hidden person's place is watched
VIGIL = 2.5  # seconds for which nobody else takes it
_SPRINT = 1.5  # sides of the crop per second, about 3 m/s


class Person:
    def __init__(self, frame: Frame, found: Landmarks) -> None:
        self.time, self.landmarks = frame.time, found  # of the last sight
        self.wardrobe = Wardrobe(frame.time, found.looks(frame.image))
        self.followed = False  # seen at the last try
        self.company: set[Person] = set()  # seen at the same time, so somebody else
        self.age = 0.0  # seconds for which they have been seen on this visit
        self._velocity = np.zeros(2)  # pixels per second
        self._start, self._roamed = found.crop, False
        self._sureness = float(found.score > SURE)

    def update(self, frame: Frame, found: Landmarks) -> None:
        elapsed = frame.time - self.time
        if 0 < elapsed < PATIENCE:
            velocity = (found.crop.centre - self.landmarks.crop.centre) / elapsed
            self._velocity += (velocity - self._velocity) * elapsed / (elapsed + 0.06)
        elif elapsed:
            self._velocity *= 0
        if elapsed > VIGIL:  # a new visit has to prove itself again
            self.age, self._start, self._roamed = 0.0, found.crop, False
        self.wardrobe.add(frame.time, found.looks(frame.image))
        self.age += min(elapsed, 0.2)
        self._roamed |= found.crop.misfit(self._start) > 0.25
        share = min(elapsed, 0.2) / (self.age + 0.1)
        self._sureness += ((found.score > SURE) - self._sureness) * share
        self.time, self.landmarks = frame.time, found

    @property
    def credible(self) -> bool:
        """Furniture that passes for a person scores low and stays where it is."""
        return self._roamed or self._sureness > 0.5

    @property
    def whole(self) -> bool:
        """Whether they were last seen well, and not in the act of leaving or of being mistaken."""
        seen = bool((self.landmarks.points[SHOULDERS, 2] > 0.5).all())
        return self.age > 0.7 and self.credible and seen

    def crop(self, time: float) -> Crop:
        """Where to look at `time`."""
        return self.landmarks.crop.moved(self._velocity * np.clip(time - self.time, -0.3, PATIENCE))

    def detour(self, time: float, found: Landmarks) -> float:
        """From 0.5 to 2: how far `found` is from where they should be; 1 if nobody can say."""
        absence = time - self.time
        if absence > VIGIL:
            return 1.0
        return min(0.5 + found.crop.misfit(self.crop(time)) / (0.5 + absence), 2)

    def doubt(self, frame: Frame, found: Landmarks) -> float:
        """How unlike them somebody is, by clothes and, after a short absence, by place and size."""
        doubt = self.wardrobe.difference(found.looks(frame.image))
        absence = frame.time - self.time
        if absence > VIGIL:
            return doubt
        growth = abs(np.log(found.crop.side / self.landmarks.crop.side))
        away = np.hypot(*(found.crop.centre - self.landmarks.crop.centre)) / found.crop.side
        if self.whole and (growth > 0.2 + 0.25 * absence or away > 0.4 + _SPRINT * absence):
            return doubt + SAME
        if absence < 0.4 and away < 0.2 and not self.company:
            doubt /= 2  # the network blinked; light and posture can change that fast, people cannot
        elif self.company:
            doubt *= 0.75  # the others are known, and compete for this sight themselves
        return doubt * min(self.detour(frame.time, found), 1)

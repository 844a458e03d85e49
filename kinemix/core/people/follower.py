"""Following everybody in a video: what the live and the recorded way have in common."""

import math
from collections import deque
from itertools import cycle, islice

from kinemix.core.cues.base import WEAK, Cue, Detection
from kinemix.core.cues.region import Region
from kinemix.core.people.budget import InferenceBudget
from kinemix.core.people.identity import belongs, is_shown, neighbours
from kinemix.core.people.search import WATCH, Search
from kinemix.core.people.selection import PROBATION
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.video.frame import Frame

MAX_AT_ONCE = 12  # people who are followed at the same time
_FURTHER = 0.5  # the looks that each further person earns, as a share of the first one's
GAIN = 0.05  # in quality, that a further look must bring to be believed
_EDGE = 0.08  # sides from the picture's edge, within which half of a body is cut off
_WELL_FRAMED = 0.1  # sides by which a region may be off before the landmarks suffer
_CRISP = 0.78  # a quality that shows that they have not, so that twice as much is allowed
# Degrees by which a doubtful look is repeated. The network copes with 20 degrees of error.
_NEAR_TURNS, _FAR_TURNS = (40, -40), (90, -90, 180, 135, -135)


class Follower:
    """Starts, extends and ends tracklets. Subclasses decide which frames are measured."""

    def __init__(self, cue: Cue, rate: float, savings: float) -> None:
        """It earns `rate` looks a second for one person, and can save up `savings`."""
        self.cue, self.budget = cue, InferenceBudget(rate, savings)
        self.followed: list[Tracklet] = []
        self._lost: list[Tracklet] = []  # whose places are watched
        self._ended: deque[Tracklet] = deque(maxlen=4 * MAX_AT_ONCE)  # the latest
        self._far_turns = cycle(_FAR_TURNS)
        self._shot = -1

    def _enter_shot(self, shot: int, time: float) -> bool:
        """Whether a new shot begins. Then nobody is where they were."""
        if shot == self._shot:
            return False
        for tracklet in self.followed:
            tracklet.open = False
        self.followed, self._lost, self._shot = [], [], shot
        self._search = Search(self.cue, time)
        return True

    def _earn(self, time: float) -> None:
        self.budget.earn(time, 1 + _FURTHER * max(len(self.followed) - 1, 0))

    def _measure(self, tracklet: Tracklet, frame: Frame, region: Region) -> Detection | None:
        """`tracklet`'s person in `region`, with a second look if that framed them badly."""
        found = self._look_once(tracklet, frame, region)
        off = found.region.distance(region) if found and self.cue.sparse else 0
        if found and off > _WELL_FRAMED * (2 if found.quality > _CRISP else 1):
            return _better(found, self._look_once(tracklet, frame, found.region))
        return found

    def _insist(
        self, tracklet: Tracklet, frame: Frame, region: Region, best: Detection | None
    ) -> Detection | None:
        """Improve on the `best` detection in `region`, if it is doubtful, from other angles.

        Weak landmarks may have locked onto a wrong roll, so they get a far angle on any budget.
        """
        plenty, weak = self.budget.plentiful, best is None or best.quality < WEAK
        turns = list(_NEAR_TURNS) if plenty or (weak and self.budget.ample) else []
        turns += islice(self._far_turns, weak * (2 if plenty else 1))
        for turn in turns if self.cue.sparse and not _is_leaving(region, frame) else ():
            if not tracklet.doubts(best):
                break
            found = self._look_once(tracklet, frame, region.moved(0.0, math.radians(turn)))
            gain = GAIN if turn in _NEAR_TURNS else 2 * GAIN  # bodies seldom flip over
            needed = best.quality + gain if best else WEAK - 2 * GAIN
            if found and found.quality > needed:
                best = _better(found, self._look_once(tracklet, frame, found.region))
        return best

    def _look_once(self, tracklet: Tracklet, frame: Frame, region: Region) -> Detection | None:
        self.budget.spend()
        found = self.cue.measure(frame, region, tracklet.nearest(frame.time))
        if found and not self.cue.sees_motion:  # that kind keeps bodies apart by itself
            return found if belongs(tracklet, found, self._rivals(tracklet, found)) else None
        return found

    def _rivals(self, tracklet: Tracklet, found: Detection) -> list[Tracklet]:
        others = [t for t in self.followed if t is not tracklet and t.start <= found.time]
        return neighbours(found, others)

    def _add(self, tracklet: Tracklet, frame: Frame, found: Detection) -> None:
        tracklet.add(frame, found, not tracklet.alive and bool(self._rivals(tracklet, found)))

    def _is_clutter(self, tracklet: Tracklet) -> bool:
        """Whether it has never moved, and does not look much like a person."""
        return tracklet.duration > PROBATION and not (tracklet.alive or tracklet.last.sure)

    def _lose(self, tracklet: Tracklet) -> None:
        tracklet.open = False
        self.followed.remove(tracklet)
        self._ended.append(tracklet)
        if tracklet.convincing and not self._is_clutter(tracklet):
            self._lost.append(tracklet)

    def _find(self, frame: Frame) -> list[Tracklet] | None:
        """Take a step of the search, if one is due, and start on whomever it finds."""
        self._lost = [
            tracklet
            for tracklet in self._lost
            if frame.time - tracklet.end < WATCH
            and not _is_leaving(tracklet.predict(frame.time), frame)
        ]
        if len(self.followed) >= MAX_AT_ONCE:
            return None
        found = self._search.step(frame, self.followed, self._lost)
        if found is None:
            return None
        alive = self.cue.sees_motion
        new = [Tracklet(frame, key, alive) for key in found]
        self.followed += new
        for detection in found:
            self._lost = [t for t in self._lost if not _is_back(t, detection)]
        return new


def _better(first: Detection, second: Detection | None) -> Detection:
    return second if second and second.quality > first.quality - GAIN else first


def _is_leaving(region: Region, frame: Frame) -> bool:
    """Whether the picture's left or right edge explains why somebody is hard to see."""
    x, width = region.centre[0], frame.image.shape[1]
    return bool(min(x, width - x) < _EDGE * min(region.side, width))


def _is_back(lost: Tracklet, detection: Detection) -> bool:
    return is_shown(lost, detection) or lost.gallery.distance(detection.colours) < 1

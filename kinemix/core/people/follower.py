"""Following everybody in a video: what the live and the recorded way have in common."""

from collections import deque

from kinemix.core.cues.base import Cue, Detection
from kinemix.core.cues.region import Region
from kinemix.core.people.identity import belongs, is_shown, neighbours
from kinemix.core.people.search import WATCH, Search
from kinemix.core.people.selection import PROBATION
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.video.frame import Frame

MAX_AT_ONCE = 12  # people who are followed at the same time


class Follower:
    """Starts, extends and ends tracklets. Subclasses decide which frames are measured."""

    def __init__(self, cue: Cue) -> None:
        self.cue = cue
        self.followed: list[Tracklet] = []
        self._lost: list[Tracklet] = []  # whose places are watched
        self._ended: deque[Tracklet] = deque(maxlen=4 * MAX_AT_ONCE)  # the latest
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

    def _measure(
        self, tracklet: Tracklet, frame: Frame, region: Region, near: Detection
    ) -> Detection | None:
        """The person in `region`, if it is `tracklet`'s. Changes nothing."""
        found = self.cue.measure(frame, region, near)
        if found and not self.cue.sees_motion:  # that kind keeps bodies apart by itself
            return found if belongs(tracklet, found, self._rivals(tracklet, found)) else None
        return found

    def _rivals(self, tracklet: Tracklet, found: Detection) -> list[Tracklet]:
        return neighbours(found, [other for other in self.followed if other is not tracklet])

    def _extend(self, tracklet: Tracklet, frame: Frame, found: Detection) -> None:
        crowded = not tracklet.alive and bool(self._rivals(tracklet, found))
        tracklet.extend(frame, found, crowded)

    def _is_clutter(self, tracklet: Tracklet) -> bool:
        """Whether it has neither moved nor ever looked much like a person."""
        return tracklet.duration > PROBATION and not (tracklet.alive or tracklet.last.sure)

    def _lose(self, tracklet: Tracklet) -> None:
        tracklet.open = False
        self.followed.remove(tracklet)
        self._ended.append(tracklet)
        if tracklet.convincing and not self._is_clutter(tracklet):
            self._lost.append(tracklet)

    def _find(self, frame: Frame) -> list[Tracklet] | None:
        """Take a step of the search, if one is due, and start on whomever it finds."""
        self._lost = [tracklet for tracklet in self._lost if frame.time - tracklet.end < WATCH]
        if len(self.followed) >= MAX_AT_ONCE:
            return None
        found = self._search.step(frame, self.followed, self._lost)
        if found is None:
            return None
        new = [Tracklet(frame, detection, self.cue.sees_motion) for detection in found]
        self.followed += new
        for detection in found:
            self._lost = [t for t in self._lost if not _is_back(t, detection)]
        return new


def _is_back(lost: Tracklet, detection: Detection) -> bool:
    return is_shown(lost, detection) or lost.gallery.distance(detection.colours) < 1

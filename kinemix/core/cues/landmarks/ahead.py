"""The landmarks cue with look-ahead: keyframes only, added where interpolation would miss."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinemix.core.cues.landmarks.allowance import LONGEST, Allowance
from kinemix.core.cues.landmarks.crowd import Crowd
from kinemix.core.cues.landmarks.person import Person
from kinemix.core.cues.landmarks.sights import Key
from kinemix.core.descriptors.landmarks import LIMBS
from kinemix.core.video.frame import Frame

_SHORTEST = 0.03  # seconds between keyframes
_RATE = 8.0  # keyframes a second and person, in the long run
_SURPRISE = 0.022  # sides of the crop by which limbs may leave their course between keyframes
_CENSUS = 1.5  # seconds between steps of the search, when one person is followed
_MEMORY = 1.0  # seconds for which frames are kept, to go back to


class Keyframer:
    """Takes a recording's frames in order, and gathers the `keys` of each take.

    There is one take, or one per person if `number` is None.
    """

    def __init__(self, networks: Path, number: int | None, successors: bool) -> None:
        self.crowd, self._everyone = Crowd(networks, number, successors), number is None
        self.keys: defaultdict[int, list[Key]] = defaultdict(list)
        self._allowances: defaultdict[int, Allowance] = defaultdict(lambda: Allowance(_RATE, 50))
        self._times: list[float] = []
        self._pictures: list[Callable[[], np.ndarray]] = []
        self._looked = self._searched = -np.inf
        self._interval = LONGEST
        self._keyed: dict[int, Person] = {}  # whom each take's last key shows, if anybody
        self._shown: dict[int, Person] = {}  # whom it showed last

    def add(self, time: float, develop: Callable[[], np.ndarray]) -> Frame | None:
        """Take the next frame. Returns it if it was looked at."""
        if self._times and time - self._times[-1] < _SHORTEST / 2:
            return None  # at 240 fps, a second of frames would be most of a gigabyte
        stale = bisect_left(self._times, time - _MEMORY)
        self._times = [*self._times[stale:], time]
        self._pictures = [*self._pictures[stale:], develop]
        return self._look() if time - self._looked >= self._interval else None

    def finish(self) -> Frame | None:
        """Look at the last frame too, so that nothing is extrapolated far."""
        return self._look() if self._times and self._times[-1] > self._looked else None

    def _frame(self, index: int) -> Frame:
        return Frame(self._times[index], self._pictures[index]())

    def _take(self, person: Person) -> int:
        return self.crowd.people.index(person) if self._everyone else 0

    def _look(self) -> Frame:
        crowd, frame, first = self.crowd, self._frame(-1), self._looked < 0
        self._interval = LONGEST
        for person in crowd.wanted:
            if person.followed:
                self._advance(person, frame)
        due = self._everyone or frame.time - self._searched > _CENSUS
        for step in range(8 if first else 2):
            if not (crowd.searching or (due and step == 0)):
                break
            self._searched = frame.time
            crowd.search(frame)
        for person in crowd.wanted:
            if person.followed and self._keyed.get(self._take(person)) is not person:
                self._go_back(person)
        self._looked = frame.time
        return frame

    def _advance(self, person: Person, frame: Frame) -> None:
        take = self._take(person)
        keys, allowance = self.keys[take], self._allowances[take]
        allowance.spend(frame.time)
        crop = person.crop(frame.time)
        found = self.crowd.see(person, frame, crop)
        if found and found.crop.misfit(crop) > 0.1:  # landmarks from a poor crop are poor
            found = self.crowd.see(person, frame, found.crop) or found
        if found is None:
            self._creep(person, keys)
            return
        person.update(frame, found)
        end = Key(frame.time, found)
        surprise = _surprise(keys[-2:], end)
        self._fill(person, keys, end, surprise / (_SURPRISE * allowance.thrift))
        if surprise > 3 * _SURPRISE * allowance.thrift:
            self._interval = min(self._interval, LONGEST / 2)

    def _fill(self, person: Person, keys: list[Key], end: Key, need: float) -> None:
        """Append `end`, after halving the interval before it for as long as `need` exceeds 1."""
        start = keys[-1]
        index = int(np.abs(np.array(self._times) - (start.time + end.time) / 2).argmin())
        time = self._times[index]
        if need > 1 and min(time - start.time, end.time - time) > _SHORTEST:
            assert start.landmarks and end.landmarks
            share = (time - start.time) / (end.time - start.time)
            crop = start.landmarks.crop.towards(end.landmarks.crop, share)
            self._allowances[self._take(person)].spend(end.time)
            if found := self.crowd.see(person, self._frame(index), crop):
                self._fill(person, keys, Key(time, found), need / 4)
                self._fill(person, keys, end, need / 4)
                return
        keys.append(end)

    def _creep(self, person: Person, keys: list[Key]) -> None:
        """The long step failed: take short ones, to get through or to find where the sight ends."""
        for index, time in enumerate(self._times):
            if time - person.time > 2 * _SHORTEST or person.time < time == self._times[-1]:
                found = self.crowd.follow(person, self._frame(index), person.crop(time))
                keys.append(Key(time, found))
                if found is None:
                    del self._keyed[self._take(person)]
                    return

    def _go_back(self, person: Person) -> None:
        """Somebody has just been found: follow them backwards to where they came into sight."""
        keys = self.keys[self._take(person)]
        if keys and keys[-1].landmarks:  # of somebody else, before a click
            if keys[-1].time == person.time:
                keys.pop()
            keys.append(Key(keys[-1].time + 1e-6 if keys else -1.0, None))
        since = keys[-2].time if len(keys) > 1 else -1.0
        earlier, found = [Key(person.time, person.landmarks)], person.landmarks
        for index, time in reversed(list(enumerate(self._times))):
            last = index == 0 or self._times[index - 1] <= since
            if time > since and earlier[-1].time - time > (0 if last else 2 * _SHORTEST):
                if not (before := self.crowd.see(person, self._frame(index), found.crop)):
                    break
                found = before
                earlier.append(Key(time, found))
        if keys and keys[-1].time >= earlier[-1].time:
            keys.pop()  # the sight had not ended after all
        take = self._take(person)
        earlier[-1] = replace(earlier[-1], newcomer=self._shown.get(take, person) is not person)
        keys.extend(reversed(earlier))
        self._keyed[take] = self._shown[take] = person


def _surprise(keys: list[Key], end: Key) -> float:
    """How far the limbs at `end` are from carrying on as between the last two `keys`, in sides."""
    a, b, c = (key.landmarks for key in (keys[0], keys[-1], end))
    assert b and c
    course = b.points[LIMBS, :2].copy()
    if a and a is not b:
        ahead = (end.time - keys[-1].time) / (keys[-1].time - keys[0].time)
        course += min(ahead, 2) * (course - a.points[LIMBS, :2])
    seen = np.minimum(b.points[LIMBS, 2], c.points[LIMBS, 2]) > 0.5
    miss = np.linalg.norm(c.points[LIMBS, :2] - course, axis=1) * seen
    return float(np.sort(miss)[-2:].mean() / c.crop.side)

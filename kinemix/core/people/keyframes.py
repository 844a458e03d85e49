"""Following everybody with look-ahead: keyframes only, added where interpolation would miss."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Sequence

import numpy as np

from kinemix.core.cues.base import Cue, Detection
from kinemix.core.people.budget import InferenceBudget
from kinemix.core.people.follower import Follower
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.video.frame import Frame, Latent

MEMORY = 1.0  # seconds for which frames are kept, to go back to
LONGEST = 0.19  # seconds between keyframes, however calm
_SHORTEST = 0.03  # seconds between keyframes
_RATE, _SAVINGS = 8.0, 50.0  # keyframes a second and person in the long run, and in a burst
_TOLERANCE = 0.022  # sides by which limbs may leave their course between keyframes
_OPENING_STEPS, _STEPS = 10, 3  # of the search, in a shot's first frame and in a later one


class KeyframeFollower(Follower):
    """Takes a recording's frames in order, and gathers `tracklets`. The cue must be sparse."""

    def __init__(
        self,
        cue: Cue,
        thorough: bool = False,
        looked: Callable[[Frame], None] | None = None,
        expired: Callable[[Latent], None] | None = None,
    ) -> None:
        """`looked` gets the frames that are looked at in passing, in order.

        `expired` gets every frame once no key can be added at its time any more.
        """
        super().__init__(cue)
        self.tracklets: list[Tracklet] = []
        self._thorough, self._on_look, self._on_expiry = thorough, looked, expired
        self._frames: deque[Latent] = deque()
        self._budgets: dict[Tracklet, InferenceBudget] = defaultdict(
            lambda: InferenceBudget(_RATE, _SAVINGS)
        )
        self._looked, self._interval = -np.inf, 0.0

    def add(self, latent: Latent) -> None:
        """Take the next frame that has a picture."""
        if latent.shot != self._shot:
            self.end_shot()
        opening = self._enter_shot(latent.shot, latent.time)
        if self._frames and latent.time - self._frames[-1].time < _SHORTEST / 2:
            return  # at 240 fps, a second of frames would be most of a gigabyte
        self._frames.append(latent)
        self._expire(latent.time - MEMORY)
        if opening or latent.time - self._looked >= self._interval:
            self._look(_OPENING_STEPS if opening else _STEPS)

    def end_shot(self) -> None:
        """Look at its last frame too, so that nothing is extrapolated far."""
        if self._frames and self._frames[-1].time > self._looked:
            self._look(1)
        self._expire(np.inf)

    def recent(self, time: float) -> list[Tracklet]:
        """The tracklets that reach `time` or beyond, which must lie within the last few seconds."""
        return [t for t in (*self._ended, *self.followed) if t.end >= time]

    def _expire(self, time: float) -> None:
        while self._frames and self._frames[0].time < time:
            latent = self._frames.popleft()
            if self._on_expiry:
                self._on_expiry(latent)

    def _frame(self, index: int) -> Frame:
        time, develop, shot = self._frames[index]
        assert develop
        return Frame(time, develop(), shot)

    def _look(self, search_steps: int) -> None:
        frame, self._interval = self._frame(-1), LONGEST
        for tracklet in list(self.followed):
            self._advance(tracklet, frame)
        for _ in range(search_steps):
            if (new := self._find(frame)) is None:
                break
            for tracklet in new:
                self._go_back(tracklet)
                self.tracklets.append(tracklet)
        self._looked = frame.time
        if self._on_look:
            self._on_look(frame)

    def _advance(self, tracklet: Tracklet, frame: Frame) -> None:
        budget = self._budgets[tracklet]
        budget.earn(frame.time)
        budget.spend()
        start = tracklet.last
        found = self._measure(tracklet, frame, tracklet.predict(frame.time), start)
        if self._is_clutter(tracklet):
            self._lose(tracklet)
        elif found is None:
            self._creep(tracklet)
        else:
            need = surprise(tracklet.keys[-2:], found) / (_TOLERANCE * budget.scarcity)
            between = self._fill(tracklet, start, found, need)
            self._extend(tracklet, frame, found)
            tracklet.keys[-1:-1] = between
            if need > 3:
                self._interval = LONGEST / 2

    def _fill(
        self, tracklet: Tracklet, start: Detection, end: Detection, need: float
    ) -> list[Detection]:
        """The keys between two, from halving the interval for as long as `need` exceeds 1."""
        times = np.array([latent.time for latent in self._frames])
        index = int(np.abs(times - (start.time + end.time) / 2).argmin())
        if need <= 1 or min(times[index] - start.time, end.time - times[index]) < _SHORTEST:
            return []
        self._budgets[tracklet].spend()
        share = (times[index] - start.time) / (end.time - start.time)
        region = start.region.towards(end.region, share)
        if not (key := self._measure(tracklet, self._frame(index), region, start)):
            return []
        # The error of interpolating falls with the square of the interval.
        before = self._fill(tracklet, start, key, need / 4)
        return [*before, key, *self._fill(tracklet, key, end, need / 4)]

    def _creep(self, tracklet: Tracklet) -> None:
        """The long step failed: take short ones, to get through or to find where the sight ends."""
        for index, (time, *_) in enumerate(self._frames):
            newest = index == len(self._frames) - 1
            if time - tracklet.end > (0 if newest else 2 * _SHORTEST):
                frame = self._frame(index)
                found = self._measure(tracklet, frame, tracklet.predict(time), tracklet.last)
                if found is None:
                    self._lose(tracklet)
                    del self._budgets[tracklet]
                    return
                self._extend(tracklet, frame, found)

    def _go_back(self, tracklet: Tracklet) -> None:
        """Somebody has just been found: follow them backwards to where they came into sight."""
        recent = [t for t in self.recent(self._frames[0].time) if t is not tracklet]
        for index in reversed(range(len(self._frames))):
            time, first = self._frames[index].time, tracklet.keys[0]
            if first.time - time > (2 * _SHORTEST if index else 0):
                frame = self._frame(index)
                found = self.cue.measure(frame, first.region, first)
                if not found or tracklet.gallery.distance(found.colours) > 1.6:
                    return
                if any(_covers(other, found) for other in recent):
                    return
                tracklet.precede(frame, found)


def _covers(tracklet: Tracklet, detection: Detection) -> bool:
    """Whether `tracklet` already has the body that `detection` shows, at that time."""
    if not tracklet.start <= detection.time <= tracklet.end:
        return False
    keys = tracklet.keys
    after = bisect_left(keys, detection.time, key=lambda key: key.time)
    return any(map(detection.coincides, keys[max(after - 1, 0) : after + 1]))


def surprise(keys: Sequence[Detection], end: Detection) -> float:
    """How far the limbs at `end` are from carrying on as between one or two `keys`, in sides."""
    before, last = keys[0], keys[-1]
    course = last.keypoints[:, :2].copy()
    if before is not last:
        ahead = (end.time - last.time) / (last.time - before.time)
        course += min(ahead, 2) * (course - before.keypoints[:, :2])
    seen = np.minimum(last.keypoints[:, 2], end.keypoints[:, 2]) > 0.5
    miss = np.linalg.norm(end.keypoints[:, :2] - course, axis=1) * seen
    return float(np.sort(miss)[-2:].mean() / end.region.side)

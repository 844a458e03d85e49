"""Following everybody with look-ahead: keyframes only, added where interpolation would miss."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kinemix.core.cues.base import WEAK, Cue, Detection
from kinemix.core.people.follower import GAIN, Follower
from kinemix.core.people.identity import is_shown, neighbours
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.video.frame import Frame, Latent

_MEMORY = 1.0, 2.0  # seconds for which frames are kept, to go back to: at least, and at most
_FEW_FRAMES = 30  # the frames that take so little memory that they are kept for longer
_SHORTEST = 0.03  # seconds between keyframes
_STILL = 0.1  # sides by which a region must have moved for shorter steps to help
_HASTE = 1.5  # seconds for which every frame is wanted, once one was lacking
_OPENING_STEPS, _STEPS = 10, 3  # of the search, in a shot's first frame and in a later one
_AIM = 1.2  # a step may be this much longer than the one that would just need no filling in
_MOST_THRIFT = 3.0  # the most that tolerances widen, so that lasting fast motion gets more looks
_CLEAR = 0.6  # a quality above which a surprise is motion, and not the network's noise
_MINOR = 0.6  # how much the surprises of the least prominent people count, while looks are short


class Effort(NamedTuple):
    tolerance: float  # sides by which limbs may leave their course between keyframes
    brisk: float  # seconds between keyframes in fast motion, before they are filled in
    calm: float  # the same where nothing surprises
    rate: float  # looks a second for one person, in the long run
    savings: float  # looks that calm spells can save up


BALANCED, THOROUGH = Effort(0.035, 0.12, 0.3, 4.0, 200.0), Effort(0.012, 0.08, 0.16, 10.0, 160.0)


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
        self._effort = THOROUGH if thorough else BALANCED
        super().__init__(cue, self._effort.rate, self._effort.savings)
        self.tracklets: list[Tracklet] = []
        self._thorough, self._on_look, self._on_expiry = thorough, looked, expired
        self._frames: deque[Latent] = deque()
        self._developed: dict[float, Frame] = {}  # in this look
        self._looked, self._hurried = -np.inf, 0.0

    @property
    def wants_every_frame(self) -> bool:
        """Whether motion has lately been too fast for every second frame to do."""
        return self._thorough or self._looked < self._hurried + _HASTE

    def add(self, latent: Latent) -> None:
        """Take the next frame that has a picture."""
        if latent.shot != self._shot:
            self._end_shot()
        opening = self._enter_shot(latent.shot, latent.time)
        if self._frames and latent.time - self._frames[-1].time < _SHORTEST / 2:
            return  # at 240 fps, a second of frames would be most of a gigabyte
        self._frames.append(latent)
        self._expire(latent.time - _MEMORY[len(self._frames) <= _FEW_FRAMES])
        due = [tracklet.end + tracklet.interval for tracklet in self.followed]
        if opening or latent.time >= min(due, default=self._looked + 2 * self._effort.brisk):
            self._look(_OPENING_STEPS if opening else _STEPS)

    def finish(self) -> None:
        """After the last frame. Its owner and the networks can then be freed at once."""
        self._end_shot()
        self._on_look = self._on_expiry = None
        self._developed.clear()

    def _end_shot(self) -> None:
        """Look at its last frame too, so that nothing is extrapolated far."""
        if self._frames and self._frames[-1].time > self._looked:
            self._look(1, last=True)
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
        if time not in self._developed:
            self._developed = dict(list(self._developed.items())[-3:])
            self._developed[time] = Frame(time, develop(), shot)
        return self._developed[time]

    def _look(self, search_steps: int, last: bool = False) -> None:
        frame = self._frame(-1)
        self._earn(frame.time)
        most = max((tracklet.prominence for tracklet in self.followed), default=0) + 1e-9
        for tracklet in list(self.followed):
            # Whoever is nearly due comes along, since each frame costs its conversion.
            if last or frame.time - tracklet.end > 0.6 * tracklet.interval:
                self._advance(tracklet, frame, max(tracklet.prominence / most, _MINOR))
        for _ in range(search_steps):
            if (new := self._find(frame)) is None:
                break
            for tracklet in new:
                self._creep(tracklet, range(len(self._frames))[::-1])  # to where they came in
                self.tracklets.append(tracklet)
        self._looked = frame.time
        if self._on_look:
            self._on_look(frame)

    def _advance(self, tracklet: Tracklet, frame: Frame, importance: float) -> None:
        """Bring `tracklet` up to the newest frame in one step if that works, or else in many."""
        budget, start, region = self.budget, tracklet.last, tracklet.predict(frame.time)
        tracklet.interval = self._effort.brisk
        found = None if self._is_clutter(tracklet) else self._measure(tracklet, frame, region)
        # Shorter steps cannot help somebody who is hard to see and stays where they are.
        changing = found and (
            start.region.distance(found.region) > _STILL or not tracklet.doubts(start)
        )
        if found and not (tracklet.doubts(found) and changing and budget.ample):
            found = self._insist(tracklet, frame, region, found) or found
            need = surprise(tracklet.keys[-2:], found) / self._effort.tolerance
            thrift = budget.scarcity / (importance if budget.scarcity > 1 else 1)
            if importance > _MINOR and found.quality > _CLEAR:
                thrift = min(thrift, _MOST_THRIFT)
            self._add(tracklet, frame, found)
            self._fill(tracklet, start.time, found.time, need / thrift)
            tracklet.interval = next_interval(found.time - start.time, need, thrift, self._effort)
        elif self._is_clutter(tracklet) or not self._creep(tracklet, range(len(self._frames))):
            self._lose(tracklet)
        elif budget.scarcity == 1:
            self._hurried = frame.time

    def _fill(self, tracklet: Tracklet, start: float, end: float, need: float) -> None:
        """Halve the interval between two keys for as long as `need` exceeds 1."""
        times = np.array([latent.time for latent in self._frames])
        index = int(np.abs(times - (start + end) / 2).argmin())
        time = times[index]
        if need > 1 and min(time - start, end - time) > _SHORTEST:
            frame = self._frame(index)
            if key := self._measure(tracklet, frame, tracklet.predict(time)):
                self._add(tracklet, frame, key)
                # The error of interpolating falls with the square of the interval.
                self._fill(tracklet, start, time, need / 4)
                self._fill(tracklet, time, end, need / 4)
        elif need > 1 and self.budget.scarcity == 1:
            self._hurried = max(end, self._hurried)

    def _creep(self, tracklet: Tracklet, indices: range) -> bool:
        """Go on through the frames that lie beyond `tracklet`, and say if it got to the last."""
        for index in indices:
            time, last = self._frames[index].time, index == indices[-1]
            beyond = time - tracklet.end if indices.step > 0 else tracklet.start - time
            calm = indices.step < 0 and not tracklet.doubts(tracklet.keys[0])
            if beyond <= (
                0 if last else _SHORTEST * (3 if calm or not self.budget.plentiful else 1)
            ):
                continue
            frame, region = self._frame(index), tracklet.predict(time)
            found = self._insist(tracklet, frame, region, self._measure(tracklet, frame, region))
            if found and indices.step < 0 and not self._take_over(found):
                return False
            if found:
                self._add(tracklet, frame, found)
            elif last or beyond > 2 * BALANCED.brisk:
                return False
        return True

    def _take_over(self, found: Detection) -> bool:
        """Cut back any lost tracklet that saw this body worse, and say if none saw it as well."""
        ended = [t for t in self._ended if t.start <= found.time <= t.end]
        for other in neighbours(found, ended):
            key, at = other.nearest(found.time), other.index(found.time)
            if at and key.quality < min(WEAK, found.quality - GAIN):
                del other.keys[at:]
            elif key.quality < WEAK or is_shown(other, found):
                return False
        return True


def next_interval(elapsed: float, need: float, thrift: float, effort: Effort) -> float:
    """Seconds to the next keyframe, after a step of `elapsed` that surprised by `need` tolerances.

    Surprise grows with the square of a step. `thrift` lengthens steps only so far, since a step
    that loses the person costs more than it saves.
    """
    stretch = np.sqrt(min(thrift, _MOST_THRIFT))
    wanted = min(_AIM * stretch / np.sqrt(need + 1e-9), 2) * elapsed
    return float(min(max(wanted, effort.brisk * stretch), effort.calm))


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

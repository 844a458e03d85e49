"""Following everybody without look-ahead."""

from collections.abc import Mapping

import numpy as np

from kinemix.core.cues.base import Carrier, Cue
from kinemix.core.cues.region import Region
from kinemix.core.people.follower import Follower
from kinemix.core.people.identity import IdentityTracker
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.scene.status import Status
from kinemix.core.video.frame import Frame

_RATE, _SAVINGS = 9.0, 60.0  # keyframes a second and person in the long run, and in a burst
_LONGEST = 0.19  # seconds between keyframes, however calm
_PER_FRAME = 2  # people whom a sparse cue measures in one frame, so that none takes long
_SETTLING = 3.0  # seconds for which a newcomer's identity is reconsidered, as more of them shows
_RECONSIDER = 0.25  # seconds between two such times
_REMEMBERED, _VISITS = 30, 20  # people, and tracklets of each, so that a day's stream stays small


class LiveFollower(Follower):
    """Carries each person from frame to frame, and measures them when that has drifted."""

    def __init__(self, cue: Cue, thorough: bool = False) -> None:
        super().__init__(cue, _RATE * (2 if thorough else 1), _SAVINGS)
        self.identities = IdentityTracker()
        self.carriers: dict[Tracklet, Carrier] = {}
        self._searched = self._reconsidered = -np.inf

    def step(self, frame: Frame, posed: Mapping[Tracklet, np.ndarray]) -> Status:
        """Bring `followed` to `frame`, and say why anybody might be missing.

        `posed` gives the joints [J, 2] of those who had a pose in the frame before.
        """
        self._enter_shot(frame.shot, frame.time)
        self._earn(frame.time)
        status = self.cue.prepare(frame, {t.last: posed[t] for t in self.followed if t in posed})
        carried = {tracklet: self.carriers[tracklet].carry(frame) for tracklet in self.followed}
        due = sorted((t for t in self.followed if self._is_due(t, frame.time)), key=lambda t: t.end)
        due = due[:_PER_FRAME] if self.cue.sparse else due
        for tracklet in due:
            self._update(tracklet, frame, carried[tracklet])
        # The search takes the frames that the network leaves free, unless there are none.
        busy = self.cue.sparse and any(tracklet.open for tracklet in due)
        if not busy or frame.time - self._searched > _LONGEST:
            self._searched = frame.time
            for tracklet in self._find(frame) or ():
                self.carriers[tracklet] = self.cue.carrier(frame, tracklet.last)
                self.identities.identify(tracklet)
        if frame.time - self._reconsidered > _RECONSIDER:
            self._reconsidered = frame.time
            self._reconsider()
        return status

    def _is_due(self, tracklet: Tracklet, time: float) -> bool:
        drifted = self.carriers[tracklet].drift >= self.budget.scarcity
        return drifted or time - tracklet.end >= _LONGEST

    def _update(self, tracklet: Tracklet, frame: Frame, carried: Region | None) -> None:
        region = carried or tracklet.predict(frame.time)
        found = self._insist(tracklet, frame, region, self._measure(tracklet, frame, region))
        if found is None or self._is_clutter(tracklet):
            self._lose(tracklet)
            return
        self._add(tracklet, frame, found)
        del tracklet.keys[:-1]
        self.carriers[tracklet].correct(frame, found)

    def _reconsider(self) -> None:
        """Identify newcomers again, and forget what is no longer needed."""
        for tracklet in self.followed:
            if tracklet.duration < _SETTLING:
                self.identities.identify(tracklet)
        self.carriers = {tracklet: self.carriers[tracklet] for tracklet in self.followed}
        people = self.identities.people
        for person in people:
            del person.tracklets[1:-_VISITS]
        if len(people) > _REMEMBERED:
            people.remove(min(people, key=lambda p: (p.tracklets[-1].open, p.prominence)))

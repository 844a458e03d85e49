"""The landmarks cue without look-ahead: the network on keyframes, optical flow between."""

from collections import deque
from pathlib import Path

import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.cues.base import Cue, Observation
from kinemix.core.cues.landmarks.allowance import LONGEST, Allowance
from kinemix.core.cues.landmarks.crowd import Crowd
from kinemix.core.cues.landmarks.flow import Flow
from kinemix.core.cues.landmarks.history import describe_at
from kinemix.core.cues.landmarks.person import Person
from kinemix.core.cues.landmarks.sides import Sides
from kinemix.core.descriptors.landmarks import HIPS, MOMENTS, SHOULDERS
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.video.frame import Frame

_RATE = 9.0  # keyframes a second, in the long run
_PAUSE = 0.05  # seconds between steps of the search, which would else fill a core in an empty room
_CENSUS = 1.0  # seconds between steps of the search for other people


class LandmarksCue(Cue):
    def __init__(self, networks: Path, settings: Settings) -> None:
        self._crowd = Crowd(networks, settings.person, settings.successors)
        self._focal = settings.focal
        self._allowance = Allowance(_RATE, 30)
        self._flow: Flow | None = None
        self._person: Person | None = None
        self._history: deque[tuple[float, np.ndarray]] = deque()
        self._searched = -np.inf

    def warm_up(self) -> None:
        describe_at(np.zeros(1), np.ones((1, 33, 3), np.float32), np.zeros(1), Camera.usual(64, 64))

    def follow(self, pixel: tuple[float, float]) -> None:
        self._crowd.point_at(pixel)

    def observe(self, frame: Frame, expected: np.ndarray | None) -> Observation | Status:
        crowd, person, busy = self._crowd, self._person, False
        if person and person.followed and self._flow:
            busy = self._carry(person, self._flow, frame)
        lost = not (person and person.followed)
        pause = _PAUSE if crowd.searching else _CENSUS
        if not crowd.pointed and (busy or frame.time - self._searched < pause):
            if lost:
                return Status.NOBODY
        else:
            self._searched = frame.time
            crowd.search(frame)
            found = next((person for person in crowd.wanted if person.followed), None)
            if found is None:
                return Status.NOBODY
            if found is not person:
                self._history.clear()
            if lost or found is not person:
                self._person, points = found, found.landmarks.points
                self._sides = Sides(frame.time, points)
                self._flow = Flow(frame.image, points, np.zeros((len(points), 2)))
        assert self._flow
        seen = self._describe(frame, self._flow.points.copy())
        return seen if person in (None, self._person) else Status.SOMEBODY_ELSE

    def _carry(self, person: Person, flow: Flow, frame: Frame) -> bool:
        """Bring the landmarks to this frame, and say whether that took the network."""
        elapsed = frame.time - self._history[-1][0]
        flow.step(frame.image, elapsed)
        if flow.doubt < self._allowance.thrift and frame.time - person.time < LONGEST:
            return False
        self._allowance.spend(frame.time)
        moved = (flow.points - person.landmarks.points)[SHOULDERS + HIPS, :2]
        crop = person.landmarks.crop.moved(moved.mean(0))
        keyed = person.time
        if found := self._crowd.follow(person, frame, crop):
            # Where flow and network nearly agree, their mean is steadier than either.
            points = self._sides.step(frame.time, found.points).copy()
            gap = flow.points[:, :2] - points[:, :2]
            apart = np.hypot(*gap.T)[:, None] / (0.012 * crop.side)
            points[:, :2] += gap * 0.5 / (1 + apart**2)
            # The flow drifted little by little, so put the frames since the last keyframe right.
            drift = (points - flow.points)[:, :2] / (frame.time - keyed)
            for time, past in self._history:
                past[:, :2] += drift * max(time - keyed, 0)
            self._flow = Flow(frame.image, points, flow.velocity)
        return True

    def _describe(self, frame: Frame, points: np.ndarray) -> Observation:
        history = self._history
        history.append((frame.time, points))
        while len(history) > 2 and history[1][0] < frame.time + MOMENTS.min():
            history.popleft()
        times, past = (np.array(column) for column in zip(*history, strict=True))
        camera = Camera.usual(frame.image.shape[1], frame.image.shape[0], self._focal)
        descriptors, windows = describe_at(times, past, times[-1:], camera)
        return Observation(descriptors[0], windows[0], points.copy())

"""One person's landmarks without look-ahead: the network's on keyframes, optical flow between."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.cues.base import Carrier, Detection, Observation
from kinemix.core.cues.landmarks.flow import Flow
from kinemix.core.cues.landmarks.history import describe_at
from kinemix.core.cues.landmarks.sides import Sides
from kinemix.core.cues.region import Region
from kinemix.core.descriptors.landmarks import HIPS, MOMENTS, SHOULDERS
from kinemix.core.video.frame import Frame

_AGREEING = 0.012  # sides within which flow and network differ only by noise


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class LandmarkDetection(Detection):
    points: np.ndarray  # [33, 8] see `blazepose`
    limbs: np.ndarray | None  # their colours, see `likelihoods.dress`


class FlowCarrier(Carrier):
    def __init__(self, frame: Frame, detection: Detection, camera: Camera) -> None:
        assert isinstance(detection, LandmarkDetection)
        super().__init__(detection)
        self._camera, self._keyed, self._time = camera, detection.points, frame.time
        self._sides = Sides(frame.time, detection.points)
        self._flow = Flow(frame.image, detection.points, np.zeros((len(detection.points), 2)))
        self._history: deque[tuple[float, np.ndarray]] = deque()

    def carry(self, frame: Frame) -> Region:
        self._flow.step(frame.image, frame.time - self._time)
        self.drift, self._time = self._flow.drift, frame.time
        moved = (self._flow.points - self._keyed)[SHOULDERS + HIPS, :2]
        return self.detection.region.moved(moved.mean(0))

    def correct(self, frame: Frame, detection: Detection) -> None:
        assert isinstance(detection, LandmarkDetection)
        flow, since = self._flow, self.detection.time
        # Where flow and network nearly agree, their mean is steadier than either.
        points = self._sides.step(frame.time, detection.points).copy()
        gap = flow.points[:, :2] - points[:, :2]
        apart = np.hypot(*gap.T)[:, None] / (_AGREEING * detection.region.side)
        points[:, :2] += gap * 0.5 / (1 + apart**2)
        # The flow drifted little by little, so put the frames since the last keyframe right.
        drift = (points - flow.points)[:, :2] / (frame.time - since)
        for time, past in self._history:
            past[:, :2] += drift * max(time - since, 0)
        self.detection, self._keyed = detection, points
        self._flow = Flow(frame.image, points, flow.velocity)

    def observe(self, frame: Frame) -> Observation:
        history, points = self._history, self._flow.points
        history.append((frame.time, points.copy()))
        while len(history) > 2 and history[1][0] < frame.time + MOMENTS.min():
            history.popleft()
        times, past = (np.array(column) for column in zip(*history, strict=True))
        descriptors, windows = describe_at(times, past, times[-1:], self._camera)
        return Observation(descriptors[0], windows[0], points.copy())

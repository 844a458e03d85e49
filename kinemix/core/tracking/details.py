"""Running a recording's detail trackers beside the body's, each kind on a thread of its own."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from kinemix.core import cores
from kinemix.core.cues.details import DetailFactory, DetailTracker
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.tracking.shelf import Shelf
from kinemix.core.video.frame import Frame

Row = dict[str, np.ndarray]
_BEHIND = 12  # steps that the threads may lag; each holds a picture


class DetailRunner:
    """The trackers of one kind share a network, and so a thread."""

    def __init__(self, factories: Sequence[DetailFactory]) -> None:
        self._factories = factories
        self._threads = [ThreadPoolExecutor(1, "details") for _ in factories]
        self._trackers: dict[Tracklet, list[DetailTracker]] = {}
        self._pending: deque[tuple[Tracklet, float, list[Future[Row]]]] = deque()
        self._rows: dict[Tracklet, Shelf] = defaultdict(Shelf)

    def add(self, frame: Frame, landmarks: Mapping[Tracklet, np.ndarray]) -> None:
        """Take the next frame, with the body landmarks [33, 3] of everybody in it."""
        self._trackers = {
            tracklet: self._trackers.get(tracklet) or [make() for make in self._factories]
            for tracklet in landmarks
        }
        for tracklet, trackers in self._trackers.items():
            steps = [
                thread.submit(cores.busy()(tracker.step), frame, landmarks[tracklet])
                for thread, tracker in zip(self._threads, trackers, strict=True)
            ]
            self._pending.append((tracklet, frame.time, steps))
        self._collect(_BEHIND)

    def rows(self, tracklet: Tracklet) -> Shelf:
        """The `Sightings` columns of each of its frames so far."""
        self._collect(0)
        return self._rows[tracklet]

    def finish(self) -> None:
        self._collect(0)
        for thread in self._threads:
            thread.shutdown()

    def clear(self) -> None:
        self._rows.clear()

    def _collect(self, left: int) -> None:
        while len(self._pending) > left:
            tracklet, time, steps = self._pending.popleft()
            row = {name: value for step in steps for name, value in step.result().items()}
            self._rows[tracklet].add(time, row)

"""The live loop."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from kinemix.core.body.skeleton import Skeleton
from kinemix.core.capture.recorder import Recorder
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress, announcing_compilation
from kinemix.core.scene.poses import Poses
from kinemix.core.tracking.live import Estimate, Tracker
from kinemix.core.video.frame import Frame


@dataclass(frozen=True)
class Step:
    """One frame, and what the tracker made of it, if there was one at work."""

    frame: Frame
    estimate: Estimate | None = None
    skeleton: Skeleton | None = None


class LiveLoop:
    """Tracks each frame, records it and sends it on. Other threads may set its attributes.

    `send(time, poses)` gets every frame, with None where nobody is tracked. If a frame cannot be
    recorded, `cannot_record(problem)` is called once, and tracking goes on.
    """

    def __init__(
        self, send: Callable[[float, Poses | None], None], cannot_record: Callable[[str], None]
    ) -> None:
        self.tracker: Tracker | None = None
        self.recorder: Recorder | None = None
        self.paused = False
        self.lock = threading.Lock()  # held while the tracker is at work
        self._send, self._cannot_record = send, cannot_record
        self._click: tuple[float, float] | None = None

    def follow(self, pixel: tuple[float, float]) -> None:
        """From the next frame on, follow whoever is at `pixel`."""
        self._click = pixel

    def run(self, frames: Iterable[Frame], progress: Progress) -> Iterator[Step]:
        """Until the frames end or `progress` is cancelled."""
        for frame in frames:
            with self.lock, announcing_compilation(progress):
                tracker = None if self.paused else self.tracker
                step = self._track(tracker, frame) if tracker else Step(frame)
            self._send(frame.time, step.estimate.poses if step.estimate else None)
            yield step
            if progress.cancelled:
                return

    def _track(self, tracker: Tracker, frame: Frame) -> Step:
        click, self._click = self._click, None
        if click:
            tracker.follow(click)
        estimate = tracker.step(frame)
        if recorder := self.recorder:
            try:
                recorder.add(frame, estimate, tracker.evidence(estimate.sighting))
            except KinemixError as error:
                self._cannot_record(str(error))
        return Step(frame, estimate, tracker.skeleton)

"""Tracking a camera, a stream or the demo as it happens."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from time import perf_counter

import numpy as np

from kinemix import LiveLoop
from kinemix.app.studio.avatar import Avatar
from kinemix.app.studio.demo_feed import DemoFeed
from kinemix.app.studio.guidance import Guidance
from kinemix.app.studio.moment import HISTORY, TRAIL, Figure, History, Moment
from kinemix.app.studio.tasks import Task, Tasks
from kinemix.core.body.skeleton import Skeleton
from kinemix.core.camera import Camera
from kinemix.core.capture.loop import Step
from kinemix.core.progress import announcing_compilation
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.live import Estimate, Tracker
from kinemix.core.video.live import LiveSource

Feed = LiveSource | DemoFeed


class Live(LiveLoop):
    """Tracks, records and sends on its own thread, so it goes on whatever the window is doing.

    `ended(self)` and `cannot_record(problem)` are called on the owner's thread.
    """

    def __init__(
        self,
        open_feed: Callable[[], Feed],
        settings: Settings,
        tasks: Tasks,
        avatar: Avatar,
        ended: "Callable[[Live], None]",
        cannot_record: Callable[[str], None],
        after: "Live | None" = None,
    ) -> None:
        """Start once the session `after` has let go of its camera."""
        super().__init__(avatar.send, lambda problem: tasks.post(lambda: cannot_record(problem)))
        self.feed: Feed | None = None
        self.moment: Moment | None = None
        self.max_fps: float | None = None
        self._tasks, self._avatar = tasks, avatar
        self._guidance = Guidance()
        self._seen: deque[tuple[float, Poses]] = deque(maxlen=int(60 * HISTORY))
        self._timings: deque[tuple[float, dict[str, float]]] = deque(maxlen=60)
        self._released = threading.Event()
        self._loader: Task | None = None
        self.configure(settings)
        self._task = tasks.start(
            "Connecting", lambda task: self._run(task, open_feed, after), ended=lambda: ended(self)
        )

    @property
    def cue(self) -> str:
        """The cue in use, or nothing while there is no tracker."""
        return tracker.cue if (tracker := self.tracker) else ""

    def configure(self, settings: Settings) -> None:
        """Load a new tracker. The picture goes on meanwhile."""
        if self._loader:
            self._loader.cancel.set()
        self.settings = settings
        self._loader = self._tasks.start("Loading the model", lambda t: self._load(t, settings))

    def history(self) -> History | None:
        end = self.moment.time if self.moment else 0.0
        seen = [entry for entry in self._seen.copy() if entry[0] > end - HISTORY]
        if not seen:
            return None
        poses = Poses.join(pose[None] for _, pose in seen)
        return History(np.array([time for time, _ in seen]) - end, poses, (-HISTORY, 0.0))

    def speed(self) -> tuple[float, dict[str, float]]:
        """The recent frames per second, and the usual seconds that each stage takes."""
        now = perf_counter()
        recent = [entry for entry in self._timings.copy() if entry[0] > now - 2]
        if len(recent) < 2:
            return 0.0, {}
        stages = {
            stage: float(np.median([times[stage] for _, times in recent if stage in times]))
            for stage in recent[-1][1]
        }
        return (len(recent) - 1) / (recent[-1][0] - recent[0][0]), stages

    def stop(self) -> None:
        self._task.cancel.set()
        if self._loader:
            self._loader.cancel.set()
        if self.feed:
            self.feed.stop()

    def _load(self, task: Task, settings: Settings) -> None:
        self._install(task, None)
        with announcing_compilation(task):
            self._install(task, Tracker(settings, task))

    def _install(self, task: Task, tracker: Tracker | None) -> None:
        """Put `tracker` to use, unless it is no longer wanted."""
        with self.lock:
            if not (task.cancel.is_set() or self._released.is_set()):
                self.tracker = tracker

    def _run(self, task: Task, open_feed: Callable[[], Feed], after: "Live | None") -> None:
        try:
            if after:
                after._released.wait()
            with closing(open_feed()) as feed:
                self.feed = feed
                task.report("")
                for step in self.run(feed, task):
                    feed.max_fps, task.text = self.max_fps, ""
                    if not self.paused:
                        self._show(step, feed.origin + step.frame.time)
            self._avatar.rest(perf_counter() - feed.origin)
        finally:
            with self.lock:
                self._released.set()
                self.tracker = None

    def _show(self, step: Step, arrived: float) -> None:
        frame, estimate = step.frame, step.estimate
        figure = self._figure(estimate, step.skeleton) if estimate and step.skeleton else None
        status, advice = None, ""
        if estimate:
            status, advice = estimate.status, self._guidance.advise(frame.time, estimate.status)
            self._timings.append((perf_counter(), estimate.timings))
        camera = Camera.usual(*frame.image.shape[1::-1])
        self.moment = Moment(frame.time, camera, frame.image, figure, status, advice, arrived)
        self._tasks.wake()

    def _figure(self, estimate: Estimate, skeleton: Skeleton) -> Figure | None:
        if estimate.poses is None:
            return None
        self._seen.append((estimate.time, estimate.poses))
        previous = self.moment.figure if self.moment else None
        kept = sum(time > estimate.time - TRAIL for time, _ in self._seen)
        hips = estimate.poses.joints[:1]
        trail = np.concatenate([previous.trail, hips])[-kept:] if previous else hips
        mask = estimate.observation.mask if estimate.observation else None
        return Figure(estimate.poses, skeleton, trail, estimate.sighting, mask)

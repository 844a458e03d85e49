"""Tracking a camera, a stream or the demo as it happens."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from time import perf_counter

import numpy as np

from kinemix.app.studio.avatar import Avatar
from kinemix.app.studio.demo_feed import DemoFeed
from kinemix.app.studio.guidance import Guidance
from kinemix.app.studio.moment import HISTORY, TRAIL, Figure, History, Moment
from kinemix.app.studio.recorder import Recorder
from kinemix.app.studio.tasks import Task, Tasks
from kinemix.core.body.skeleton import Skeleton
from kinemix.core.camera import Camera
from kinemix.core.errors import KinemixError
from kinemix.core.progress import announcing_compilation
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.live import Estimate, Tracker
from kinemix.core.video.frame import Frame
from kinemix.core.video.live import LiveSource

Feed = LiveSource | DemoFeed


class Live:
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
        self.feed: Feed | None = None
        self.moment: Moment | None = None
        self.paused = False
        self.max_fps: float | None = None
        self.recorder: Recorder | None = None
        self._tasks, self._avatar, self._cannot_record = tasks, avatar, cannot_record
        self._tracker: Tracker | None = None
        self._lock = threading.Lock()  # of the tracker
        self._click: tuple[float, float] | None = None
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
        return tracker.cue if (tracker := self._tracker) else ""

    def configure(self, settings: Settings) -> None:
        """Load a new tracker. The picture goes on meanwhile."""
        if self._loader:
            self._loader.cancel.set()
        self.settings = settings
        self._loader = self._tasks.start("Loading the model", lambda t: self._load(t, settings))

    def follow(self, pixel: tuple[float, float]) -> None:
        self._click = pixel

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
        with self._lock:
            if not (task.cancel.is_set() or self._released.is_set()):
                self._tracker = tracker

    def _run(self, task: Task, open_feed: Callable[[], Feed], after: "Live | None") -> None:
        try:
            if after:
                after._released.wait()
            with closing(open_feed()) as feed:
                self.feed = feed
                task.report("")
                for frame in feed:
                    feed.max_fps = self.max_fps
                    with announcing_compilation(task):
                        self._step(frame, feed.origin + frame.time)
                    task.text = ""
            self._avatar.rest(perf_counter() - feed.origin)
        finally:
            with self._lock:
                self._released.set()
                self._tracker = None

    def _step(self, frame: Frame, arrived: float) -> None:
        estimate, figure = None, None
        with self._lock:
            if (tracker := self._tracker) and not self.paused:
                click, self._click = self._click, None
                if click:
                    tracker.follow(click)
                estimate = tracker.step(frame)
                figure = self._figure(estimate, tracker.skeleton)
                self._record(frame, tracker, estimate)
        self._avatar.send(frame.time, figure.poses if figure else None)
        if self.paused:
            return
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

    def _record(self, frame: Frame, tracker: Tracker, estimate: Estimate) -> None:
        if recorder := self.recorder:
            try:
                recorder.add(frame, tracker.evidence(estimate.sighting), estimate.observation)
            except KinemixError as error:
                problem = str(error)
                self._tasks.post(lambda: self._cannot_record(problem))

"""Tracking a camera, a stream or the demo as it happens."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from time import perf_counter

import numpy as np

from kinemix import Camera, Estimate, LiveLoop, LiveSource, Poses, Settings, Tracker
from kinemix.app.studio.avatar import Avatar
from kinemix.app.studio.demo_feed import DemoFeed
from kinemix.app.studio.details import attainable
from kinemix.app.studio.guidance import Guidance
from kinemix.app.studio.moment import HISTORY, History, Moment
from kinemix.app.studio.tasks import Task, Tasks
from kinemix.toolkit import TRAIL, Figure, Step, announcing_compilation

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
        self._trails: dict[int, deque[tuple[float, np.ndarray]]] = {}  # of those in view, by id
        self._numbers: dict[int, int] = {}  # from the tracker's ids, which have gaps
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

    def select(self, number: int) -> None:
        """Follow the person with this number, if they are in view."""
        for figure in self.moment.figures if self.moment else ():
            if figure.person == number:
                self.follow(tuple(figure.poses.pixels[0]))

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
            self._install(task, Tracker(attainable(settings, task), task))

    def _install(self, task: Task, tracker: Tracker | None) -> None:
        """Put `tracker` to use, unless it is no longer wanted."""
        with self.lock:
            if not (task.cancel.is_set() or self._released.is_set()):
                self.tracker = tracker
                self.settings = tracker.settings if tracker else self.settings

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
        status, advice, figure, others = None, "", None, {}
        if estimate:
            others = self._figures(estimate)
            if estimate.poses and estimate.person is not None:
                figure = others.pop(estimate.person)
                self._seen.append((estimate.time, estimate.poses))
            status, advice = estimate.status, self._guidance.advise(frame.time, estimate.status)
            self._timings.append((perf_counter(), estimate.timings))
        camera = Camera.usual(*frame.image.shape[1::-1])
        shown = frame.image, figure, status, advice, arrived, tuple(others.values())
        self.moment = Moment(frame.time, camera, *shown)
        self._tasks.wake()

    def _figures(self, estimate: Estimate) -> dict[int, Figure]:
        """Everybody in view, by the tracker's id."""
        self._trails = {person: self._trails.get(person, deque()) for person in estimate.people}
        figures = {}
        for person, seen in estimate.people.items():
            trail = self._trails[person]
            trail.append((estimate.time, seen.poses.joints[0]))
            while trail[0][0] < estimate.time - TRAIL:
                trail.popleft()
            number = self._numbers.setdefault(person, len(self._numbers) + 1)
            rest = np.array([hips for _, hips in trail]), seen.sighting, seen.observation.mask
            figures[person] = Figure(seen.poses, seen.skeleton, *rest, number)
        return figures

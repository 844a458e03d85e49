"""Slow work on threads, with its results handed back to the thread that owns the state."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from kinemix import KinemixError, Progress
from kinemix.app.studio.notices import Action


class Cancelled(Exception):
    """Ends a task that nobody waits for any more."""


def explain(error: BaseException) -> str:
    """One sentence for the user. Errors that we did not foresee are also logged in full."""
    if isinstance(error, KinemixError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough free memory for that."
    logging.getLogger("kinemix").error("Unexpected error", exc_info=error)
    return f"Something went wrong inside kinemix ({type(error).__name__}: {error})."


class Task(Progress):
    """The progress of one piece of work. It is shown to the user while it has a `text`."""

    def __init__(self, text: str, cancellable: bool, tell: Callable[[str], None]) -> None:
        super().__init__()
        self.text = text
        self.fraction: float | None = None
        self.cancellable = cancellable
        self._tell = tell

    def advance(self, task: str, done: int = 0, total: int | None = None, unit: str = "") -> None:
        self.text, self.fraction = task, min(done / total, 1) if total else None

    def notify(self, text: str) -> None:
        super().notify(text)
        self._tell(text)

    def report(self, text: str, fraction: float | None = None) -> None:
        """Publish progress, or abandon the work if it has been cancelled."""
        if self.cancel.is_set():
            raise Cancelled
        self.text, self.fraction = text, fraction


class Tasks:
    """Runs tasks. `wake` is called from any thread, to ask the owner to `deliver`."""

    def __init__(
        self, wake: Callable[[], None], told: Callable[..., None], failed: Callable[[str], None]
    ) -> None:
        self.wake, self._told, self._failed = wake, told, failed
        self.running: dict[Task, threading.Thread] = {}
        self._posted: deque[Callable[[], None]] = deque()

    def start(
        self,
        text: str,
        work: Callable[[Task], Any],
        done: Callable[[Any], None] = lambda _: None,
        ended: Callable[[], None] = lambda: None,
        cancellable: bool = False,
    ) -> Task:
        """Run `work` on a thread. The owner then gets `done(result)` on success, and `ended()`."""
        task = Task(text, cancellable, self.tell)

        def run() -> None:
            try:
                result = work(task)
                self.post(lambda: done(result))
            except Cancelled:
                pass
            except Exception as error:
                if not task.cancel.is_set():
                    problem = explain(error)
                    self.post(lambda: self._failed(problem))
            self.post(finish)

        def finish() -> None:
            self.running.pop(task).join()
            ended()

        self.running[task] = threading.Thread(target=run, name="kinemix-task")
        self.running[task].start()
        return task

    def post(self, call: Callable[[], None]) -> None:
        """Have the owner's thread make this call."""
        self._posted.append(call)
        self.wake()

    def tell(self, text: str, *actions: Action) -> None:
        """Give the user a notice, from any thread."""
        self.post(lambda: self._told(text, *actions))

    def deliver(self) -> bool:
        """Make the posted calls, and say whether there were any."""
        any_posted = bool(self._posted)
        while self._posted:
            self._posted.popleft()()
        return any_posted

    @property
    def shown(self) -> Task | None:
        """The newest task that has something to say."""
        speaking = (t for t in reversed(self.running) if t.text and not t.cancel.is_set())
        return next(speaking, None)

    def close(self) -> None:
        """Cancel everything and wait for it. Results are dropped."""
        for task in self.running:
            task.cancel.set()
        for thread in self.running.values():
            thread.join()

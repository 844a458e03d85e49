"""The terminal: progress, notes and Ctrl-C."""

import math
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic

from tqdm import tqdm

from kinemix import Progress

_ECHO = 0.3  # seconds; `timeout` signals a process twice, the second time through its group


class Console(Progress):
    """Writes to stderr, with one progress bar at a time if that is a terminal."""

    def __init__(self, cancel: threading.Event | None = None) -> None:
        super().__init__(cancel)
        self._bar: tqdm | None = None
        self._task = self._note = ""

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def advance(self, task: str, done: int = 0, total: int | None = None, unit: str = "") -> None:
        if task != self._task:
            self._clear()
            self._task = task
            if unit in ("", "%") and task not in self.notices:  # a wait that needs explaining
                self.notify(task)
            if unit:
                title = "" if unit == "%" else plain(task)
                self._bar = tqdm(desc=title, unit=f" {unit}", leave=False, disable=None)
        if self._bar is not None:
            self._bar.total = total and max(total, done)
            self._bar.update(done - self._bar.n)

    def notify(self, text: str) -> None:
        super().notify(text)
        if text != self._note:
            self._note = text
            self.say(text)

    def say(self, text: str) -> None:
        with suppress(OSError):  # a terminal that has been closed must not cost the take
            tqdm.write(plain(text), sys.stderr)

    def wrote(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self.say(f"Wrote {path}")

    def _clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


@contextmanager
def stop_on_interrupt() -> Iterator[threading.Event]:
    """An event that Ctrl-C, termination or a closed terminal sets. A second Ctrl-C interrupts."""
    event, first = threading.Event(), math.inf

    def stop(number: int, _: object) -> None:
        nonlocal first
        if monotonic() - first > _ECHO and signal.Signals(number).name != "SIGHUP":
            raise KeyboardInterrupt
        if not math.isfinite(first):
            first = monotonic()
            event.set()

    previous = {number: signal.signal(number, stop) for number in _stop_signals()}
    try:
        yield event
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _stop_signals() -> list[signal.Signals]:
    """Those of this system. `nohup` has us ignore a hang-up, and that must stand."""
    numbers = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]
    return [s for s in numbers if s.name != "SIGHUP" or signal.getsignal(s) != signal.SIG_IGN]


def plain(text: str) -> str:
    """`text` without the control characters by which a file's name could steer the terminal."""
    return "".join(c if c.isprintable() else "?" for c in text)

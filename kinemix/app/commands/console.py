"""The terminal: progress, notes and Ctrl-C."""

import math
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

from tqdm import tqdm

from kinemix.core.batch.listener import Listener

_ECHO = 0.3  # seconds; `timeout` signals a process twice, the second time through its group


class Console(Listener):
    """Writes to stderr, with one progress bar at a time if that is a terminal."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._task = self._note = ""

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def progress(self, task: str, unit: str = "frames") -> Callable[[int, int | None], None]:
        def show(done: int, total: int | None) -> None:
            if self._bar is None or self._task != task:
                self._clear()
                self._task = task
                self._bar = tqdm(desc=plain(task), unit=f" {unit}", leave=False, disable=None)
            self._bar.total = total and max(total, done)
            self._bar.update(done - self._bar.n)

        return show

    def notify(self, text: str, fraction: float | None = None) -> None:
        if text != self._note:
            self._note = text
            self.say(text)
        if fraction is not None:
            self.progress("Progress", "%")(round(100 * fraction), 100)

    def say(self, text: str) -> None:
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
    """An event that the first Ctrl-C or termination sets. A second one interrupts as usual."""
    event, first = threading.Event(), math.inf

    def stop(*_: object) -> None:
        nonlocal first
        if monotonic() - first > _ECHO:
            raise KeyboardInterrupt
        if not math.isfinite(first):
            first = monotonic()
            event.set()

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield event
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def plain(text: str) -> str:
    """`text` without the control characters by which a file's name could steer the terminal."""
    return "".join(c if c.isprintable() else "?" for c in text)

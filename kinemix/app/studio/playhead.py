"""The clock of a replay."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)


class Playhead:
    """A position among frames at `times` [N], which may still be growing."""

    def __init__(self, clock: Callable[[], float] = perf_counter) -> None:
        self.times = np.zeros(1)
        self.growing = False
        self.position, self.speed = 0.0, 1.0
        self.playing, self.looping = False, True
        self.pause = 0.0  # seconds between moves, at least
        self.first: float | None = None  # the in point
        self.last: float | None = None  # the out point
        self.cycle: tuple[float, float] | None = None  # a seamless loop, which plays instead
        self.laps = 0  # times that it has gone round since playing began
        self._clock, self._ticked = clock, clock()

    @property
    def row(self) -> int:
        return self.row_at(self.position)

    @property
    def span(self) -> tuple[float, float] | None:
        """The in and out points, if either is set."""
        return None if self.first is None and self.last is None else self._bounds()

    def row_at(self, time: float) -> int:
        """The frame that is showing at `time`."""
        return max(int(np.searchsorted(self.times, time + 1e-6)) - 1, 0)

    def tick(self) -> None:
        """Move on by the time that has passed."""
        now = self._clock()
        if now - self._ticked < self.pause:
            return
        passed, self._ticked = now - self._ticked, now
        if not self.playing:
            self.laps = 0
            return
        if self.cycle:  # its end is its start, so no time is lost in going round
            start, end = self.cycle
            played = self.position - start if start <= self.position <= end else 0
            laps, played = divmod(played + passed * self.speed, end - start)
            self.position, self.laps = start + played, self.laps + int(laps)
            return
        start, end = self._bounds()
        self.position = max(self.position, float(self.times[0])) + passed * self.speed
        if self.position > end:
            if self.growing and self.last is None:
                self.position = end  # wait for the tracker
            elif self.looping:
                self.position = start
            else:
                self.position, self.playing = end, False

    def toggle(self) -> None:
        start, end = self._bounds()
        self.playing, self._ticked = not self.playing, self._clock()
        if self.playing and not self.growing and not start <= self.position < end:
            self.position = start

    def toggle_loop(self) -> None:
        self.looping = not self.looping

    def seek(self, time: float) -> None:
        self.position = float(self.times[self.row_at(time)])

    def step(self, frames: int) -> None:
        self.playing = False
        self.position = float(self.times[np.clip(self.row + frames, 0, len(self.times) - 1)])

    def mark_in(self) -> None:
        self.first = float(self.times[self.row])
        if self.last is not None and self.last <= self.first:
            self.last = None

    def mark_out(self) -> None:
        self.last = float(self.times[self.row])
        if self.first is not None and self.first >= self.last:
            self.first = None

    def clear_marks(self) -> None:
        self.first = self.last = None

    def _bounds(self) -> tuple[float, float]:
        marks = [self.first or 0.0, np.inf if self.last is None else self.last]
        start, end = np.clip(marks, self.times[0], self.times[-1]).tolist()
        return start, end

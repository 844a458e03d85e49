"""The demo, delivered as a camera would deliver it."""

import threading
from collections.abc import Callable, Iterator
from time import perf_counter

from kinemix import Frame

LONGEST_STEP = 6  # frames


class DemoFeed:
    """Has the interface of a `LiveSource`, and loops for ever.

    The figure waits outside until `watched()`, and a tracker that is held up, by compiling say,
    holds up the figure too. So the tracker always gets to see the empty room first.
    """

    name, warning = "Demo", ""

    def __init__(self, watched: Callable[[], bool]) -> None:
        from kinemix.training.synthesis.demo import Demo  # slow to import

        self.max_fps: float | None = None
        self._demo, self._watched, self._stopped = Demo(), watched, threading.Event()
        self.origin = perf_counter()

    def __iter__(self) -> Iterator[Frame]:
        demo, due, count, index = self._demo, 0.0, 0, 0
        self.origin = perf_counter()
        while not self._stopped.wait(self.origin + due - perf_counter()):
            late = int((perf_counter() - self.origin) * demo.rate + 0.01) - count
            step = min(late, LONGEST_STEP)
            self.origin += (late - step) / demo.rate
            count, index = count + step, index + step if self._watched() else 0
            due = max(due + 1 / (self.max_fps or demo.rate), (count + 1) / demo.rate)
            yield Frame(count / demo.rate, demo.frame(index % len(demo)).image)

    def stop(self) -> None:
        self._stopped.set()

    close = stop

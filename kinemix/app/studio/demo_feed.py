"""The demo, delivered as a camera would deliver it."""

import threading
from collections.abc import Iterator
from time import perf_counter

from kinemix.core.video.frame import Frame
from kinemix.training.demo import Demo


class DemoFeed:
    """Has the face of a `LiveSource`, and loops for ever."""

    name, warning = "Demo", ""

    def __init__(self) -> None:
        self.max_fps: float | None = None
        self._demo, self._stopped = Demo(), threading.Event()
        self.origin = perf_counter()

    def __iter__(self) -> Iterator[Frame]:
        demo, due = self._demo, 0.0
        self.origin = perf_counter()
        while not self._stopped.wait(self.origin + due - perf_counter()):
            now = perf_counter() - self.origin
            index = int(now * demo.rate + 0.01)
            due = max(due + 1 / (self.max_fps or demo.rate), (index + 1) / demo.rate)
            yield Frame(index / demo.rate, demo.frame(index % len(demo)).image)

    def stop(self) -> None:
        self._stopped.set()

    close = stop

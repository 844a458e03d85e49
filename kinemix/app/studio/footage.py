"""A recording that can be scrubbed at once, however slowly its format seeks."""

import threading
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from kinemix import Frame, Recording
from kinemix.app.studio.tasks import Task, Tasks
from kinemix.toolkit import Latent

SKETCH_SIDE = 320  # pixels
SKETCH_STEP = 0.5  # seconds, for up to ten minutes; longer videos get no more sketches than that


class Footage(Recording):
    """Keeps small sketches of its pictures whenever it is read through, as tracking does."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.sketched = False  # to its end
        self.seeking = threading.Lock()
        self._step = SKETCH_STEP * max((self.expected_frames or 0) / (30 * 600), 1)
        self._sketches: list[tuple[float, np.ndarray]] = []
        self._due, self._lock = 0.0, threading.Lock()

    def latents(self, *arguments: Any, **keywords: Any) -> Iterator[Latent]:
        scale = SKETCH_SIDE / max(self.width, self.height)
        size = max(round(scale * self.width), 1), max(round(scale * self.height), 1)
        for latent in super().latents(*arguments, **keywords):
            time, develop, _ = latent
            with self._lock:
                if develop and time >= self._due:
                    small, quality = cv2.resize(develop(), size), [cv2.IMWRITE_JPEG_QUALITY, 70]
                    self._sketches.append((time, cv2.imencode(".jpg", small, quality)[1]))
                    self._due = time + self._step
            yield latent
        self.sketched = True

    def sketch_near(self, time: float, within: float) -> Frame | None:
        if not self._sketches:
            return None
        index = bisect_left(self._sketches, time, key=lambda sketch: sketch[0])
        found, data = self._sketches[min(index, len(self._sketches) - 1)]
        if abs(found - time) >= within:
            return None
        return Frame(found, np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR)))


class Pictures:
    """Decodes the wanted picture on a thread. A sketch stands in until it comes."""

    def __init__(self, video: Footage, tasks: Tasks) -> None:
        self._video, self._tasks = video, tasks
        self._wanted: float | None = None
        self._latest: Frame | None = None
        self._sketch: Frame | None = None
        self._asked = threading.Event()
        self._work = [tasks.start("", self._decode)]

    def near(self, time: float) -> Frame | None:
        """Ask for the picture at `time`, and return the closest one that is at hand."""
        latest = self._latest
        behind = abs(latest.time - time) if latest else np.inf
        if time != self._wanted:
            self._wanted = time
            self._asked.set()
            self._sketch = self._video.sketch_near(time, behind) if behind > SKETCH_STEP else None
        return latest if behind <= SKETCH_STEP else self._sketch or latest

    def sketch_all(self) -> None:
        """Read the video through, once, if tracking has not."""
        if not self._video.sketched and len(self._work) == 1:
            self._work.append(self._tasks.start("", self._read_through))

    def close(self) -> None:
        for task in self._work:
            task.cancel.set()
        self._asked.set()

    def _decode(self, task: Task) -> None:
        while self._asked.wait():
            self._asked.clear()
            if task.cancel.is_set() or (time := self._wanted) is None:
                return
            with self._video.seeking:  # the decoder of a closed replay may still be at it
                self._latest = Frame(time, self._video.at(time).image)
            self._tasks.wake()

    def _read_through(self, task: Task) -> None:
        for _ in self._video.latents(sparse=True):
            task.report("")

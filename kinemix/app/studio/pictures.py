"""The video's pictures for a replay, decoded off the window's thread."""

import threading
from bisect import bisect_left

import cv2
import numpy as np

from kinemix.app.studio.tasks import Task, Tasks
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording

SKETCH_SIDE = 320  # pixels
SKETCH_STEP, MOST_SKETCHES = 0.25, 2400  # seconds apart, at the least


class Pictures:
    """Seeking in a video can be slow, so a small sketch stands in until the real picture comes."""

    def __init__(self, video: Recording, tasks: Tasks) -> None:
        self._video, self._tasks = video, tasks
        self._wanted: float | None = None
        self._latest: Frame | None = None
        self._asked = threading.Event()
        self._sketch_times: list[float] = []
        self._sketches: list[np.ndarray] = []
        self._work = [tasks.start("", self._decode)]

    def near(self, time: float) -> Frame | None:
        """Ask for the picture at `time`, and return the closest one that is at hand."""
        if time != self._wanted:
            self._wanted = time
            self._asked.set()
        latest, times = self._latest, self._sketch_times
        if times and (latest is None or abs(latest.time - time) > 2 * SKETCH_STEP):
            index = min(bisect_left(times, time), len(times) - 1)
            if latest is None or abs(times[index] - time) < abs(latest.time - time):
                image = cv2.imdecode(self._sketches[index], cv2.IMREAD_COLOR)
                return Frame(times[index], np.asarray(image))
        return latest

    def sketch(self, duration: float) -> None:
        """Make the sketches, once. That reads the whole video, so wait until tracking is over."""
        if len(self._work) == 1:
            step = max(SKETCH_STEP, duration / MOST_SKETCHES)
            self._work.append(self._tasks.start("", lambda task: self._sketch(task, step)))

    def close(self) -> None:
        for task in self._work:
            task.cancel.set()
        self._asked.set()

    def _decode(self, task: Task) -> None:
        while self._asked.wait() and not task.cancel.is_set():
            self._asked.clear()
            if (time := self._wanted) is not None:
                self._latest = Frame(time, self._video.at(time).image)
                self._tasks.wake()
            if task.cancel.is_set():
                return

    def _sketch(self, task: Task, step: float) -> None:
        due = 0.0
        scale = SKETCH_SIDE / max(self._video.width, self._video.height)
        for time, develop in self._video.latents():
            if task.cancel.is_set():
                return
            if time >= due:
                small = cv2.resize(develop(), None, fx=scale, fy=scale)
                self._sketches.append(
                    cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
                )
                self._sketch_times.append(time)
                due = time + step

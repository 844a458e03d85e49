"""Recording a live take: the countdown, the journal and, if wanted, the video."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np

from kinemix.app.studio.journal import Header, Journal
from kinemix.app.studio.take import Masks
from kinemix.core.cues.base import Observation
from kinemix.core.errors import KinemixError
from kinemix.core.tracking.evidence import Evidence
from kinemix.core.tracking.settings import Settings
from kinemix.core.video.frame import Frame

VIDEO_RATE = 30
BACKLOG = 15  # pictures that may wait for the encoder


class Recorder:
    """One take. The tracking thread calls `add`; any thread may `stop`."""

    def __init__(
        self, countdown: float, settings: Settings, journals: Path, videos: Path | None
    ) -> None:
        self.name = f"Take {datetime.now() + timedelta(seconds=countdown):%Y-%m-%d %H.%M.%S}"
        self.masks = Masks()
        self._start = perf_counter() + countdown
        self._settings, self._journals, self._videos = settings, journals, videos
        self._journal: Journal | None = None
        self._video: _VideoFile | None = None
        self._first_time, self._finished = 0.0, False
        self._lock = threading.Lock()

    @property
    def elapsed(self) -> float:
        """Seconds recorded; negative during the countdown."""
        return perf_counter() - self._start

    def add(self, frame: Frame, evidence: Evidence, seen: Observation | None = None) -> None:
        """Keep one frame with its `evidence` of one row, once the countdown is over."""
        with self._lock:
            if self._finished or self.elapsed < 0:
                return
            self._finished = True  # stays so if the frame cannot be kept
            if self._journal is None:
                self._first_time, self._journal = frame.time, self._begin(frame, evidence)
            time = frame.time - self._first_time
            self._journal.append(replace(evidence.sightings, time=np.array([time])))
            if seen:
                self.masks.keep(time, seen)
            if self._video:
                self._video.add(Frame(time, frame.image))
            self._finished = False

    def stop(self) -> Journal | None:
        """Hand over the journal, if anything was recorded. Then `close` is due."""
        with self._lock:
            self._finished = True
        return self._journal

    def close(self) -> None:
        """Wait for the video to be complete."""
        if self._video:
            self._video.close()

    def _begin(self, frame: Frame, evidence: Evidence) -> Journal:
        if self._videos:
            self._video = _VideoFile(self._videos, self.name, frame.image.shape[1::-1])
        video = str(self._video.path) if self._video else ""
        known = (evidence.camera, evidence.cue, evidence.model, video)
        header = Header(self.name, *known, self._settings.height, self._settings.focal)
        return Journal.create(self._journals, header)


class _VideoFile:
    """Encodes on its own thread, repeating or leaving out pictures to stay on the take's clock."""

    def __init__(self, folder: Path, name: str, size: tuple[int, ...]) -> None:
        # Unlike MP4, an AVI file that was never closed can still be played.
        self.path = folder / f"{name}.avi"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            while self.path.exists():
                self.path = self.path.with_stem(self.path.stem + "+")
        except OSError as error:
            raise KinemixError(f"Cannot keep the video in {folder}: {error.strerror}.") from error
        codec = cv2.VideoWriter.fourcc(*"FMP4")
        self._writer = cv2.VideoWriter(str(self.path), cv2.CAP_FFMPEG, codec, VIDEO_RATE, size)
        if not self._writer.isOpened():
            raise KinemixError(f"Cannot keep the video, because {self.path} cannot be written.")
        self._encoder = ThreadPoolExecutor(1, "kinemix-video")
        self._waiting: list[Future] = []
        self._written = 0
        self._previous = np.zeros((*size[::-1], 3), np.uint8)

    def add(self, frame: Frame) -> None:
        self._waiting = [picture for picture in self._waiting if not picture.done()]
        if len(self._waiting) < BACKLOG:
            self._waiting.append(self._encoder.submit(self._write, frame))

    def close(self) -> None:
        self._encoder.shutdown()
        self._writer.release()

    def _write(self, frame: Frame) -> None:
        slot = int(frame.time * VIDEO_RATE)  # the one that is showing at that time
        for index in range(self._written, slot + 1):
            self._writer.write(frame.image if index == slot else self._previous)
        self._written, self._previous = max(self._written, slot + 1), frame.image

"""Recording a live take: the countdown, the journal and, if wanted, the video."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path
from time import perf_counter

import av
import numpy as np

from kinemix.core.capture.journal import Entry, Header, Journal
from kinemix.core.capture.masks import Masks
from kinemix.core.errors import explained
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.live import Estimate
from kinemix.core.video.frame import Frame

BACKLOG = 15  # pictures that may wait for the encoder
_TICK = Fraction(1, 90_000)  # seconds
# Written a quarter of a second at a time, an MP4 file plays even if it is never closed.
_FRAGMENTED = {"movflags": "empty_moov", "frag_duration": "250000", "flush_packets": "1"}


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
        self._tracklets: dict[Tracklet, int] = {}
        self._first_time, self._finished = 0.0, False
        self._lock = threading.Lock()

    @property
    def elapsed(self) -> float:
        """Seconds recorded; negative during the countdown."""
        return perf_counter() - self._start

    def add(self, frame: Frame, estimate: Estimate, evidence: Evidence) -> None:
        """Keep one frame, once the countdown is over. `evidence` gives the camera and the cue."""
        with self._lock:
            if self._finished or self.elapsed < 0:
                return
            self._finished = True  # stays so if the frame cannot be kept
            if self._journal is None:
                self._first_time, self._journal = frame.time, self._begin(frame, evidence)
            time = frame.time - self._first_time
            entries = []
            for person, seen in estimate.people.items():
                tracklet = self._tracklets.setdefault(seen.tracklet, len(self._tracklets))
                sighting = replace(seen.sighting, time=np.array([time]))
                entries.append(Entry(tracklet, person, person == estimate.person, sighting))
                self.masks.keep(time, seen.observation)
            self._journal.append(replace(estimate.sighting, time=np.array([time])), entries)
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
    """Encodes on its own thread, with the take's own times. It leaves out pictures if it lags."""

    def __init__(self, folder: Path, name: str, size: tuple[int, ...]) -> None:
        self.path = folder / f"{name}.mp4"
        self._problem = f"Cannot keep the video in {folder}"
        with explained(self._problem, av.FFmpegError):
            folder.mkdir(parents=True, exist_ok=True)
            while self.path.exists():
                self.path = self.path.with_stem(self.path.stem + "+")
            self.path.touch()
            self._file = av.open(str(self.path.absolute()), "w", options=_FRAGMENTED)
        options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "21", "g": "30"}
        self._stream = self._file.add_stream("libx264", 30, options)
        self._stream.width, self._stream.height = (side + side % 2 for side in size)
        self._stream.codec_context.time_base = _TICK
        self._encoder = ThreadPoolExecutor(1, "kinemix-video")
        self._waiting: deque[Future[None]] = deque()
        self._ticks = -1

    def add(self, frame: Frame) -> None:
        while self._waiting and self._waiting[0].done():
            self._waiting.popleft().result()
        if len(self._waiting) < BACKLOG:
            self._waiting.append(self._encoder.submit(self._write, frame))

    def close(self) -> None:
        self._encoder.shutdown()
        with suppress(OSError, av.FFmpegError):  # the fragments so far still play
            self._file.mux(self._stream.encode())
            self._file.close()

    def _write(self, frame: Frame) -> None:
        picture = av.VideoFrame.from_ndarray(frame.image, "bgr24")
        self._ticks = max(int(frame.time / _TICK), self._ticks + 1)
        picture.pts, picture.time_base = self._ticks, _TICK
        with explained(self._problem, av.FFmpegError):
            self._file.mux(self._stream.encode(picture))

"""Frames from a file."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from kinemix.core.errors import KinemixError
from kinemix.core.video.frame import Frame


class Recording:
    """A video file. Each iteration decodes it from the start."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise KinemixError(f"{self.path} does not exist.")
        capture = cv2.VideoCapture(str(self.path))
        found, image = capture.read()
        if not found:
            raise KinemixError(f"{self.path} is not a video that kinemix can read.")
        self.height, self.width = image.shape[:2]
        # Headers lie, so this is good for a progress bar only.
        self.expected_frames = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None
        self.warning = ""  # set by an iteration that ended early

    def __iter__(self) -> Iterator[Frame]:
        return (Frame(t, image) for t, image in self.frames(lambda _: True) if image is not None)

    def frames(
        self, wanted: Callable[[float], bool], sparse: bool = False
    ) -> Iterator[tuple[float, np.ndarray | None]]:
        """Every frame's time, with its picture only where `wanted(time)`."""
        capture = cv2.VideoCapture(str(self.path))
        start = None
        while capture.grab():
            time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            start = time if start is None else start
            yield time - start, capture.retrieve()[1] if wanted(time - start) else None

    def spread(self, count: int) -> Iterator[Frame]:
        """Up to `count` frames from all over the recording, in order."""
        times = np.array([time for time, _ in self.frames(lambda _: False)])
        chosen = set(times[np.linspace(0, len(times) - 1, count).astype(int)])
        return (Frame(t, i) for t, i in self.frames(chosen.__contains__) if i is not None)

    def at(self, time: float) -> Frame:
        """The frame that is showing at `time`."""
        capture = cv2.VideoCapture(str(self.path))
        capture.set(cv2.CAP_PROP_POS_MSEC, time * 1000)
        found, image = capture.read()
        return Frame(time, image) if found else next(iter(self))

"""Frames from a file."""

from collections.abc import Iterator
from pathlib import Path

import cv2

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
        capture = cv2.VideoCapture(str(self.path))
        start = None
        while (result := capture.read())[0]:
            time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            start = time if start is None else start
            yield Frame(time - start, result[1])

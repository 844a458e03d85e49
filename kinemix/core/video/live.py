"""Frames from a camera or a network stream."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from queue import Empty, SimpleQueue
from time import perf_counter

import cv2
from cv2_enumerate_cameras import CameraInfo, enumerate_cameras

from kinemix.core.errors import KinemixError
from kinemix.core.video.frame import Frame

BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
DEFAULT_SIZE = (1280, 720)
PATIENCE = 4.0  # seconds without a picture before a source counts as lost
_ANSWER_TIME = 120.0  # seconds that the user has to allow the camera
_RATE = 30  # frames a second to ask a camera for
_HOST = r"(?:[\w.-]+|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?"


def list_cameras() -> dict[int, str]:
    """The names of the connected cameras, by number. Opens none of them for capture."""
    return dict(sorted((camera.index, camera.name) for camera in enumerate_cameras(BACKEND)))


def find_camera(number: int) -> CameraInfo:
    for camera in enumerate_cameras(BACKEND):
        if camera.index == number:
            return camera
    raise KinemixError(f"There is no camera {number}. Check that it is plugged in.")


def is_live(source: object) -> bool:
    """Whether `source` is a camera number or a stream URL, rather than a file."""
    return isinstance(source, int) or (
        isinstance(source, str) and bool(re.match(r"[0-9]+\Z|[A-Za-z][A-Za-z0-9+]+://", source))
    )


def without_secrets(url: str) -> str:
    """The scheme, host and port of `url`. Cameras take passwords in each of its other parts."""
    scheme, _, rest = url.partition("://")
    # After a slash, an @ may end a password or lie inside one, so the host is then unknown.
    host = re.fullmatch(rf"(?:[^/?#]*@)?({_HOST})(?:[/?#][^@]*)?", rest)
    return f"{scheme}://{host[1] if host else '…'}"


class LiveSource:
    """An open camera or stream. Iterating yields the newest frame, so a delay never builds up.

    Frames carry our own clock, because cameras and streams misreport theirs. The iteration ends
    at `stop`, or with `warning` set when the source is lost. Opening may take seconds.
    """

    def __init__(
        self, source: int | str, size: tuple[int, int] = DEFAULT_SIZE, max_fps: float | None = None
    ) -> None:
        self.max_fps = max_fps  # may be changed at any time
        self.warning = ""
        # DirectShow's `grab` returns at once, and it is `retrieve` that waits for a picture.
        self._grab_waits = not (str(source).isdecimal() and BACKEND == cv2.CAP_DSHOW)
        if str(source).isdecimal():
            self.name, self._capture, image = _open_camera(int(source), size)
        else:
            self.name, self._capture, image = _open_stream(str(source))
        self.height, self.width = image.shape[:2]
        self.origin = perf_counter()  # a frame arrived at `origin + frame.time`
        self._newest: Frame | None = Frame(0.0, image)
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._reader = threading.Thread(target=self._read, name="kinemix-capture", daemon=True)
        self._reader.start()

    def __iter__(self) -> Iterator[Frame]:
        while True:
            with self._changed:
                if not self._changed.wait_for(
                    lambda: self._newest or self._stopped.is_set(), PATIENCE
                ):
                    self._lose()
                frame, self._newest = self._newest, None
            if frame is None:
                return
            yield frame

    def stop(self) -> None:
        """End the iteration, from any thread, without waiting."""
        with self._changed:
            self._stopped.set()
            self._changed.notify_all()

    def close(self) -> None:
        """Stop, and wait until the device is free."""
        self.stop()
        self._reader.join(2 * PATIENCE)

    def __enter__(self) -> "LiveSource":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _lose(self) -> None:
        if not self._stopped.is_set():
            self.warning = f"{self.name} stopped sending pictures."
            self.stop()

    def _read(self) -> None:
        capture, due = self._capture, 0.0
        # A URL may name a finished video, which arrives as fast as it can be decoded.
        paced = capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1
        try:
            while not self._stopped.is_set() and capture.grab():
                if paced:
                    position = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                    self._stopped.wait(min(self.origin + position - perf_counter(), 1.0))
                time = perf_counter() - self.origin
                if self.max_fps:
                    if time < due:
                        self._stopped.wait(0 if self._grab_waits else due - time)
                        continue
                    # Half a period of credit lets a jittery source through at its own rate.
                    due = max(due, time - 0.5 / self.max_fps) + 1 / self.max_fps
                found, image = capture.retrieve()
                if not self._grab_waits:
                    time = perf_counter() - self.origin
                if found:
                    if image.shape[:2] != (self.height, self.width):
                        image = cv2.resize(image, (self.width, self.height))
                    with self._changed:
                        self._newest = Frame(time, image)
                        self._changed.notify_all()
        finally:
            capture.release()
            self._lose()


_Opened = tuple[str, cv2.VideoCapture, cv2.typing.MatLike]


def _open_camera(number: int, size: tuple[int, int]) -> _Opened:
    camera = find_camera(number)
    if sys.platform == "linux" and not os.access(str(camera.path), os.R_OK | os.W_OK):
        raise KinemixError(f"Permission to use {camera.name} was refused. Join the group 'video'.")
    if BACKEND == cv2.CAP_AVFOUNDATION and not _macos_allows_cameras():
        raise KinemixError(
            f"Permission to use {camera.name} was not given. "
            "Allow it in System Settings, under Privacy & Security, Camera."
        )
    capture = cv2.VideoCapture(number, BACKEND)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
    capture.set(cv2.CAP_PROP_FPS, _RATE)
    # Raw 720p is often 10 fps. This comes last because DirectShow forgets it on the other calls.
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    if BACKEND == cv2.CAP_V4L2:  # which keeps the rate that the raw format allowed
        capture.set(cv2.CAP_PROP_FPS, _RATE)
    problem = f"{camera.name} is busy in another program, or the privacy settings forbid its use."
    return camera.name, capture, _first_image(capture, problem)


def _macos_allows_cameras() -> bool:
    """Ask the user, if they have not yet decided, and wait. OpenCV asks too, but does not wait."""
    from AVFoundation import AVCaptureDevice, AVMediaTypeVideo

    answers: SimpleQueue[bool] = SimpleQueue()
    # An earlier decision is answered at once, without a dialog.
    AVCaptureDevice.requestAccessForMediaType_completionHandler_(
        AVMediaTypeVideo, lambda granted: answers.put(granted)
    )
    try:
        return answers.get(timeout=_ANSWER_TIME)
    except Empty:
        return False


def _open_stream(url: str) -> _Opened:
    name, limit = without_secrets(url), int(PATIENCE * 1000)
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 2 * limit, cv2.CAP_PROP_READ_TIMEOUT_MSEC, limit]
    options += [cv2.CAP_PROP_N_THREADS, 1]  # each further decoding thread holds back a frame
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, options)
    return name, capture, _first_image(capture, f"No video stream answers at {name}.")


def _first_image(capture: cv2.VideoCapture, problem: str) -> cv2.typing.MatLike:
    found, image = capture.read()
    if not found:
        capture.release()
        raise KinemixError(problem)
    return image

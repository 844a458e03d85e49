"""Frames from a file."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from kinemix.core.errors import KinemixError
from kinemix.core.files import fingerprint, list_files
from kinemix.core.scene.source import Source
from kinemix.core.video.cuts import number_shots
from kinemix.core.video.frame import Decoded, Frame, Latent, Sparse
from kinemix.core.video.stills import FrameFolder
from kinemix.core.video.video_file import VideoFile

VIDEO_SUFFIXES = frozenset(
    f".{name}"
    for name in "3gp avi dv flv gif m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv".split()  # noqa: SIM905
)
FOLDER_FPS = 30.0
_NEAR = 1.0  # seconds; decoding this far ahead costs less than seeking
_LEAST_SLOWDOWN = 1.5  # a noted rate nearer to the file's is the nominal rate of ordinary video
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Recording:
    """A video file, or a folder of numbered pictures that plays at `folder_fps`.

    Each iteration decodes it from the start. Its pictures are turned clockwise by `rotate`
    degrees, beyond what the file's tag asks for. Its times are real ones: `capture_fps` is the rate
    at which slow motion was filmed, by default what the file says.
    """

    def __init__(
        self,
        path: str | Path,
        folder_fps: float = FOLDER_FPS,
        *,
        rotate: int = 0,
        capture_fps: float | None = None,
    ) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise KinemixError(f"{self.path} does not exist.")
        self._reader: FrameFolder | VideoFile
        if self.path.is_dir():
            self._reader = FrameFolder(self.path, folder_fps)
        elif self.path.is_file():
            self._reader = VideoFile(self.path)
        else:  # a pipe can be read only once, and would block the second time
            raise KinemixError(f"{self.path} is a pipe or a device, and not a video file.")
        self.rotate = rotate
        noted = (self._reader.capture_rate or 0) / self._reader.rate
        self.slowdown = noted if noted > _LEAST_SLOWDOWN else 1.0  # seconds of playing per real one
        if capture_fps:
            self.slowdown = capture_fps / self._reader.rate
        self.scale = self._reader.scale  # of its pictures to the file's: 4K is halved
        # Headers lie, so this is good for a progress bar only.
        self.expected_frames = self._reader.expected_frames
        # Where `at` has got to: the frame it last gave, the one after, and the rest.
        self._showing: Latent | None = None
        self._next: Latent | None = None
        self._cursor: Iterator[Latent] = iter(())

    @classmethod
    def of(cls, source: Source, rate: float = FOLDER_FPS) -> Self:
        """The frames that a track of `rate` frames a second was made from."""
        recording = cls(source.path, rate / source.slowdown, rotate=source.rotate)
        recording.slowdown = source.slowdown
        return recording

    @property
    def source(self) -> Source:
        """What a track keeps of this recording."""
        return Source(str(self.path), self._fingerprint, self.rotate, self.slowdown)

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.path)

    @property
    def rate(self) -> float:
        """Frames per real second, as the header has it."""
        return self._reader.rate * self.slowdown

    @property
    def width(self) -> int:
        return self._reader.height if self.rotate % 180 else self._reader.width

    @property
    def height(self) -> int:
        return self._reader.width if self.rotate % 180 else self._reader.height

    @property
    def warning(self) -> str:
        """Where the file was damaged or cut short, once it has been read to its end."""
        return self._reader.warning

    def is_longer_than(self, frames: int) -> bool:
        """Decodes nothing. Only a header's word that it is short is taken on trust."""
        return (
            not 0 < (self.expected_frames or 0) <= frames
            and self._reader.count(frames + 1) > frames
        )

    def __iter__(self) -> Iterator[Frame]:
        return _developed(self.latents())

    def latents(self, sparse: Sparse = False, rough: bool = False) -> Iterator[Latent]:
        """Every frame's time, with a call that pays for its picture: later, and from any thread.

        With `sparse`, frames that no other builds on are not even decoded, and come with None.
        They are about every second one in most videos, and none in some. `rough` leaves out the
        deblocking of B-frames, which changes them faintly and saves a sixth of the decoding.
        """
        frames = self._reader.scan(sparse=sparse, rough=rough)
        return self._adjusted(number_shots(frames, self._reader.scan))

    def spread(self, count: int) -> Iterator[Frame]:
        """Up to `count` frames from all over the recording, in order. They tell no shot."""
        return _developed(self._unnumbered(self._reader.spread(count)))

    def sound(self, start: float, rate: int, layout: str = "mono") -> Iterator[np.ndarray]:
        """Blocks [channels, n] of `rate` samples a second from `start` on. Slow motion has none."""
        if isinstance(self._reader, VideoFile) and self.slowdown == 1:
            yield from self._reader.sound(start, rate, layout)

    def at(self, time: float) -> Frame:
        """The frame that is showing at `time`. Stepping forward is cheap. Not thread-safe."""
        time = max(time, 0.0) + 1e-6
        if self._showing is None or not 0 <= time - self._showing.time < _NEAR / self.slowdown:
            self._showing = self._seek(time)
            self._next = next(self._cursor, None)
        while self._next and self._next.time <= time:
            self._showing, self._next = self._next, next(self._cursor, None)
        return next(_developed([self._showing]))

    def _seek(self, time: float) -> Latent:
        """Restart the cursor at or before `time`, backing off where a format seeks loosely."""
        margin = 0.0
        while True:
            self._cursor = self._unnumbered(
                self._reader.scan(max(time - margin, 0.0) * self.slowdown)
            )
            first = next(self._cursor, None)
            if first and (first.time <= time or margin > time):
                return first
            if margin > time:
                raise KinemixError(f"{self.path} can no longer be read.")
            margin = 4 * margin + 1

    def _unnumbered(self, frames: Iterable[Decoded]) -> Iterator[Latent]:
        return self._adjusted(Latent(frame.time, frame.develop) for frame in frames)

    def _adjusted(self, latents: Iterable[Latent]) -> Iterator[Latent]:
        """Turned, and on the real clock."""
        for time, develop, shot in latents:
            if develop and self.rotate:
                develop = partial(_turned, develop, self.rotate)
            yield Latent(time / self.slowdown, develop, shot)


def _turned(develop: Callable[[], np.ndarray], degrees: int) -> np.ndarray:
    return cv2.rotate(develop(), _TURNS[degrees])


def videos_in(path: Path) -> list[Path]:
    """The video files in `path`, if it is a folder."""
    return list_files(path, VIDEO_SUFFIXES) if path.is_dir() else []


def _developed(latents: Iterable[Latent]) -> Iterator[Frame]:
    return (Frame(time, develop(), shot) for time, develop, shot in latents if develop)

"""Frames from a file."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from kinemix.core.errors import KinemixError
from kinemix.core.files import fingerprint, list_files
from kinemix.core.scene.source import Source
from kinemix.core.video.frame import Frame, Latent
from kinemix.core.video.stills import FrameFolder
from kinemix.core.video.video_file import VideoFile

VIDEO_SUFFIXES = frozenset(
    f".{name}"
    for name in "3gp avi dv flv gif m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv".split()  # noqa: SIM905
)
FOLDER_FPS = 30.0
_NEAR = 1.0  # seconds; decoding this far ahead costs less than seeking


class Recording:
    """A video file, or a folder of numbered pictures that plays at `folder_fps`.

    Each iteration decodes it from the start.
    """

    def __init__(self, path: str | Path, folder_fps: float = FOLDER_FPS) -> None:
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
        self.width, self.height = self._reader.width, self._reader.height
        self.scale = self._reader.scale  # of its pictures to the file's: 4K is halved
        # Headers lie, so this is good for a progress bar only.
        self.expected_frames = self._reader.expected_frames
        # Where `at` has got to: the frame it last gave, the one after, and the rest.
        self._showing: Latent | None = None
        self._next: Latent | None = None
        self._cursor: Iterator[Latent] = iter(())

    @cached_property
    def source(self) -> Source:
        """What a track keeps of this recording."""
        return Source(str(self.path), fingerprint(self.path))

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
        return _developed(self._reader.scan())

    def latents(self, sparse: bool = False) -> Iterator[Latent]:
        """Every frame's time, with a call that pays for its picture: later, and from any thread.

        With `sparse`, frames that no other builds on are not even decoded, and come with None.
        They are about every second one in most videos, and none in some.
        """
        return self._reader.scan(sparse=sparse)

    def spread(self, count: int) -> Iterator[Frame]:
        """Up to `count` frames from all over the recording, in order."""
        return _developed(self._reader.spread(count))

    def at(self, time: float) -> Frame:
        """The frame that is showing at `time`. Stepping forward is cheap. Not thread-safe."""
        time = max(time, 0.0) + 1e-6
        if self._showing is None or not 0 <= time - self._showing[0] < _NEAR:
            self._showing = self._seek(time)
            self._next = next(self._cursor, None)
        while self._next and self._next[0] <= time:
            self._showing, self._next = self._next, next(self._cursor, None)
        return next(_developed([self._showing]))

    def _seek(self, time: float) -> Latent:
        """Restart the cursor at or before `time`, backing off where a format seeks loosely."""
        margin = 0.0
        while True:
            self._cursor = self._reader.scan(max(time - margin, 0.0))
            first = next(self._cursor, None)
            if first and (first[0] <= time or margin > time):
                return first
            if margin > time:
                raise KinemixError(f"{self.path} can no longer be read.")
            margin = 4 * margin + 1


def videos_in(path: Path) -> list[Path]:
    """The video files in `path`, if it is a folder."""
    return list_files(path, VIDEO_SUFFIXES) if path.is_dir() else []


def _developed(latents: Iterable[Latent]) -> Iterator[Frame]:
    return (Frame(time, develop()) for time, develop in latents if develop)

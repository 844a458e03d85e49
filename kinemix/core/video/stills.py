"""Picture files, alone or as a folder of numbered frames."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from kinemix.core.errors import KinemixError

PICTURE_SUFFIXES = frozenset([".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"])
MAX_SIDE = 8192
_FULL_HD, _UNSHRUNK = 1920, 2048  # pixels along the longer side

# A frame's time, and a call that gives its picture (None if the frame was passed over).
Latent = tuple[float, Callable[[], np.ndarray] | None]


def read_image(path: Path) -> np.ndarray:
    """A picture file as [H, W, 3] uint8 BGR, upright."""
    try:
        # cv2.imread cannot open every Unicode path on Windows.
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except OSError as error:
        raise KinemixError(f"Cannot read {path}: {error.strerror}.") from error
    except cv2.error:
        image = None
    if image is None:
        raise KinemixError(f"{path} is not a picture that kinemix can read.")
    check_size(path, *image.shape[1::-1])
    return image


def check_size(path: Path, width: float, height: float) -> None:
    if max(width, height) > MAX_SIDE:
        raise KinemixError(
            f"{path} is {width:.0f} by {height:.0f} pixels, and the limit is {MAX_SIDE} a side."
        )


def working_scale(width: float, height: float) -> float:
    """The factor that brings a large picture down to full HD, as no cue sees finer detail."""
    return _FULL_HD / max(width, height) if max(width, height) > _UNSHRUNK else 1.0


def list_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The visible files in `folder` with one of `suffixes`, in counting order: 2 before 10."""
    paths = [p for p in folder.iterdir() if p.suffix.lower() in suffixes and p.name[0] != "."]
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))


class FrameFolder:
    """Numbered pictures, played at `rate` frames a second."""

    def __init__(self, folder: Path, rate: float) -> None:
        self._paths, self._rate = list_files(folder, PICTURE_SUFFIXES), rate
        if len(self._paths) < 2:
            raise KinemixError(f"There are no numbered pictures in {folder}.")
        self._shape = read_image(self._paths[0]).shape[:2]
        self.scale = working_scale(*self._shape)
        self.height, self.width = (round(side * self.scale) for side in self._shape)
        self.expected_frames: int | None = len(self._paths)
        self.warning = ""

    def scan(self, start: float = 0.0, sparse: bool = False) -> Iterator[Latent]:
        """The frames from `start` on. Pictures are read only on demand, so all are offered."""
        last = len(self._paths) - 1
        return map(self._latent, range(min(int(start * self._rate), last), last + 1))

    def spread(self, count: int) -> Iterator[Latent]:
        return map(self._latent, np.unique(np.linspace(0, len(self._paths) - 1, count, dtype=int)))

    def _latent(self, index: int) -> Latent:
        return index / self._rate, partial(self._read, self._paths[index])

    def _read(self, path: Path) -> np.ndarray:
        image = read_image(path)
        if image.shape[:2] != self._shape:
            raise KinemixError(f"{path} is not the size of {self._paths[0].name}.")
        return cv2.resize(image, (self.width, self.height), interpolation=cv2.INTER_AREA)

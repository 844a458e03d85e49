"""Picture files, alone or as a folder of numbered frames."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from kinemix.core.errors import KinemixError
from kinemix.core.files import PICTURE_SUFFIXES, list_files
from kinemix.core.video.frame import Decoded, Sparse
from kinemix.core.video.sizes import check_size, working_scale

_LUMA_STRIDE = 4  # pictures between those that a sparse scan reads to look for cuts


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


class FrameFolder:
    """Numbered pictures, played at `rate` frames a second."""

    def __init__(self, folder: Path, rate: float) -> None:
        self._paths, self.rate = list_files(folder, PICTURE_SUFFIXES), rate
        if len(self._paths) < 2:
            raise KinemixError(f"There are no numbered pictures in {folder}.")
        self._shape = read_image(self._paths[0]).shape[:2]
        self.scale = working_scale(*self._shape)
        self.height, self.width = (round(side * self.scale) for side in self._shape)
        self.warning = ""
        self.capture_rate: float | None = None
        try:
            read_image(self._paths[-1])
        except KinemixError:  # whatever wrote the pictures was stopped
            self.warning = f"{folder} is cut short at {self._paths.pop().name}."
        self.expected_frames: int | None = len(self._paths)

    def scan(
        self, start: float = 0.0, sparse: Sparse = False, rough: bool = False
    ) -> Iterator[Decoded]:
        """The frames from `start` on. Pictures are read only on demand, so all are offered."""
        last, stride = len(self._paths) - 1, _LUMA_STRIDE if sparse else 1
        for index in range(min(int(start * self.rate), last), last + 1):
            yield self._offer(index, index % stride == 0)

    def spread(self, count: int) -> Iterator[Decoded]:
        return map(self._offer, np.unique(np.linspace(0, len(self._paths) - 1, count, dtype=int)))

    def count(self, most: int) -> int:
        return min(len(self._paths), most)

    def _offer(self, index: int, with_luma: bool = False) -> Decoded:
        read = cache(partial(self._read, self._paths[index]))
        luma = (lambda: cv2.cvtColor(read(), cv2.COLOR_BGR2GRAY)) if with_luma else None
        return Decoded(index / self.rate, read, luma)

    def _read(self, path: Path) -> np.ndarray:
        image = read_image(path)
        if image.shape[:2] != self._shape:
            raise KinemixError(f"{path} is not the size of {self._paths[0].name}.")
        return cv2.resize(image, (self.width, self.height), interpolation=cv2.INTER_AREA)

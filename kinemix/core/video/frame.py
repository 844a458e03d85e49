"""A picture and its time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kinemix.core.video.sizes import shrink

SMALL = 320

# Whether to pass over frames that no other builds on. A function is asked anew for each frame.
Sparse = bool | Callable[[], bool]


@dataclass(frozen=True)
class Frame:
    time: float  # real seconds since the source's first frame, increasing
    image: np.ndarray  # [H, W, 3] uint8 BGR, upright, with square pixels
    shot: int = 0  # the number of cuts so far

    @cached_property
    def small(self) -> np.ndarray:
        """The picture at `SMALL` pixels along its longer side, for whatever watches all of it."""
        height, width = self.image.shape[:2]
        return shrink(self.image, max(SMALL / max(height, width), 2 / min(height, width)))


class Latent(NamedTuple):
    """A frame whose picture is converted only if it is wanted."""

    time: float
    develop: Callable[[], np.ndarray] | None  # None if the frame was passed over
    shot: int = 0


class Decoded(NamedTuple):
    """A frame as a file's reader gives it."""

    time: float  # seconds of playing
    develop: Callable[[], np.ndarray] | None
    luma: Callable[[], np.ndarray] | None  # [h, w] at any size, if it is cheap for this frame

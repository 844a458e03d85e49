"""A picture and its time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# Whether to pass over frames that no other builds on. A function is asked anew for each frame.
Sparse = bool | Callable[[], bool]


@dataclass(frozen=True)
class Frame:
    time: float  # real seconds since the source's first frame, increasing
    image: np.ndarray  # [H, W, 3] uint8 BGR, upright, with square pixels
    shot: int = 0  # the number of cuts so far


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

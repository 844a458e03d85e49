"""A picture and its time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frame:
    time: float  # seconds since the source's first frame, increasing
    image: np.ndarray  # [H, W, 3] uint8 BGR, upright, with square pixels


# A frame's time, and a call that gives its picture (None if the frame was passed over).
Latent = tuple[float, Callable[[], np.ndarray] | None]

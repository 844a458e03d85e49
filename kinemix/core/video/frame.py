"""A picture and its time."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frame:
    time: float  # seconds since the source's first frame, increasing
    image: np.ndarray  # [H, W, 3] uint8 BGR, upright, with square pixels

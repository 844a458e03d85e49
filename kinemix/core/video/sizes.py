"""How large a picture may be, and making it smaller."""

from pathlib import Path

import cv2
import numpy as np

from kinemix.core.errors import KinemixError

MAX_SIDE = 8192
_FULL_HD, _UNSHRUNK = 1920, 2048  # pixels along the longer side


def check_size(path: Path, width: float, height: float) -> None:
    if max(width, height) > MAX_SIDE:
        raise KinemixError(
            f"{path} is {width:.0f} by {height:.0f} pixels, and the limit is {MAX_SIDE} a side."
        )


def working_scale(width: float, height: float) -> float:
    """The factor that brings a large picture down to full HD, as no cue sees finer detail."""
    return _FULL_HD / max(width, height) if max(width, height) > _UNSHRUNK else 1.0


def shrink(image: np.ndarray, scale: float) -> np.ndarray:
    """Resize without much aliasing, at a cost that follows the size of the result."""
    if scale < 0.6:
        image, scale = cv2.resize(image, None, fx=2 * scale, fy=2 * scale), 0.5
    return cv2.resize(image, None, fx=scale, fy=scale)

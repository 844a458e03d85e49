"""The layout of a whole picture's light and edges, which hints at which way is up."""

import cv2
import numpy as np

from kinemix.core.video.sizes import shrink

_SIDE = 160  # pixels along the longer side
_ROWS = 4  # bands from top to bottom; left and right are alike in real scenes
_SLANTS = np.radians([4, 12, 30, 60, 78, 86])  # between bins; true verticals are nearly exact
SIZE = _ROWS * (len(_SLANTS) + 5)


def describe_turns(image: np.ndarray) -> np.ndarray:
    """Descriptors [4, SIZE] of a BGR picture turned clockwise by 0, 90, 180 and 270 degrees."""
    small = cv2.cvtColor(shrink(image, _SIDE / max(image.shape)), cv2.COLOR_BGR2Lab)
    lab = small.astype(np.float32) - small.mean((0, 1), np.float32)
    lab /= lab[..., 0].std() + 5
    return np.array([_describe(np.rot90(lab, -turns).copy()) for turns in range(4)])


def _describe(lab: np.ndarray) -> np.ndarray:
    across, down = (np.abs(cv2.Scharr(lab[..., 0], -1, x, 1 - x)) / 32 for x in (1, 0))
    strength, slant = (
        np.sqrt(np.hypot(across, down)),
        np.digitize(np.arctan2(down, across), _SLANTS),
    )
    parts = []
    for band in np.array_split(np.arange(len(lab)), _ROWS):
        counts = np.bincount(slant[band].ravel(), strength[band].ravel(), len(_SLANTS) + 1)
        parts += [3 * np.sqrt(counts / (counts.sum() + 1)), lab[band].mean((0, 1))]
        parts.append(np.log([strength[band].mean() + 0.05]))
    return np.concatenate(parts)

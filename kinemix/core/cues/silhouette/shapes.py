"""Whether a mask has the shape of one person."""

import cv2
import numpy as np

from kinemix.core.cues.silhouette.blobs import bounds
from kinemix.core.scene.status import Status

_SHORTEST = 36  # pixels from head to foot
_LARGEST = 0.45  # of the picture's area
_CUT_OFF = 0.9  # pixels on one edge of the picture, over the root of the area
_WISPY, _BOXY = 0.15, 0.96  # the area over that of the convex hull
_THINNEST = 0.045  # the area over the length squared
_RAGGED = 300  # the perimeter squared over the area


def judge(mask: np.ndarray) -> Status:
    """Whether a mask, which spans the picture, could be one person. The bounds are generous."""
    x, y, width, height = bounds(mask)
    part, length = mask[y : y + height, x : x + width], max(width, height)
    area = cv2.countNonZero(part)
    cut_off = max(np.count_nonzero(edge) for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))
    if cut_off > _CUT_OFF * np.sqrt(area) or area > _LARGEST * mask.size:
        return Status.NOT_A_PERSON
    if length < _SHORTEST:
        return Status.TOO_SMALL
    outlines = cv2.findContours(part, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    points = np.concatenate(outlines)
    # Contours run through the centres of the outermost pixels, so leave half of those out.
    solidity = (area - len(points) / 2) / (cv2.contourArea(cv2.convexHull(points)) + 1)
    boxy, wispy = solidity > _BOXY, solidity < _WISPY or area < _THINNEST * length**2
    ragged = len(points) ** 2 > _RAGGED * area
    return Status.NOT_A_PERSON if boxy or wispy or ragged else Status.TRACKED

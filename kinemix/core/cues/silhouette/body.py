"""What a person's mask should look like: in general, and given the last pose."""

import cv2
import numpy as np
from numba import njit

from kinemix.core.body.skeleton import BODY
from kinemix.core.cues.silhouette.blobs import bounds
from kinemix.core.scene.status import Status

# Zones around an expected pose: out of reach, within it, on a limb, on the trunk or a thigh.
FAR, REACH, LIMB, CORE = range(4)
_SHORTEST = 36  # pixels from head to foot
_LARGEST = 0.45  # of the picture's area
_CUT_OFF = 0.9  # pixels on one edge of the picture, over the root of the area
_WISPY, _BOXY = 0.15, 0.96  # the area over that of the convex hull
_THINNEST = 0.045  # the area over the length squared
_RAGGED = 300  # the perimeter squared over the area
_BONES = 2.3  # the length of all bones in a picture, over the person's height there
# For each zone: how far it reaches from a bone, in heights, and the squares that draw one bone.
_BRUSHES = ((REACH, 0.15, 1), (LIMB, 0.06, 3), (CORE, 0.025, 6))
_IS_CORE = np.array(
    [not name.endswith(("ForeArm", "Hand", "Foot", "ToeBase")) for name in BODY.names]
)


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


def draw_body(joints: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A map [h, w] of FAR, REACH, LIMB and CORE, for expected `joints` [J, 2]."""
    return _draw(joints, BODY.parents, _IS_CORE, shape[0], shape[1])


@njit(cache=True, nogil=True)
def _draw(
    joints: np.ndarray, parents: np.ndarray, is_core: np.ndarray, height: int, width: int
) -> np.ndarray:
    zones, size = np.zeros((height, width), np.uint8), 0.0
    for j in range(1, len(joints)):
        size += np.hypot(joints[j, 0] - joints[parents[j], 0], joints[j, 1] - joints[parents[j], 1])
    size /= _BONES
    for zone, reach, steps in _BRUSHES:
        for j in range(1, len(joints)):
            for step in range(steps if zone != CORE or is_core[j] else 0):
                x = joints[j, 0] + (joints[parents[j], 0] - joints[j, 0]) * step / steps
                y = joints[j, 1] + (joints[parents[j], 1] - joints[j, 1]) * step / steps
                left, right = max(int(x - reach * size), 0), max(int(x + reach * size) + 1, 0)
                top, bottom = max(int(y - reach * size), 0), max(int(y + reach * size) + 1, 0)
                zones[top:bottom, left:right] = zone
    return zones

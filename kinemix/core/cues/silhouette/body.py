"""What a person's mask should look like: in general, and given the last pose."""

import cv2
import numpy as np
from numba import njit

from kinemix.core.body.skeleton import BODY
from kinemix.core.scene.status import Status

# Zones around an expected pose: out of reach, within it, on a limb, on the trunk or a thigh.
FAR, REACH, LIMB, CORE = range(4)
_SHORTEST = 36  # pixels from head to foot
_IS_CORE = np.array(
    [not name.endswith(("ForeArm", "Hand", "Foot", "ToeBase")) for name in BODY.names]
)


def judge(mask: np.ndarray) -> Status:
    """Whether a mask, which spans the picture, could be one person. The bounds are generous."""
    x, y, width, height = cv2.boundingRect(mask)
    part, length = mask[y : y + height, x : x + width], max(width, height)
    area = cv2.countNonZero(part)
    cut_off = max(np.count_nonzero(edge) for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))
    if cut_off > 0.9 * np.sqrt(area) or area > 0.45 * mask.size:
        return Status.NOT_A_PERSON
    if length < _SHORTEST:
        return Status.TOO_SMALL
    outlines = cv2.findContours(part, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    points = np.concatenate(outlines)
    # Contours run through the centres of the outermost pixels, so leave half of those out.
    solidity = (area - len(points) / 2) / (cv2.contourArea(cv2.convexHull(points)) + 1)
    boxy, wispy = solidity > 0.96, solidity < 0.15 or area < 0.045 * length**2
    ragged = len(points) ** 2 > 300 * area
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
    size /= 2.3  # about the person's height
    for zone, reach, steps in ((REACH, 0.15, 1), (LIMB, 0.06, 3), (CORE, 0.025, 6)):
        for j in range(1, len(joints)):
            for step in range(steps if zone != CORE or is_core[j] else 0):
                x = joints[j, 0] + (joints[parents[j], 0] - joints[j, 0]) * step / steps
                y = joints[j, 1] + (joints[parents[j], 1] - joints[j, 1]) * step / steps
                left, right = max(int(x - reach * size), 0), max(int(x + reach * size) + 1, 0)
                top, bottom = max(int(y - reach * size), 0), max(int(y + reach * size) + 1, 0)
                zones[top:bottom, left:right] = zone
    return zones

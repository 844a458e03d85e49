"""What a person's mask should look like: in general, and given the last pose."""

import cv2
import numpy as np

from kinemix.core.body.skeleton import HIPS, INDEX, KNEES, PARENTS, SHOULDERS
from kinemix.core.cues.base import Status

_SHORTEST = 30  # pixels from head to foot
_TRUNK = [INDEX["Head"], SHOULDERS[0], HIPS[0], HIPS[1], SHOULDERS[1]]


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
    boxy, wispy = solidity > 0.95, solidity < 0.15 or area < 0.045 * length**2
    ragged = len(points) ** 2 > 300 * area
    return Status.NOT_A_PERSON if boxy or wispy or ragged else Status.TRACKED


def draw_body(joints: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Masks of what is surely body and of all that may be, for expected `joints` [J, 2]."""
    lengths = np.linalg.norm(joints[1:] - joints[PARENTS[1:]], axis=1)
    size = min(lengths.sum() / 2.3, 3 * max(shape))  # about the person's height
    points = joints.clip(-4 * max(shape), 4 * max(shape)).astype(np.int32)
    core, reach = np.zeros((2, *shape), np.uint8)
    cv2.fillPoly(core, [points[_TRUNK]], 1)
    cv2.polylines(
        core, list(np.stack([points[HIPS], points[KNEES]], 1)), False, 1, int(0.03 * size) + 1
    )
    bones = list(np.stack([points[1:], points[PARENTS[1:]]], 1))
    cv2.polylines(reach, bones, False, 1, int(0.3 * size) + 1)
    return core, reach

"""Operations on masks: [h, w] uint8 arrays of 0 and 1."""

import cv2
import numpy as np
from numba import njit

LEAST = 100  # pixels in the smallest blob that may be a person
Box = tuple[slice, slice]  # rows and columns
_BLOCK = 8  # pixels


def grow(mask: np.ndarray, radius: int) -> np.ndarray:
    return cv2.dilate(mask, np.ones((2 * radius + 1,) * 2, np.uint8))


def despeckle(mask: np.ndarray) -> np.ndarray:
    """Without whatever is under three pixels wide."""
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))


def surround(mask: np.ndarray, margin: float) -> Box:
    """The box around a mask, with `margin` times its longer side to spare."""
    x, y, width, height = cv2.boundingRect(mask)
    spare = int(margin * max(width, height)) + 2
    return np.s_[max(y - spare, 0) : y + height + spare, max(x - spare, 0) : x + width + spare]


def pieces(mask: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Labels [h, w] and areas by label of the parts that lie over 2 * `gap` apart. 0 is outside."""
    count, labels = cv2.connectedComponents(grow(mask, gap), ltype=cv2.CV_16U)
    labels *= mask
    return labels, count_labels(labels, count, np.ascontiguousarray(mask), 0, 0)


def main_pieces(mask: np.ndarray, gap: int, share: float, least: int = 1) -> np.ndarray:
    """The `pieces` with at least `share` of the largest one's area, and `least` pixels."""
    labels, areas = pieces(mask, gap)
    return (areas >= max(share * areas.max(), least)).view(np.uint8).take(labels)


def boxes_around(odds: np.ndarray, level: float, mask: np.ndarray) -> list[Box]:
    """A box, with room for movement, around each sizeable patch of `mask` or of high `odds`."""
    blocks = _fill_blocks(odds, level, mask)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(grow((blocks > 10).view(np.uint8), 1))
    large = np.bincount(labels.ravel(), blocks.ravel())[1:] >= LEAST
    return [np.s_[y : y + h, x : x + w] for x, y, w, h in (_BLOCK * stats[1:][large, :4]).tolist()]


@njit(cache=True, nogil=True)
def _fill_blocks(odds: np.ndarray, level: float, mask: np.ndarray) -> np.ndarray:
    height, width = mask.shape
    blocks = np.zeros((-(-height // _BLOCK), -(-width // _BLOCK)))
    for row in range(len(blocks)):
        counts = np.zeros(width, np.uint8)
        for y in range(row * _BLOCK, min(row * _BLOCK + _BLOCK, height)):
            for x in range(width):
                counts[x] += (odds[y, x] > level) | mask[y, x]
        for x in range(width):
            blocks[row, x // _BLOCK] += counts[x]
    return blocks


@njit(cache=True, nogil=True)
def count_labels(
    labels: np.ndarray, count: int, mask: np.ndarray, left: int, top: int
) -> np.ndarray:
    """How many pixels [count] of each label lie on `mask`, if `labels` starts at (left, top)."""
    found = np.zeros(count, np.int64)
    for y in range(max(-top, 0), min(labels.shape[0], mask.shape[0] - top)):
        for x in range(max(-left, 0), min(labels.shape[1], mask.shape[1] - left)):
            if mask[y + top, x + left]:
                found[labels[y, x]] += 1
    return found

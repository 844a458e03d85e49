"""Operations on masks: [h, w] uint8 arrays of 0 and 1."""

import cv2
import numpy as np

LEAST = 100  # pixels in the smallest blob that may be a person
Box = tuple[slice, slice]  # rows and columns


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
    labels = cv2.connectedComponents(grow(mask, gap), ltype=cv2.CV_16U)[1] * mask
    return labels, np.bincount(labels[mask.view(bool)], minlength=1)


def main_pieces(mask: np.ndarray, gap: int, share: float, least: int = 1) -> np.ndarray:
    """The `pieces` with at least `share` of the largest one's area, and `least` pixels."""
    labels, areas = pieces(mask, gap)
    return (areas >= max(share * areas.max(), least)).view(np.uint8).take(labels)


def boxes_around(mask: np.ndarray, least: int) -> list[Box]:
    """A box, with room for movement, around each group of at least `least` pixels."""
    coarse = np.ascontiguousarray(mask[::3, ::3])
    count, labels, stats, _ = cv2.connectedComponentsWithStats(grow(coarse, 2))
    areas, boxes = 9 * np.bincount(labels[coarse > 0], minlength=count), []
    for x, y, width, height in (3 * stats[areas >= least, :4]).tolist():
        spare = max(width, height) // 20
        boxes.append(
            np.s_[max(y - spare, 0) : y + height + spare, max(x - spare, 0) : x + width + spare]
        )
    return boxes


def overlap(a: np.ndarray, b: np.ndarray) -> int:
    return cv2.countNonZero(a & b)


def shift(mask: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Move a mask `by` (x, y), rounded to whole pixels."""
    moved, (height, width) = np.zeros_like(mask), mask.shape
    x, y = np.clip(np.rint(by), (-width, -height), (width, height)).astype(int).tolist()
    source = mask[max(-y, 0) : height - max(y, 0), max(-x, 0) : width - max(x, 0)]
    moved[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)] = source
    return moved

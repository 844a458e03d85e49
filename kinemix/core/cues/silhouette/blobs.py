"""Operations on masks: [h, w] uint8 arrays of 0 and 1.

*Runs* are [n, 4] int32: the row, first column, end column and piece of each unbroken line of ones.
"""

import cv2
import numpy as np
from numba import njit

LEAST = 100  # pixels in the smallest blob that may be a person
GAP = 2  # pixels by which the pieces of a person are grown, so that cracks do not part them
Box = tuple[slice, slice]  # rows and columns
_BLOCK = 8  # pixels along the side of the blocks in which change is sought
_FILLED = 10  # changed pixels in a block; fewer are noise


def grow(mask: np.ndarray, radius: int) -> np.ndarray:
    return cv2.dilate(mask, np.ones((2 * radius + 1,) * 2, np.uint8))


def despeckle(mask: np.ndarray) -> np.ndarray:
    """Without whatever is under three pixels wide."""
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))


def surround(mask: np.ndarray, margin: float) -> Box:
    """The box around a mask, with `margin` times its longer side to spare."""
    x, y, width, height = bounds(mask)
    spare = int(margin * max(width, height)) + 2
    return np.s_[max(y - spare, 0) : y + height + spare, max(x - spare, 0) : x + width + spare]


def main_pieces(mask: np.ndarray, gap: int, share: float, least: int = 1) -> np.ndarray:
    """The `pieces` with at least `share` of the largest one's area, and `least` pixels."""
    runs, areas = pieces(mask, gap)
    return paint(runs, areas >= max(share * areas.max(initial=0), least), mask.shape)


def boxes_around(odds: np.ndarray, level: float, mask: np.ndarray) -> list[Box]:
    """A box, with room for movement, around each sizeable patch of `mask` or of high `odds`."""
    return [np.s_[top:bottom, left:right] for left, top, right, bottom in _boxes(odds, level, mask)]


@njit(cache=True, nogil=True)
def bounds(mask: np.ndarray) -> tuple[int, int, int, int]:
    """The left, top, width and height of a mask's ones; all 0 if it has none."""
    columns, top, bottom = np.zeros(mask.shape[1], np.uint8), len(mask), 0
    for y in range(len(mask)):
        filled = np.uint8(0)
        for x in range(len(columns)):
            filled = max(filled, mask[y, x])
            columns[x] |= mask[y, x]
        if filled:
            top, bottom = min(top, y), y + 1
    left, right = len(columns), 0
    for x in range(len(columns)):
        if columns[x]:
            left, right = min(left, x), x + 1
    return (left, top, right - left, bottom - top) if bottom else (0, 0, 0, 0)


@njit(cache=True, nogil=True)
def pieces(mask: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """The runs, and the areas [K], of the pieces that have over 2 * `gap` zeros between them."""
    left, top, width, height = bounds(mask)
    runs, count = np.empty((height * (width + 1) // 2, 4), np.int32), 0
    firsts = np.zeros(height + 1, np.int64)  # of each row's runs
    for y in range(height):
        row, start = mask[top + y, left : left + width], -1
        for x in range(width + 1):
            if (x < width and row[x] > 0) == (start >= 0):
                continue
            if start >= 0:
                runs[count] = top + y, left + start, left + x, count
                count += 1
            start = x if start < 0 else -1
        firsts[y + 1] = count
    # Union-find: each run points to an earlier one of its piece, and the first to itself.
    for run in range(count):
        y = runs[run, 0] - top
        for other in range(firsts[max(y - 2 * gap - 1, 0)], run):
            if max(runs[run, 1] - runs[other, 2], runs[other, 1] - runs[run, 2]) <= 2 * gap:
                own, theirs = _root(runs, run), _root(runs, other)
                runs[max(own, theirs), 3] = min(own, theirs)
    areas, found = np.zeros(count, np.int64), 0
    for run in range(count):
        is_first = runs[run, 3] == run
        runs[run, 3] = found if is_first else runs[runs[run, 3], 3]
        areas[runs[run, 3]] += runs[run, 2] - runs[run, 1]
        found += is_first
    return runs[:count], areas[:found]


@njit(cache=True, nogil=True)
def paint(runs: np.ndarray, chosen: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The mask of the pieces for which `chosen` [K] is true."""
    mask = np.zeros(shape, np.uint8)
    for run in range(len(runs)):
        if chosen[runs[run, 3]]:
            mask[runs[run, 0], runs[run, 1] : runs[run, 2]] = 1
    return mask


@njit(cache=True, nogil=True)
def overlaps(runs: np.ndarray, count: int, mask: np.ndarray, right: int, down: int) -> np.ndarray:
    """How many pixels [count] of each piece `mask` covers, once it is moved `right` and `down`."""
    covered = np.zeros(count, np.int64)
    for run in range(len(runs)):
        if 0 <= runs[run, 0] - down < len(mask):
            start, end = max(runs[run, 1] - right, 0), max(runs[run, 2] - right, 0)
            covered[runs[run, 3]] += mask[runs[run, 0] - down, start:end].sum()
    return covered


@njit(cache=True, nogil=True)
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run, 3] != run:
        runs[run, 3] = runs[runs[run, 3], 3]
        run = runs[run, 3]
    return run


@njit(cache=True, nogil=True)
def _boxes(odds: np.ndarray, level: float, mask: np.ndarray) -> list[tuple[int, int, int, int]]:
    height, width = mask.shape
    rows, columns, limit = -(-height // _BLOCK), -(-width // _BLOCK), np.float32(level)
    blocks, filled = np.zeros((rows, columns), np.uint8), np.zeros((rows, columns), np.uint8)
    counts = np.zeros((rows, columns * _BLOCK), np.uint8)
    for y in range(height):
        line = counts[y // _BLOCK]
        for x in range(width):
            line[x] += (odds[y, x] > limit) | mask[y, x]
    for y in range(rows):
        for x in range(columns):
            for step in range(_BLOCK):
                blocks[y, x] += counts[y, x * _BLOCK + step]
            filled[y, x] = blocks[y, x] > _FILLED
    runs, areas = pieces(filled, int(np.int64(1)))  # a literal would be compiled anew
    boxes = []
    for piece in range(len(areas)):
        left, top, right, bottom = columns, rows, 0, 0
        for run in runs:
            if run[3] == piece:
                left, top = min(left, max(run[1] - 1, 0)), min(top, max(run[0] - 1, 0))
                right, bottom = max(right, run[2] + 1), run[0] + 2
        if blocks[top:bottom, left:right].sum() >= LEAST:
            boxes.append((_BLOCK * left, _BLOCK * top, _BLOCK * right, _BLOCK * bottom))
    return boxes

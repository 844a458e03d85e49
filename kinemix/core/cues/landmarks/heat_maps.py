"""Peaks in the landmark network's heat maps [S, S, L], which hold logits."""

import math

import numpy as np
from numba import njit

_RADIUS = 3  # cells that one peak covers
_VAGUE, _CLEAR = 0.4, 0.6  # heights between which a peak becomes surer than the regressed point
_FAINTEST = -2.2  # the logit of a second peak that is worth keeping, a height of 0.1


@njit(cache=True, nogil=True)
def sharpen(points: np.ndarray, heat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit-square `points` [L, 2] moved to the peaks near them, and the heights [L] of those."""
    size, moved, heights = len(heat), np.empty((len(points), 2)), np.zeros(len(points))
    for n in range(len(points)):
        column, row = math.floor(points[n, 0] * size), math.floor(points[n, 1] * size)
        total, across, down = 1e-9, 0.0, 0.0
        for y in range(max(row - _RADIUS, 0), min(row + _RADIUS + 1, size)):
            for x in range(max(column - _RADIUS, 0), min(column + _RADIUS + 1, size)):
                height = 1 / (1 + math.exp(-heat[y, x, n]))
                total, across, down = total + height, across + height * x, down + height * y
                heights[n] = max(heights[n], height)
        trust = min(max((heights[n] - _VAGUE) / (_CLEAR - _VAGUE), 0.0), 1.0)
        moved[n, 0] = points[n, 0] + trust * (across / total / size - points[n, 0])
        moved[n, 1] = points[n, 1] + trust * (down / total / size - points[n, 1])
    return moved, heights


@njit(cache=True, nogil=True)
def second_peaks(points: np.ndarray, heat: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The highest peaks away from those of `points` [L, 2] that are `wanted` [W].

    Each row of the result [W, 3] is an offset in the unit square and a height, or else zeros.
    """
    size, peaks, best = len(heat), np.zeros((len(wanted), 3)), np.full(len(wanted), _FAINTEST)
    for y in range(size):
        for x in range(size):
            for slot in range(len(wanted)):
                n = wanted[slot]
                if heat[y, x, n] <= best[slot]:
                    continue
                across, down = x / size - points[n, 0], y / size - points[n, 1]
                highest = max(abs(across), abs(down)) > _RADIUS / size
                for v in range(max(y - 1, 0), min(y + 2, size)):
                    for u in range(max(x - 1, 0), min(x + 2, size)):
                        highest &= heat[v, u, n] <= heat[y, x, n]
                if highest:
                    best[slot], peaks[slot, 0], peaks[slot, 1] = heat[y, x, n], across, down
                    peaks[slot, 2] = 1 / (1 + math.exp(-best[slot]))
    return peaks

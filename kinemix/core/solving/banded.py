"""Cholesky's method on a band matrix. SciPy's is no faster, and keeps other threads waiting.

Row i of a `band` [n, width] holds the matrix's entries (i, i), (i + 1, i), and so on.
"""

import numpy as np
from numba import njit

_PANEL = 6  # columns that update the rest together, so that it is read and written less often


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def factorise(band: np.ndarray) -> None:
    """Replace a positive definite `band` with its lower Cholesky factor."""
    size, width = band.shape
    panel = np.zeros((_PANEL, width + _PANEL))  # column k of the factor, from the row `first` on
    for first in range(0, size, _PANEL):
        for k in range(min(_PANEL, size - first)):
            column, kept = band[first + k], panel[k, k:]
            for before in range(k):
                share, earlier = panel[before, k], panel[before, k:]
                for i in range(width):
                    column[i] -= share * earlier[i]
            if column[0] <= 0:
                raise np.linalg.LinAlgError("the matrix is not positive definite")
            scale = 1 / np.sqrt(column[0])
            for i in range(width):
                column[i] *= scale
                kept[i] = column[i]
        for k in range(_PANEL, min(width + _PANEL - 1, size - first)):
            a, b, c = panel[0, k], panel[1, k], panel[2, k]
            d, e, f = panel[3, k], panel[4, k], panel[5, k]
            # Unsigned indices spare Numba the test for negative ones, which lets it vectorise.
            row, start = np.uint64(first + k), np.uint64(k)
            for i in range(np.uint64(width + _PANEL - 1 - k)):
                at = start + i
                near = a * panel[0, at] + b * panel[1, at] + c * panel[2, at]
                band[row, i] -= near + d * panel[3, at] + e * panel[4, at] + f * panel[5, at]


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def substitute(factor: np.ndarray, vectors: np.ndarray) -> None:
    """Multiply each of `vectors` [V, n] by the inverse of the matrix that has this `factor`."""
    size, width, one = len(factor), factor.shape[1], np.uint64(1)
    for row in range(size):
        count, after = np.uint64(min(width, size - row) - 1), np.uint64(row + 1)
        for v in range(len(vectors)):
            own = vectors[v, row] = vectors[v, row] / factor[row, 0]
            for i in range(count):
                vectors[v, after + i] -= own * factor[row, one + i]
    for row in range(size - 1, -1, -1):
        count, after = np.uint64(min(width, size - row) - 1), np.uint64(row + 1)
        for v in range(len(vectors)):
            total = vectors[v, row]
            for i in range(count):
                total -= factor[row, one + i] * vectors[v, after + i]
            vectors[v, row] = total / factor[row, 0]

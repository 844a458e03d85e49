"""Products of one row with a large matrix, whose time is that of reading the matrix."""

import numpy as np
from numba import njit

from kinemix.models.arrays import pack


class PackedMatrix:
    """A matrix [I, O] in 16 bits, which halves that time. It serves only for `row @ matrix`."""

    __array_ufunc__ = None  # so that NumPy leaves the product to this class

    def __init__(self, matrix: np.ndarray) -> None:
        self._levels, self._steps = pack("", matrix).values()

    def __rmatmul__(self, row: np.ndarray) -> np.ndarray:
        """[O] float32, for a `row` [I]."""
        return _product(row.astype(np.float32, copy=False), self._levels, self._steps)


@njit(cache=True, fastmath=True, nogil=True)
def _product(row: np.ndarray, levels: np.ndarray, steps: np.ndarray) -> np.ndarray:
    total = np.zeros(len(steps), np.float32)
    for i in range(len(row)):
        value, line = row[i], levels[i]
        for o in range(len(steps)):
            total[o] += value * np.float32(line[o])
    return total * steps

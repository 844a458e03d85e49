"""Per-frame rows that are gathered one at a time."""

from array import array
from collections.abc import Mapping
from itertools import product

import numpy as np

from kinemix.core.body.resample import nearest_rows
from kinemix.core.scene import storage
from kinemix.models.rows import chunks

_FIRST_ROOM = 16  # rows; many tracklets are brief


class Shelf:
    """Named columns that double their room as needed, so those of a long take lie in files."""

    def __init__(self) -> None:
        self._times, self._capacity = array("d"), 0
        self._columns: dict[str, np.ndarray] = {}  # with room beyond the last row

    def add(self, time: float, row: Mapping[str, np.ndarray]) -> None:
        count = len(self._times)
        if count == self._capacity:
            self._capacity = max(2 * count, _FIRST_ROOM)
            full = self._columns = self._columns or {name: one[None] for name, one in row.items()}
            self._columns = self.room(self._capacity)
            for part, name in product(chunks(count), full):
                self._columns[name][part] = full[name][part]
        for name, column in self._columns.items():
            column[count] = row[name]
        self._times.append(time)

    def room(self, count: int) -> dict[str, np.ndarray]:
        """Columns like its own, with `count` rows of zeros."""
        return {
            name: storage.zeros((count, *column.shape[1:]), column.dtype.type)
            for name, column in self._columns.items()
        }

    def copy_to(self, target: object, time: np.ndarray, between: bool = False) -> None:
        """Put its rows in the like-named columns of `target`, whose rows are at `time` [N].

        With `between`, the rows that it lacks among those get the nearest one.
        """
        times = np.array(self._times)
        rows = np.searchsorted(time, times)
        own = np.arange(len(rows))
        if between and len(rows):
            rows = np.arange(rows[0], rows[-1] + 1)
            own = nearest_rows(times, time[rows])
        for part, (name, column) in product(chunks(len(rows)), self._columns.items()):
            getattr(target, name)[rows[part]] = column[own[part]]

"""Dataclasses of arrays that share their leading axis."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np


class Rows:
    """Lets such a dataclass be indexed, joined and filled as a whole."""

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))

    def put(self, rows: Any, other: Self) -> None:
        for name, array in vars(self).items():
            array[rows] = getattr(other, name)

    def padded(self, count: int) -> Self:
        """A copy with `count` rows. The new ones are zeros, which take no memory until written."""
        arrays = vars(self).values()
        longer = type(self)(*(np.zeros((count, *a.shape[1:]), a.dtype) for a in arrays))
        longer.put(slice(min(map(len, arrays))), self)
        return longer


def chunks(count: int, size: int = 2000) -> list[slice]:
    """Slices that cover `count` rows, so that temporary arrays stay small."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]

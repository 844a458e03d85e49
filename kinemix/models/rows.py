"""Dataclasses of arrays that share their leading axis."""

from collections.abc import Iterable
from dataclasses import field, fields
from types import NoneType
from typing import Any, ClassVar, Self

import numpy as np


def optional(*shape: int, dtype: type = np.float32) -> Any:
    """A column that may be left out. Each row of it then has the shape `(0, *shape)`."""
    return field(default=None, metadata={"shape": (0, *shape), "dtype": dtype})


class Rows:
    """Lets such a dataclass be indexed, joined and filled as a whole."""

    ROW_AXES: ClassVar[int] = 0  # how many axes one row of the first column has

    def __post_init__(self) -> None:
        columns = vars(self)
        if NoneType in map(type, columns.values()):
            first = next(iter(columns.values()))
            lead = first.shape[: first.ndim - self.ROW_AXES]
            for column in fields(self):  # type: ignore[arg-type]
                if columns[column.name] is None and (blank := column.metadata):
                    columns[column.name] = np.zeros((*lead, *blank["shape"]), blank["dtype"])

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    def copy(self) -> Self:
        return type(self)(*(array.copy() for array in vars(self).values()))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))

    def put(self, rows: Any, other: Self) -> None:
        for name, array in vars(self).items():
            array[rows] = getattr(other, name)


def chunks(count: int, size: int = 2000) -> list[slice]:
    """Slices that cover `count` rows, so that temporary arrays stay small."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def stretches(flags: np.ndarray) -> np.ndarray:
    """The [start, stop) rows [n, 2] of each run of true `flags`."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)

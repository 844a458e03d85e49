"""Writing tables of numbers as text, quickly."""

from typing import TextIO

import numpy as np


def write_rows(
    file: TextIO, values: np.ndarray, formats: list[str], separator: str, missing: str = ""
) -> None:
    """Write a table [M, C], given each column's %-format, with `missing` in place of NaN."""
    line = separator.join(formats) + "\n"
    file.write((line * len(values) % tuple(values.ravel().tolist())).replace("nan", missing))

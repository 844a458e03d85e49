"""Fitted models as flat dictionaries of plain arrays, which `numpy.savez` stores without pickle."""

from collections.abc import Mapping

import numpy as np

Arrays = Mapping[str, np.ndarray]


def nest(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """Put a part's arrays under its own name."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """The inverse of `nest`."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def pack(name: str, matrix: np.ndarray) -> dict[str, np.ndarray]:
    """A matrix in 16 bits, with a step per column: far more exact than float16 at the same size."""
    step = np.maximum(np.abs(matrix).max(0) / 32767, 1e-30).astype(np.float32)
    return {name: np.round(matrix / step).astype(np.int16), f"{name}_step": step}


def unpack(name: str, arrays: Arrays) -> np.ndarray:
    """The inverse of `pack`, as float32."""
    return arrays[name] * arrays[f"{name}_step"]

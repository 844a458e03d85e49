"""Room for a take's per-frame arrays. Those of a long take lie in files, and not in memory."""

import math
import mmap
import os
import tempfile
import time
import weakref
from threading import Thread
from typing import TypeVar

import numpy as np
from platformdirs import user_cache_path

from kinemix.core.errors import KinemixError
from kinemix.models.rows import Rows, chunks

AnyRows = TypeVar("AnyRows", bound=Rows)

_LARGE = 32 << 20  # bytes; the widest array reaches this after about 25,000 frames
_RESIDENT = 0.05  # seconds for which a page stays in the process after it was used


def zeros(shape: tuple[int, ...], dtype: type | np.dtype) -> np.ndarray:
    """Like `numpy.zeros`. A large array maps a nameless file, which goes when the array does."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _LARGE:
        return np.zeros(shape, dtype)
    folder = user_cache_path("kinemix", appauthor=False)  # the temporary folder is often memory
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.truncate(size)
            if hasattr(os, "posix_fallocate"):  # or a full disk would end the process later
                os.posix_fallocate(file.fileno(), 0, size)
            pages = mmap.mmap(file.fileno(), size)
    except OSError as error:
        raise KinemixError(
            f"A take this long needs room in {folder}: {error.strerror or error}."
        ) from error
    if hasattr(pages, "madvise"):
        pages.madvise(mmap.MADV_RANDOM)  # or reading one row would bring in megabytes
        Thread(target=_hand_back, args=(weakref.ref(pages),), daemon=True).start()
    return np.frombuffer(pages, dtype).reshape(shape)


def copy(rows: AnyRows) -> AnyRows:
    """A copy whose columns have such room."""
    copied = type(rows)(*(zeros(each.shape, each.dtype) for each in vars(rows).values()))
    for part in chunks(len(next(iter(vars(rows).values())))):
        copied.put(part, rows[part])
    return copied


def _hand_back(reference: weakref.ref[mmap.mmap]) -> None:
    """Keep returning the pages to the system's file cache, from which they come back unchanged."""
    while (pages := reference()) is not None:
        pages.madvise(mmap.MADV_DONTNEED)
        del pages
        time.sleep(_RESIDENT)

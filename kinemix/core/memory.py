"""Handing freed memory back before a long take needs its largest arrays."""

import ctypes
import gc
import platform


def give_back() -> None:
    """glibc keeps what small arrays have freed, and cannot use it for large ones."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)

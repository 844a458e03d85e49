"""Handing freed memory back before solving needs its arrays."""

import ctypes
import platform


def give_back() -> None:
    """glibc keeps what small arrays have freed, and cannot use it for large ones."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)

"""The cores that this process may keep busy. OpenCV holds the number, as it needs it too."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2

_busy: list[None] = []  # an entry for each thread that works beside the tracker


def available() -> int:
    return cv2.getNumThreads()


def spare() -> bool:
    """Whether a core is free just now, beside the caller's."""
    return available() > 1 + len(_busy)


@contextmanager
def busy() -> Iterator[None]:
    """Count this thread as keeping a core busy."""
    _busy.append(None)
    try:
        yield
    finally:
        _busy.pop()


def share_with(others: int) -> None:
    """Leave their part to that many other processes. Threads that wait for a core waste it."""
    cv2.setNumThreads(max(available() // (others + 1), 1))

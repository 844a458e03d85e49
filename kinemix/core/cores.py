"""The cores that this process may keep busy. OpenCV holds the number, as it needs it too."""

import cv2


def available() -> int:
    return cv2.getNumThreads()


def share_with(others: int) -> None:
    """Leave their part to that many other processes. Threads that wait for a core waste it."""
    cv2.setNumThreads(max(available() // (others + 1), 1))

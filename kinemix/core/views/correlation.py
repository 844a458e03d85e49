"""Comparing two signals at every shift."""

import numpy as np
from numpy import fft


def correlate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each shift from 1 - len(b) to len(a) - 1, the sum of a[t + shift] * conj(b[t])."""
    count = len(a) + len(b) - 1
    size = 1 << count.bit_length()
    return fft.ifft(fft.fft(a, size) * fft.fft(b[::-1].conj(), size))[:count]


def peaks_of(values: np.ndarray, apart: int, most: int = 8) -> list[int]:
    """The highest positive local maxima that are `apart` from each other, the highest first."""
    padded = np.pad(values, 1)
    maxima = np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]) & (values > 0))
    peaks: list[int] = []
    for index in maxima[np.argsort(-values[maxima])].tolist():
        if all(abs(index - peak) >= apart for peak in peaks):
            peaks.append(index)
        if len(peaks) == most:
            break
    return peaks

"""Cutting an upright rectangle out of a picture, at a given size."""

import numpy as np
from numba import njit

_f, _u = np.float32, np.uint64  # Numba vectorises single precision and unsigned indices best


def resample(
    image: np.ndarray, frame: np.ndarray, shape: tuple[int, int], samples: int, outside: int
) -> np.ndarray:
    """The `frame` (x, y, height, width) of a uint8 `image` [H, W, C], as [*shape, C].

    Each pixel is the mean of `samples` x `samples` bilinear samples, against aliasing. Beyond the
    image lies the level `outside`. Going axis by axis makes this several times as fast as a warp.
    """
    return _resample(np.ascontiguousarray(image), frame, shape, samples, outside)


@njit(cache=True, nogil=True, fastmath=True)
def _resample(
    image: np.ndarray, frame: np.ndarray, shape: tuple[int, int], samples: int, outside: int
) -> np.ndarray:
    height, width, channels = image.shape
    rows, downs = _taps(frame[1], frame[2], shape[0], samples, height)
    columns, acrosses = _taps(frame[0], frame[3], shape[1], samples, width)
    first, end = columns[0, 0] * channels, (columns[-1, -1] + 1) * channels
    lines, level = image.reshape(height, -1), _f(outside)
    starts, weights = (columns * channels - first).astype(_u).T.copy(), acrosses.T.copy()
    out = np.empty((shape[0], shape[1], channels), np.uint8)
    blended, sums = np.empty(end - first, _f), np.empty(shape[1], _f)
    for y in range(shape[0]):
        blended[:] = 0
        for tap in range(2 * samples):
            source, weight = lines[rows[y, tap], first:end], downs[y, tap]
            for x in range(len(blended)):
                blended[x] += weight * (_f(source[x]) - level)
        for channel in range(channels):
            sums[:] = level + _f(0.5)
            for tap in range(2 * samples):
                for x in range(len(sums)):
                    sums[x] += weights[tap, x] * blended[starts[tap, x] + _u(channel)]
            for x in range(len(sums)):
                out[y, x, channel] = np.int32(sums[x])
    return out


@njit(cache=True, nogil=True)
def _taps(
    centre: float, extent: float, count: int, samples: int, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The source pixels and the weights [count, 2 * samples] of each pixel along one axis."""
    places, weights = np.empty(2 * count * samples, np.int64), np.empty(2 * count * samples, _f)
    for n in range(count * samples):
        position = centre + extent * ((n + 0.5) / (count * samples) - 0.5) - 0.5
        for side in range(2):
            place = int(np.floor(position)) + side
            places[2 * n + side] = min(max(place, 0), limit - 1)
            weights[2 * n + side] = (1 - abs(position - place)) * (0 <= place < limit) / samples
    return places.reshape(count, -1), weights.reshape(count, -1)

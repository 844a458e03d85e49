"""Pictures as the subtractor sees them, and how unlike the background each pixel is.

*Planes* are [3, h, w] uint8: blue, green and red on a logarithmic scale, where a shadow lowers all
three alike. *Odds* are [h, w] float32 log odds of foreground against background.
"""

import cv2
import numpy as np
from numba import njit

CHANGED = 4.0  # odds above which a pixel has changed, though perhaps by a deep shadow
SURE = 14.0  # odds that no shadow reaches
WHITE = np.full(3, 255, np.uint8)
_BLACK = 32  # added before the logarithm, which would otherwise blow up the noise of dark pixels
_LEVELS = np.arange(256)
_SCALE = 255 / np.log1p(255 / _BLACK)
_LINEAR = _BLACK * np.expm1(_LEVELS / _SCALE)  # undoes the logarithm
_AS_IT_IS = np.array([[1.0, 0.0]] * 3)
_STRIDE = 11  # pixels between the samples from which exposure and noise are measured
_BURNT = 250  # a level that may have been clipped
_SPREADS = (40.0, 14.0, 5.0)  # grey levels beyond which a pixel is an outlier, round by round
_GRAIN = 2.5  # levels of the planes that any pixel may differ by
_NOISE_GAIN, _LEAST_NOISE = 2.1, 1.2  # from the mean gap between two frames to a safe deviation
_FLICKER = 0.05  # the share of its contrast by which an edge flickers
_BLUE = 0.6  # the weight of blue against red in a change of colour, as blue is the noisier
_CHUNK = 1024  # pixels that are compared at a time, to stay in the processor's first cache
# A shadow or a gleam costs a constant, plus its change of level over these spreads, squared.
_SHADING, _DARKER, _BRIGHTER = 1.8, 20.0, 7.0
_SLOPE, _PRIOR = 0.35, -1.9  # from that cost to odds
_f, _u = np.float32, np.uint64  # Numba vectorises single precision and unsigned indices best


def to_planes(picture: np.ndarray, exposure: np.ndarray = _AS_IT_IS) -> np.ndarray:
    """The planes of a BGR picture, after each channel's gain and offset `exposure` [3, 2]."""
    return _logarithm(picture, exposure)


def white_level(exposure: np.ndarray, margin: int = 0) -> np.ndarray:
    """The planes' levels [3] for a pixel that is `margin` grey levels short of saturating."""
    return _logarithm(np.full((1, 1, 3), 255 - margin, np.uint8), exposure).ravel()


def match_exposure(picture: np.ndarray, plate: np.ndarray, busy: np.ndarray) -> np.ndarray:
    """The exposure that makes `picture` look like the planes `plate`, outside the mask `busy`."""
    return _fit_exposure(picture, plate, busy, _LINEAR)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _logarithm(picture: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    values, count = picture.reshape(-1), picture.size // 3
    planes = np.empty((3, count), np.uint8)
    for i in range(count):
        planes[0, i], planes[1, i] = values[3 * i], values[3 * i + 1]
        planes[2, i] = values[3 * i + 2]
    for channel in range(3):
        gain, offset = _f(exposure[channel, 0]), _f(exposure[channel, 1])
        for i in range(count):
            # The series for log(x / 3) about x = 3 vectorises, where a table would not.
            level = min(max(gain * _f(planes[channel, i]) + offset, _f(0)), _f(255))
            x = level / _f(_BLACK) + _f(1)
            z = (x - _f(3)) / (x + _f(3))
            log = z * (_f(2) + z * z * (_f(0.66) + _f(0.5) * z * z)) + _f(np.log(3))
            planes[channel, i] = np.uint8(np.int32(_f(_SCALE) * log + _f(0.5)))
    return planes.reshape(3, picture.shape[0], picture.shape[1])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fit_exposure(
    picture: np.ndarray, plate: np.ndarray, busy: np.ndarray, linear: np.ndarray
) -> np.ndarray:
    """Gains and offsets [3, 2]: the median ratio, refined by reweighted least squares."""
    exposure = np.zeros((3, 2))
    pairs = np.empty((busy.size // _STRIDE**2 + busy.shape[0] + busy.shape[1], 2))
    for channel in range(3):
        count, ratios = 0, np.zeros(256, np.int64)
        for y in range(3, busy.shape[0], _STRIDE):
            for x in range(3, busy.shape[1], _STRIDE):
                seen, wanted = picture[y, x, channel], linear[plate[channel, y, x]]
                if not busy[y, x] and max(seen, wanted) < _BURNT:
                    pairs[count, 0], pairs[count, 1] = seen, wanted
                    ratios[int(256 * (wanted + 4) / (seen + wanted + 8))] += 1
                    count += 1
        middle, below = 0, ratios[0]
        while 2 * below < count:
            middle += 1
            below += ratios[middle]
        gain, offset = (middle + 0.5) / (255.5 - middle) if count else 1.0, 0.0
        for spread in _SPREADS:
            # The starting values act as a weak prior, which settles a scene of one colour.
            n, sx, sy, sxx, sxy = 2.0, 200.0, 200 * gain, 40000.0, 40000 * gain
            for i in range(count):
                seen, wanted = pairs[i, 0], pairs[i, 1]
                weight = 1 / (1 + ((wanted - gain * seen - offset) / spread) ** 2) ** 2
                n, sx, sy = n + weight, sx + weight * seen, sy + weight * wanted
                sxx, sxy = sxx + weight * seen * seen, sxy + weight * seen * wanted
            gain = (n * sxy - sx * sy) / (n * sxx - sx * sx)
            offset = (sy - gain * sx) / n
        exposure[channel, 0], exposure[channel, 1] = gain, offset
    return exposure


def measure_noise(planes: np.ndarray, others: np.ndarray) -> float:
    """The camera's noise in grey levels, from two views [..., h, w] of mostly the same scene."""
    grid = np.s_[..., ::_STRIDE, ::_STRIDE]
    gaps = np.abs(_LINEAR.take(planes[grid]) - _LINEAR.take(others[grid]))
    return float(gaps[gaps <= 3 * np.median(gaps) + 3].mean())  # the rest is motion


def contrast(plane: np.ndarray) -> np.ndarray:
    """The range of each pixel's neighbourhood."""
    return cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def precision(plate: np.ndarray, noise: float) -> np.ndarray:
    """[h, w] inverse variances of the planes, given the camera's `noise` in grey levels.

    Edges flicker with compression and tiny shifts, so they are allowed more.
    """
    grain = _GRAIN**2 + ((_NOISE_GAIN * noise + _LEAST_NOISE) * _SCALE / (_LINEAR + _BLACK)) ** 2
    flicker = (_FLICKER * _LEVELS) ** 2
    return 1 / (
        cv2.LUT(plate.min(0), grain.astype(_f)) + cv2.LUT(contrast(plate[1]), flicker.astype(_f))
    )


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def compare(
    planes: np.ndarray, samples: np.ndarray, precision: np.ndarray, white: np.ndarray
) -> np.ndarray:
    """Odds for `planes`, by each pixel's nearest of `samples` [K, 3, h, w].

    A change of brightness that keeps the colour counts for little: it is a shadow or a gleam.
    `white` [3] is the level at which this frame saturates.
    """
    here, known = planes.reshape(3, -1), samples.reshape(len(samples), 3, -1)
    weights, odds = precision.reshape(-1), np.empty(precision.size, _f)
    nearest, light = np.empty(_CHUNK, _f), np.empty(_CHUNK, _f)
    top_b, top_g, top_r = white[0], white[1], white[2]
    for start in range(0, len(odds), _CHUNK):
        count, first = _u(min(_CHUNK, len(odds) - start)), _u(start)
        nearest[:] = 1e9
        for k in range(len(known)):
            for x in range(count):
                i = first + x
                b = _f(np.int32(here[0, i] - np.int32(min(known[k, 0, i], top_b))))
                g = _f(np.int32(here[1, i] - np.int32(min(known[k, 1, i], top_g))))
                r = _f(np.int32(here[2, i] - np.int32(min(known[k, 2, i], top_r))))
                change = (b + g + g + r) * _f(0.25)
                distance = change * change + (r - g) * (r - g) + _f(_BLUE) * (b - g) * (b - g)
                light[x] = change if distance < nearest[x] else light[x]
                nearest[x] = min(distance, nearest[x])
        for x in range(count):
            square, weight = light[x] * light[x], weights[first + x]
            shade = square * (_f(_DARKER**-2) if light[x] < 0 else _f(_BRIGHTER**-2))
            # The deeper a shadow, the more it may be tinted.
            tint = (nearest[x] - square) * weight / (_f(1) + weight * (_f(4) + _f(0.05) * square))
            cost = min(nearest[x] * weight, _f(_SHADING) + shade + tint)
            odds[first + x] = _f(_SLOPE) * cost + _f(_PRIOR)
    return odds.reshape(precision.shape)

"""Values at uneven times: between them, and over the seconds about each."""

import numpy as np

_EARLY = 0.01  # of a tick; timestamps are rounded
_ALONE = 1 / 30  # seconds that a single frame stands for


def spans(time: np.ndarray) -> np.ndarray:
    """The seconds [K] that each knot stands for."""
    steps = time[1:] - time[:-1] if len(time) > 1 else np.full(1, _ALONE)
    steps = np.concatenate([steps[:1], steps, steps[-1:]])
    return (steps[1:] + steps[:-1]) / 2 if len(time) > 1 else steps[:1]


def sample(time: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`values` [K, ...] at other times, by straight lines; beyond the ends they stay."""
    place = np.interp(wanted, time, np.arange(len(time)))
    before = place.astype(int)
    share = (place - before).reshape(*place.shape, *[1] * (values.ndim - 1))
    return values[before] * (1 - share) + values[np.minimum(before + 1, len(time) - 1)] * share


def sum_nearby(time: np.ndarray, values: np.ndarray, reach: float) -> np.ndarray:
    """The sum of `values` [K, ...] within `reach` seconds of each knot."""
    total = np.cumsum(values, 0)
    return sample(time, total, time + reach) - sample(
        np.r_[time[0] - 1e-3, time], np.concatenate([0 * total[:1], total]), time - reach
    )


def greatest_nearby(time: np.ndarray, values: np.ndarray, reach: float) -> np.ndarray:
    """The greatest of `values` [K, ...] within `reach` seconds of each knot."""
    ends = np.searchsorted(time, time - reach), np.searchsorted(time, time + reach, "right")
    return np.maximum.reduceat(np.concatenate([values, values[-1:]]), np.ravel(ends, "F"))[::2]


def mean_nearby(time: np.ndarray, values: np.ndarray, reach: float) -> np.ndarray:
    """The mean of `values` [K, ...] within `reach` seconds of each knot."""
    seconds = spans(time).reshape(-1, *[1] * (values.ndim - 1))
    return sum_nearby(time, seconds * values, reach) / sum_nearby(time, seconds, reach)


def speed_nearby(time: np.ndarray, places: np.ndarray, reach: float) -> np.ndarray:
    """The speed [K] of `places` [K, D] from `reach` seconds before each knot to as long after."""
    ends = np.clip([time - reach, time + reach], time[0], time[-1])
    before, after = sample(time, places, ends)
    return np.linalg.norm(after - before, axis=1) / np.maximum(ends[1] - ends[0], reach)


def ticks(time: np.ndarray, rate: np.ndarray | float) -> np.ndarray:
    """How often a clock at `rate` has ticked by each `time`. A frame on a tick is past it."""
    return np.floor(time * rate + _EARLY)


def thinned(time: np.ndarray, rate: float) -> np.ndarray:
    """Whether [K] each knot is the first since such a tick."""
    return np.diff(ticks(time, rate), prepend=np.nan) != 0

"""From frames at any times to frames at a constant rate."""

import numpy as np

from kinemix.core.body.motion import Motion
from kinemix.core.body.quaternions import slerp, to_matrices, to_quaternions

# Some containers round timestamps to milliseconds.
CLOCK_ERROR = 0.00101
_STEADY = 0.4  # of the usual step; one that differs by more is a dropped frame or a stall
_LAST_FRAMES = 6  # whose rate says how long the very last one lasts
_WHOLE_RATES = np.array([10, 12, 15, 20, 24, 25, 30, 48, 50, 60, 90, 100, 120, 240])
_USUAL_RATES = np.concatenate([_WHOLE_RATES, np.array([24, 30, 60, 120]) / 1.001])


def native_rate(time: np.ndarray) -> float:
    """Frames per second of the steady part of `time` [N], ignoring drops and stalls."""
    steps = np.diff(time)
    if not len(steps):
        return 30.0
    typical = np.sort(steps)[(len(steps) - 1) // 2]
    steady = steps[np.abs(steps - typical) <= _STEADY * typical]
    drift = np.abs(len(steady) / _USUAL_RATES - steady.sum())
    usual = drift.min() < CLOCK_ERROR
    return float(_USUAL_RATES[drift.argmin()] if usual else 1 / steady.mean())


def duration(time: np.ndarray) -> float:
    """Seconds from the start of the first frame to the end of the last."""
    return float(time[-1] - time[0]) + 1 / native_rate(time[-_LAST_FRAMES:])


def neighbours(time: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of `time` before and after each of `wanted` [M], and how far along it lies.

    A time that falls on a row, or beyond the ends, has that row on both sides.
    """
    before = np.maximum(np.searchsorted(time, wanted + CLOCK_ERROR) - 1, 0)
    after = np.minimum(before + (wanted - time[before] > CLOCK_ERROR), len(time) - 1)
    gap = np.where(after > before, time[after] - time[before], np.inf)
    return before, after, (wanted - time[before]) / gap


def nearest_rows(time: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The row of `time` that is nearest to each of `wanted` [M]."""
    before, after, fraction = neighbours(time, wanted)
    return np.where(fraction < 0.5, before, after)


def resample(motion: Motion, wanted: np.ndarray) -> Motion:
    """The motion at the times `wanted` [M]. Joints turn relative to their parents."""
    before, after, fraction = neighbours(motion.time, wanted)

    def blend(values: np.ndarray) -> np.ndarray:
        return values[before] + fraction[:, None] * (values[after] - values[before])

    rotations = motion.rotations[before].astype(float)
    between = after > before
    start, end = (
        to_quaternions(motion.skeleton.to_local(motion.rotations[rows[between]]))
        for rows in (before, after)
    )
    rotations[between] = motion.skeleton.to_world(
        to_matrices(slerp(start, end, fraction[between, None]))
    )
    face, contacts = (None if v is None else blend(v) for v in (motion.face, motion.contacts))
    return Motion(wanted, blend(motion.root), rotations, motion.skeleton, face, contacts)

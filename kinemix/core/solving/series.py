"""Filters over time that serve a live frame and a whole take alike.

Each runs forwards from where it last stopped, and then backwards over the rows at hand. Given one
row at a time it is causal; given many, it has no lag.
"""

import numpy as np
from numba import njit

NEGLIGIBLE = 1e-3  # a share that has faded this far is no longer applied
_SURPRISE = 2.0  # a squared innovation of this many variances is still noise
_UNKNOWN = 1e6  # the variance before any measurement


class Series:
    """Named filters on one clock. Values are [N, ...], for the rows of the last `advance`."""

    def __init__(self) -> None:
        self._states: dict[str, np.ndarray] = {}
        self.time = self._steps = np.zeros(0)
        self._last, self._kept = -np.inf, 0

    def advance(self, time: np.ndarray, kept: int) -> None:
        """Go on to the rows at `time` [N]. Those after the first `kept` will come again."""
        self._steps = np.minimum(time - np.append(self._last, time[:-1]), 1e3)
        self.time, self._last, self._kept = time, time[kept - 1], kept

    def apart(self, name: str, flags: np.ndarray) -> np.ndarray:
        """Seconds [2, N, 2] since the last and until the next row at which `flags` [N, 2] hold."""
        time = self.time[:, None]
        before = np.maximum.accumulate(np.where(flags, time, self._states.get(name, -np.inf)))
        after = np.minimum.accumulate(np.where(flags, time, np.inf)[::-1])[::-1]
        self._states[name] = before[self._kept - 1]
        return np.array([time - before, after - time])

    def soften(self, name: str, values: np.ndarray, lag: float) -> np.ndarray:
        """A low-pass filter with a time constant of `lag` seconds."""
        rows = np.array(values, float, order="C").reshape(len(values), -1)
        state = self._states.setdefault(name, rows[0].copy())
        _soften(np.exp(-self._steps / lag), rows, state, self._kept)
        return rows.reshape(values.shape)

    def follow(
        self, name: str, values: np.ndarray, precisions: np.ndarray, drift: float
    ) -> np.ndarray:
        """Vectors [N, ..., D] that hold still through noise, and follow a real change at once.

        This is a Kalman smoother for a random walk of `drift` standard deviations of the noise in
        a second, which also takes a step wherever a measurement is too far off to be noise.
        `precisions` [N, ...] of 0 are rows without a measurement.
        """
        rows = np.array(values, float, order="C").reshape(len(values), -1, values.shape[-1])
        weights = (precisions + np.zeros(values.shape[:-1])).reshape(len(rows), -1)
        if name not in self._states:
            self._states[name] = np.column_stack([rows[0], np.full(rows.shape[1], _UNKNOWN)])
        _follow(self._steps * drift**2, rows, weights, self._states[name], self._kept)
        return rows.reshape(values.shape)

    def trail(self, name: str, points: np.ndarray, slack: np.ndarray) -> np.ndarray:
        """Points [N, 2, 3] that stay put until `points` are about `slack` [N, 2] from them."""
        rows = np.array(points, float, order="C")
        state = self._states.setdefault(name, rows[0].copy())
        _trail(self._steps, rows, np.array(slack, float, order="C"), state, self._kept)
        return rows

    def forget(self, *names: str) -> None:
        for name in names:
            self._states.pop(name, None)


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 up to `start` and 1 from `end` on, with a smooth step between."""
    share = np.minimum(np.maximum((values - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


@njit(cache=True, nogil=True)
def _soften(memories: np.ndarray, rows: np.ndarray, state: np.ndarray, kept: int) -> None:
    for column in range(len(state)):
        value = state[column]
        for row in range(len(rows)):
            rows[row, column] += memories[row] * (value - rows[row, column])
            value = rows[row, column]
        state[column] = rows[kept - 1, column]
        for row in range(len(rows) - 2, -1, -1):
            rows[row, column] += memories[row + 1] * (rows[row + 1, column] - rows[row, column])


@njit(cache=True, nogil=True)
def _follow(
    drifts: np.ndarray, rows: np.ndarray, precisions: np.ndarray, state: np.ndarray, kept: int
) -> None:
    count, groups, size = rows.shape
    back = np.empty(count)  # the smoother's gain from each row to the one before
    for group in range(groups):
        mean, variance = state[group, :size].copy(), state[group, size]
        for row in range(count):
            predicted, gain = variance + drifts[row], 0.0
            if precisions[row, group] > 0:
                noise, square = 1 / precisions[row, group], 0.0
                for i in range(size):
                    square += (rows[row, group, i] - mean[i]) ** 2 / size
                predicted += max(square - _SURPRISE * (predicted + noise), 0)
                gain = predicted / (predicted + noise)
            back[row], variance = variance / predicted, predicted * (1 - gain)
            for i in range(size):
                mean[i] += gain * (rows[row, group, i] - mean[i])
                rows[row, group, i] = mean[i]
                if row == kept - 1:
                    state[group, i], state[group, size] = mean[i], variance
        for row in range(count - 1, 0, -1):
            for i in range(size):
                rows[row - 1, group, i] += back[row] * (
                    rows[row, group, i] - rows[row - 1, group, i]
                )


@njit(cache=True, nogil=True)
def _trail(
    steps: np.ndarray, rows: np.ndarray, slack: np.ndarray, state: np.ndarray, kept: int
) -> None:
    for side in range(len(state)):
        point = state[side].copy()
        for row in range(len(rows)):
            square = 0.0
            for i in range(3):
                square += (rows[row, side, i] - point[i]) ** 2
            # The distance d shrinks at the rate (d / slack)^8 a second; this is the exact solution.
            strain = (square / (slack[row, side] ** 2 + 1e-12)) ** 4
            left = (1 + 8 * steps[row] * strain) ** -0.125
            for i in range(3):
                rows[row, side, i] += left * (point[i] - rows[row, side, i])
                point[i] = rows[row, side, i]
        for i in range(3):
            state[side, i] = rows[kept - 1, side, i]

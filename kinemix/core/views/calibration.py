"""Finding the cameras and clocks of several views, by minimising their `Bundle`."""

from collections.abc import Callable, Sequence

import numpy as np

from kinemix.core.scene.track import Track
from kinemix.core.views.bundle import Bundle, Calibration
from kinemix.models.surfaces import clipped

# A clock is moved by following each landmark's speed, which is good for `_LINEAR` seconds. So the
# fit is repeated until it moves by less than `_SETTLED`.
_ROUNDS, _LINEAR, _SETTLED = 4, 0.1, 0.008
_STEPS, _TOLERANCE = (
    12,
    1e-3,
)  # of Gauss-Newton at most, and the share of cost that each gains
_STRIDE, _SHARES = 1.0, (1.0, 0.3, 0.1)  # a step's greatest length, and the parts of it to try
_NUDGE = 1e-6  # of a parameter, for its derivative


def calibrate(
    tracks: Sequence[Track],
    offsets: Sequence[float],
    clock_error: Sequence[float],
    fixed: bool,
    tolerance: float = _TOLERANCE,
) -> Calibration:
    """The views of one person's single-view `tracks`, starting from their clocks' `offsets`.

    `clock_error` is how many seconds each offset may be off. `fixed` holds the first focal length.
    The fit ends when a step gains less than the share `tolerance`.
    """
    errors, moved, miss = np.array(clock_error) + 1e-6, np.zeros(len(tracks)), np.inf
    for _ in range(_ROUNDS):
        problem = Bundle(tracks, offsets + moved, moved, errors, fixed)
        found = problem.result(_gauss_newton(problem.residuals, problem.size, tolerance))
        change = np.array([view.offset for view in found.views]) - offsets - moved
        moved += change.clip(-_LINEAR, _LINEAR)
        miss, before = found.miss.mean(), miss
        if np.abs(change).max() < _SETTLED or miss > (1 - tolerance) * before:
            break
    return found


def _gauss_newton(
    residuals: Callable[[np.ndarray], np.ndarray], size: int, tolerance: float
) -> np.ndarray:
    """The parameters [size], from zero. Importing SciPy's solver takes longer than this does."""
    point = np.zeros(size)
    values = residuals(point)
    for _ in range(_STEPS):
        slopes = (np.array([*map(residuals, point + _NUDGE * np.eye(size))]) - values) / _NUDGE
        step = clipped(-np.linalg.solve(slopes @ slopes.T, slopes @ values), _STRIDE)
        trials = ((point + share * step, residuals(point + share * step)) for share in _SHARES)
        cost = values @ values
        point, values = next((t for t in trials if t[1] @ t[1] < cost), (point, values))
        if values @ values > (1 - tolerance) * cost:
            break
    return point

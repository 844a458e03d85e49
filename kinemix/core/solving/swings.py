"""Giving limbs back the swing that the model takes from them.

A regressor that is unsure of a limb draws it towards its usual place, so swings come out short:
most along the line of sight, and where the limb is hidden.
"""

from dataclasses import replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import ANKLES, ELBOWS, KNEES, TOES, WRISTS
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.nearby import mean_nearby, speed_nearby
from kinemix.core.solving.series import ramp

# Set on rendered sport and walks.
_SWING = 0.35  # seconds each way over which a limb's mean is its usual place
_GAIN = 0.45  # the share that is added to a swing of which the model is unsure
_UNSURE = 0.02, 0.07  # metres of deviation over which that share sets in
_BORNE = 0.3, 0.6  # of the firmer contact, on average; legs that bear weight are left to the floor
_APPROACHING, _STEP = (0.3, 0.8), 0.5  # m/s along the line of sight, over seconds each way
_END_ON = 2.0  # times the stated deviation, that is added to the depth of legs which walk that way
_JOINTS, _LEGS = np.r_[ELBOWS, WRISTS, KNEES, ANKLES], slice(4, 8)


def widen_swings(frames: Frames) -> Frames:
    states = frames.states.copy()
    points = state.vectors(states, state.POINTS)
    deviations = state.vectors(frames.deviations, state.POINTS)[:, _JOINTS].astype(np.float32)
    swings = points[:, _JOINTS] - mean_nearby(frames.time, points[:, _JOINTS], _SWING)
    swings *= _GAIN * ramp(deviations, *_UNSURE)
    borne = mean_nearby(frames.time, states[:, state.CONTACTS].max(1), _SWING)
    swings[:, _LEGS] *= 1 - ramp(borne, *_BORNE)[:, None, None]
    points[:, _JOINTS] += swings
    points[:, TOES] += swings[:, -2:]
    return replace(frames, states=states)


def loosen_strides(frames: Frames) -> Frames:
    """Let planted feet lengthen strides that are seen end-on, and not shorten the walk."""
    speeds = speed_nearby(frames.time, np.exp(frames.states[:, -1:]), _STEP)
    deviations = frames.deviations.copy()
    depths = state.vectors(deviations, state.POINTS)[..., 2]
    depths[:, _JOINTS[_LEGS]] *= 1 + _END_ON * ramp(speeds, *_APPROACHING)[:, None]
    return replace(frames, deviations=deviations)

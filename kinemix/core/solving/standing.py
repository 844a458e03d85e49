"""Straightening legs whose bend the picture does not show, in somebody who stays in one place.

Of legs that it cannot see, the model gives the mean of standing and sitting, which is a crouch. And
a long coat draws the hips' landmarks down, which passes for knees bent along the line of sight.
"""

from dataclasses import replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import cross, unit
from kinemix.core.body.skeleton import ANKLES, BODY, HIPS, KNEES, TOES
from kinemix.core.descriptors import landmarks
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.nearby import greatest_nearby, mean_nearby, speed_nearby
from kinemix.core.solving.series import NEGLIGIBLE, ramp

_AT_EASE = np.radians(10)  # the bend of a standing knee
_LASTING, _MOSTLY = 0.75, (0.5, 0.9)  # seconds each way, and the share that a sign must hold for
_THROUGHOUT = 3.0  # seconds each way; a coat bends the knees all along, and a stance begins or ends
# Each pair is the range over which a sign fades in or out.
_WALKING = 0.25, 0.5  # m/s
_VISIBLE = 0.6, 0.9  # of the clearest knee or ankle; below, the network also finds them in arms
_PLANTED = 0.4, 0.7  # of the less firm foot
_GUESSED = 0.03, 0.04  # metres of deviation in an ankle's height; what a user has set has less
_LYING = np.radians([40, 60])  # of the trunk from the vertical
_SQUATTING = np.radians([12, 20])  # the same: to keep its balance, a real crouch leans forward
_SEATED = np.radians([17, 25])  # of the line from hips to ankles, likewise
_SHOWN = 0.08, 0.13  # metres that a knee is beside that line in the picture
_LEGS, _MARKS = np.r_[KNEES, ANKLES, TOES], landmarks.KNEES + landmarks.ANKLES
_AXES = [n for n, (name, _) in enumerate(state.AXIS_SOURCES) if name.endswith(("UpLeg", "Foot"))]


def _standing() -> np.ndarray:
    """[6, 3] the points of `_LEGS`, to the left of, above and ahead of the hip centre."""
    points = state.points(BODY.standing()[None])[0]
    points[KNEES, 2] -= BODY.offsets[KNEES, 1] * np.sin(_AT_EASE / 2)
    return points[_LEGS]


_STANDING = _standing()


def stand(frames: Frames) -> Frames:
    """`frames` of the landmarks cue, with such legs straightened."""
    time, anchor = frames.time, state.anchor_position(frames.states)
    staying = 1 - ramp(speed_nearby(time, anchor, _LASTING / 2), *_WALKING)
    lean = _angle(frames.states[:, :3], frames.states[:, state.UP])
    seen = ramp(frames.points[:, _MARKS, 2].max(1), *_VISIBLE)
    guessed = ramp(state.vectors(frames.deviations, state.POINTS)[:, ANKLES, 1].min(1), *_GUESSED)
    unseen = _lasts(time, staying * (1 - seen) * guessed * (1 - ramp(lean, *_LYING)))
    planted = ramp(frames.states[:, state.CONTACTS].min(1), *_PLANTED)
    frames = _unbend(frames, staying * seen * planted * (1 - ramp(lean, *_SQUATTING)))
    return _rest(frames, unseen) if unseen.max() > NEGLIGIBLE else frames


def _rest(frames: Frames, shares: np.ndarray) -> Frames:
    """Move the legs by `shares` [K] of the way to standing under the hips."""
    states, marks = frames.states.copy(), frames.points.copy()
    points, axes = state.vectors(states, state.POINTS), state.vectors(states, state.AXES)
    up = unit(states[:, state.UP])
    ahead = unit(cross(points[:, HIPS[0]] - points[:, HIPS[1]], up))
    pelvis, share = np.stack([cross(up, ahead), up, ahead], 1), shares[:, None, None]
    points[:, _LEGS] += share * (_STANDING @ pelvis - points[:, _LEGS])
    axes[:, _AXES] += share * (pelvis[:, :1] - axes[:, _AXES])
    states[:, state.CONTACTS] += share[:, 0] * (1 - states[:, state.CONTACTS])
    marks[:, _MARKS, 2] *= 1 - share[:, 0]
    return replace(frames, states=states, points=marks)


def _unbend(frames: Frames, upright: np.ndarray) -> Frames:
    """Take away the bend that both knees keep while the body is `upright` [K], from 0 to 1.

    The body is then taller, and so further away.
    """
    time, old = frames.time, state.vectors(frames.states, state.POINTS)
    thighs, shins = old[:, KNEES] - old[:, HIPS], old[:, ANKLES] - old[:, KNEES]
    legs, bends = thighs + shins, _angle(thighs, shins)
    shown = np.abs(cross(unit(legs * [1, 1, 0]), thighs)[..., 2]).max(1)
    seated = ramp(_angle(-legs.sum(1), frames.states[:, state.UP]), *_SEATED)
    kept = np.maximum(-greatest_nearby(time, -bends, _THROUGHOUT) - _AT_EASE, 0)
    kept = np.minimum(kept, 2 * kept[:, ::-1])  # one bent knee beside a straight one is real
    share = _lasts(time, upright * (1 - ramp(shown, *_SHOWN)) * (1 - seated))
    excess = mean_nearby(time, kept, _LASTING) * share[:, None]
    if excess.max() < NEGLIGIBLE:
        return frames
    left = np.maximum(bends - excess, np.minimum(bends, _AT_EASE))
    longer = (np.cos(left / 2) / np.cos(bends / 2).clip(0.5))[..., None]
    flatter = (np.sin(left / 2) / (np.sin(bends / 2) + 1e-6))[..., None]
    along = unit(legs) * (unit(legs) * thighs).sum(-1, keepdims=True)
    states = frames.states.copy()
    new = state.vectors(states, state.POINTS)
    new[:, KNEES] = old[:, HIPS] + longer * along + flatter * (thighs - along)
    for joints in (ANKLES, TOES):
        new[:, joints] += (longer - 1) * legs
    before, after = (np.hypot(*(p[:, 0] - p[:, ANKLES].mean(1)).T[:2]) + 1e-6 for p in (old, new))
    states[:, -1] += np.log(after / before)
    return replace(frames, states=states)


def _lasts(time: np.ndarray, sign: np.ndarray) -> np.ndarray:
    return ramp(mean_nearby(time, sign, _LASTING), *_MOSTLY)


def _angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.arccos((unit(a) * unit(b)).sum(-1).clip(-1, 1))

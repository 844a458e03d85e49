"""From the points and axes of a pose state to joint rotations."""

from functools import cache

import numpy as np
from numba import njit

from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY, HIPS, SHOULDERS
from kinemix.core.body.triples import Triple, cross, dot, length, of, plus, times, unit

_CHEST, _NECK, _HEAD = (BODY.index[name] for name in ("Spine2", "Neck", "Head"))
_TRUNK_SHARE = np.array([0.25, 0.6, 1.0])  # of the twist from hips to shoulders
FOREARM_TWIST = 0.8  # on the hand's axis: the forearm takes about half its twist, as skin does
_SHIN_TWIST = 0.5  # likewise on the foot's
_STRAIGHTENING = 0.7  # on a straight wrist's axes, where the predicted ones have no length at all
_BENT = 4.0  # on a limb's own bend against its predicted hinge: they count alike at 30 degrees


def pose_rotations(states: np.ndarray) -> np.ndarray:
    """World rotations [..., J, 3, 3], in the states' ray frame, that point each bone as given."""
    return joint_rotations(state.centred_joints(states), state.vectors(states, state.AXES))


def joint_rotations(joints: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The same for `joints` [..., J, 3] and the state's `axes` [..., 12, 3], in any one frame."""
    return _frames(joints, axes) @ _rest()


@cache
def _rest() -> np.ndarray:
    identity = np.tile(np.eye(3), (len(BODY.names), 1, 1))
    joints = BODY.joints(np.zeros(3), identity)
    axes = np.eye(3)[[column for _, column in state.AXIS_SOURCES]]
    return _frames(joints, axes).swapaxes(-1, -2).astype(np.float32)


def _frames(joints: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """A frame [..., J, 3, 3] per joint: the first axis along its bone, the second fixing twist."""
    rows = (np.ascontiguousarray(a, float).reshape(-1, *a.shape[-2:]) for a in (joints, axes))
    return _all_frames(*rows).reshape(*joints.shape, 3).astype(joints.dtype)


@njit(cache=True, nogil=True)
def _all_frames(joints: np.ndarray, axes: np.ndarray) -> np.ndarray:
    frames = np.empty((len(joints), joints.shape[1], 3, 3))
    for n in range(len(joints)):
        body, out = joints[n], frames[n]
        head_up, head_ahead = of(axes[n, 0]), of(axes[n, 1])
        hips, shoulders = _way(body, HIPS[1], HIPS[0]), _way(body, SHOULDERS[1], SHOULDERS[0])
        spine = plus(plus(of(body[1]), -0.5, of(body[HIPS[0]])), -0.5, of(body[HIPS[1]]))
        _frame(out[0], hips, spine)
        for joint in range(1, _NECK):
            twisted = plus(hips, _TRUNK_SHARE[joint - 1], plus(shoulders, -1.0, hips))
            _frame(out[joint], _way(body, joint, joint + 1), twisted)
        _frame(
            out[_NECK], _way(body, _NECK, _HEAD), plus(shoulders, 1.0, cross(head_up, head_ahead))
        )
        _frame(out[_HEAD], head_ahead, head_up)
        for side in range(2):
            own = axes[n, 2 + 5 * side :]
            _arm(out, body, SHOULDERS[side], 1.0 - 2 * side, of(own[0]), of(own[1]), of(own[2]))
            _leg(out, body, HIPS[side], of(own[3]), of(own[4]))
    return frames


@njit(cache=True)
def _arm(
    out: np.ndarray,
    body: np.ndarray,
    at: int,
    sign: float,
    elbow: Triple,
    fingers: Triple,
    thumb: Triple,
) -> None:
    upper, lower = _way(body, at, at + 1), _way(body, at + 1, at + 2)
    elbow = _hinge(elbow, times(sign, cross(lower, upper)))
    _frame(out[at - 1], _way(body, at - 1, at), _way(body, _CHEST, _NECK))
    _frame(out[at], upper, elbow)
    # The mean of an uncertain axis is short, and would spin. It leans to a straight wrist instead.
    neutral = times(sign, cross(lower, elbow))
    thumb = plus(thumb, _STRAIGHTENING * (1 - length(thumb)), neutral)
    fingers = plus(fingers, _STRAIGHTENING * sign * (1 - length(fingers)), lower)
    _frame(out[at + 1], lower, plus(neutral, FOREARM_TWIST, thumb))
    _frame(out[at + 2], fingers, thumb)


@njit(cache=True)
def _leg(out: np.ndarray, body: np.ndarray, at: int, knee: Triple, foot: Triple) -> None:
    thigh, shin, sole = (
        _way(body, at, at + 1),
        _way(body, at + 1, at + 2),
        _way(body, at + 2, at + 3),
    )
    knee = _hinge(knee, cross(thigh, shin))
    _frame(out[at], thigh, knee)
    _frame(out[at + 1], shin, plus(knee, _SHIN_TWIST, foot))
    _frame(out[at + 2], sole, foot)
    _frame(out[at + 3], sole, foot)


@njit(cache=True)
def _hinge(predicted: Triple, bend: Triple) -> Triple:
    """A bent limb shows its hinge; for a straight one only the predicted axis does."""
    return unit(plus(predicted, _BENT * max(dot(predicted, bend), 0.0), bend))


@njit(cache=True)
def _way(body: np.ndarray, start: int, end: int) -> Triple:
    return unit(plus(of(body[end]), -1.0, of(body[start])))


@njit(cache=True)
def _frame(out: np.ndarray, along: Triple, across: Triple) -> None:
    along = unit(along)
    third = unit(cross(along, across))
    second = cross(third, along)
    for a in range(3):
        out[a, 0], out[a, 1], out[a, 2] = along[a], second[a], third[a]

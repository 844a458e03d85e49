"""From the points and axes of a pose state to joint rotations."""

from functools import cache

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import cross, unit
from kinemix.core.body.skeleton import BODY, HIPS, SHOULDERS

_CHEST, _NECK, _HEAD = (BODY.index[name] for name in ("Spine2", "Neck", "Head"))
_NEXT = np.minimum(
    np.arange(len(BODY.names)) + 1, len(BODY.names) - 1
)  # a joint's bone ends at the next
_SIDES = np.array([[1], [-1]], np.float32)
_TRUNK_SHARE = np.array([[0.25], [0.6], [1.0]], np.float32)  # of the twist from hips to shoulders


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
    along = unit(joints[..., _NEXT, :] - joints)
    across = np.empty_like(along)
    head_up, head_ahead = axes[..., 0, :], axes[..., 1, :]
    limb_axes = axes[..., 2:, :].reshape(*axes.shape[:-2], 2, 5, 3)
    elbow, fingers, thumb, knee, foot = (limb_axes[..., kind, :] for kind in range(5))
    hips, shoulders = (unit(joints[..., a, :] - joints[..., b, :]) for a, b in (HIPS, SHOULDERS))

    along[..., 0, :] = hips
    across[..., 0, :] = joints[..., 1, :] - joints[..., HIPS, :].mean(-2)
    across[..., 1:_NECK, :] = hips[..., None, :] + _TRUNK_SHARE * (shoulders - hips)[..., None, :]
    across[..., _NECK, :] = shoulders + cross(head_up, head_ahead)
    along[..., _HEAD, :], across[..., _HEAD, :] = head_ahead, head_up

    # A bent limb shows its hinge; for a straight one only the predicted axis does.
    upper, lower = along[..., SHOULDERS, :], along[..., SHOULDERS + 1, :]
    elbow = _hinge(elbow, cross(lower, upper) * _SIDES)
    across[..., SHOULDERS - 1, :], across[..., SHOULDERS, :] = along[..., _CHEST, None, :], elbow
    # The mean of a doubtful axis is short, and would spin. It leans to a straight wrist instead.
    neutral = cross(lower, elbow) * _SIDES
    thumb = thumb + neutral * (1 - np.linalg.norm(thumb, axis=-1, keepdims=True)) * 0.7
    fingers = fingers + lower * _SIDES * (1 - np.linalg.norm(fingers, axis=-1, keepdims=True)) * 0.7
    # The forearm takes about half of the hand's twist, so that skin wrings evenly.
    across[..., SHOULDERS + 1, :] = neutral + 0.8 * thumb
    along[..., SHOULDERS + 2, :], across[..., SHOULDERS + 2, :] = fingers, thumb

    knee = _hinge(knee, cross(along[..., HIPS, :], along[..., HIPS + 1, :]))
    across[..., HIPS, :], across[..., HIPS + 1, :] = knee, knee + 0.5 * foot
    along[..., HIPS + 3, :] = along[..., HIPS + 2, :]
    across[..., HIPS + 2, :] = across[..., HIPS + 3, :] = foot

    along = unit(along)
    third = unit(cross(along, across))
    return np.stack([along, cross(third, along), third], -1)


def _hinge(predicted: np.ndarray, bend: np.ndarray) -> np.ndarray:
    agreement = np.maximum((predicted * bend).sum(-1, keepdims=True), 0)
    return unit(predicted + 4 * agreement * bend)

"""Which way a rig faces at rest, and which way is up in its motion.

Poses are [..., J, 3], in the order of our skeleton and in any unit.
"""

import numpy as np

from kinemix.core.body.rotations import cross, swing, unit
from kinemix.core.body.skeleton import ANKLES, HIPS, KNEES, SHOULDERS, TOES

_AXES = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0], [0, -1, 0], [0, 0, -1], [-1, 0, 0]], float)
_STRAIGHT = 0.8  # cosine; a rest pose bent more than this is no pose
_ON_AXIS = 0.96  # cosine; a body this near to an axis was meant to lie along it
_ON_FLOOR = (-0.1, 0.25)  # leg lengths: the heights of a joint that rests on the floor
_POINTED = 0.8  # sine of the slope from ankle to toes, beyond which no sole is flat


def body_axes(rest: np.ndarray) -> np.ndarray:
    """Columns [3, 3]: the left, up and forward of a standing pose."""
    up = _snapped(_length(rest))
    across = _across(rest, HIPS)
    left = _snapped(unit(across - up * (across @ up)))
    forward = unit(cross(left, up))
    return np.stack([cross(up, forward), up, forward], 1)


def levelling(rest: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The rotation [3, 3] that makes Y up in a motion [N, J, 3].

    Up is the rest pose's, or Y. A body that is long in another direction may stand there, or lie
    or swim, so that direction wins only if it has the feet flat on a floor and the usual one has
    nothing on its own.
    """
    usual = _AXES[np.argmax(_AXES @ _length(rest))] if stands(rest) else _AXES[0]
    along = _AXES[np.argmax(_AXES @ _length(positions).mean(0))]
    positions = positions / leg_length(positions[0])
    feet = unit(positions[:, ANKLES] - positions[:, TOES]) @ along
    standing = np.median(feet.min(1)) < _POINTED and not _on_floor(positions @ usual, 0.0)
    if stands(rest):
        standing = standing and _on_floor(positions @ along, _ON_FLOOR[0])
    return swing(along if standing else usual, _AXES[0])


def stands(rest: np.ndarray) -> bool:
    """Whether a rest pose is a pose at all, unlike one where every bone lies along one axis."""
    return bool(straightness(rest) > _STRAIGHT)


def straightness(joints: np.ndarray) -> np.ndarray:
    """1 for poses that stand straight and square: the least of several cosines."""
    hips = joints[..., HIPS, :]
    trunk = unit(joints[..., SHOULDERS, :].mean(-2) - hips.mean(-2))[..., None, :]
    knees = joints[..., KNEES, :]
    legs = unit(np.concatenate([hips - knees, knees - joints[..., ANKLES, :]], -2))
    square = (unit(_across(joints, HIPS)) * unit(_across(joints, SHOULDERS))).sum(-1)
    return np.minimum((legs * trunk).sum(-1).min(-1), square)


def leg_length(joints: np.ndarray) -> float:
    """From hip to ankle along the bones of one pose, averaged over both legs."""
    bones = [joints[KNEES] - joints[HIPS], joints[ANKLES] - joints[KNEES]]
    return float(np.linalg.norm(bones, axis=-1).sum() / 2)


def _on_floor(heights: np.ndarray, lowest: float) -> bool:
    """Whether the lowest of the joints' heights [N, J] is mostly just above zero."""
    bottom = heights.min(1)
    return bool(np.mean((lowest < bottom) & (bottom < _ON_FLOOR[1])) > 0.5)


def _snapped(direction: np.ndarray) -> np.ndarray:
    return np.round(direction) if np.abs(direction).max() > _ON_AXIS else direction


def _length(joints: np.ndarray) -> np.ndarray:
    """The direction from the ankles to the shoulders."""
    return unit((joints[..., SHOULDERS, :] - joints[..., ANKLES, :]).sum(-2))


def _across(joints: np.ndarray, pair: np.ndarray) -> np.ndarray:
    return joints[..., pair[0], :] - joints[..., pair[1], :]

"""Bringing a rig to our conventions: Y up, and standing towards +Z when no joint is turned."""

import numpy as np

from kinemix.core.body.rotations import swing, unit
from kinemix.core.body.skeleton import ANKLES, HIPS, KNEES, SHOULDERS

_AXES = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0], [0, -1, 0], [0, 0, -1], [-1, 0, 0]], float)


def standardise(
    rest: np.ndarray, positions: np.ndarray, rotations: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Turn a rest pose [J, 3], positions [N, J, 3] and world rotations [N, J, 3, 3]."""
    standing = _posture(rest) > 0.8
    level = swing(_up(positions, _length(rest) if standing else np.zeros(3)), _AXES[0])
    if not standing:  # as where every bone lies along one axis: use the straightest frame instead
        straightest = np.argmax(_posture(positions))
        rest, rotations = positions[straightest], rotations @ rotations[straightest].swapaxes(1, 2)
    left = unit(_across(rest, HIPS))
    forward = unit(np.cross(left, _length(rest)))
    body = np.stack([left, np.cross(forward, left), forward], 1)
    if standing and (np.abs(body).max(0) > 0.96).all():  # a rig's own axes are the truest upright
        body = np.round(body)
    return rest @ body, positions @ level.T, level @ rotations @ body


def leg_length(joints: np.ndarray) -> float:
    """From hip to ankle along the bones of one pose [J, 3], averaged over both legs."""
    bones = [joints[KNEES] - joints[HIPS], joints[ANKLES] - joints[KNEES]]
    return float(np.linalg.norm(bones, axis=-1).sum() / 2)


def _up(positions: np.ndarray, rest_up: np.ndarray) -> np.ndarray:
    """The axis along which the body stands. The rest pose and the floor decide if it only lies."""
    upright = (_length(positions) @ _AXES.T).mean(0)
    lowest = np.median((positions @ _AXES.T).min(1), axis=0) / leg_length(positions[0])
    return _AXES[np.argmax(upright + 0.75 * _AXES @ rest_up - np.minimum(np.abs(lowest), 0.7))]


def _posture(joints: np.ndarray) -> np.ndarray:
    """1 for poses [..., J, 3] that stand straight and square: the least of several cosines."""
    hips = joints[..., HIPS, :]
    trunk = unit(joints[..., SHOULDERS, :].mean(-2) - hips.mean(-2))[..., None, :]
    knees = joints[..., KNEES, :]
    legs = unit(np.concatenate([hips - knees, knees - joints[..., ANKLES, :]], -2))
    square = (unit(_across(joints, HIPS)) * unit(_across(joints, SHOULDERS))).sum(-1)
    return np.minimum((legs * trunk).sum(-1).min(-1), square)


def _length(joints: np.ndarray) -> np.ndarray:
    """The direction from the ankles to the shoulders."""
    return unit((joints[..., SHOULDERS, :] - joints[..., ANKLES, :]).sum(-2))


def _across(joints: np.ndarray, pair: np.ndarray) -> np.ndarray:
    return joints[..., pair[0], :] - joints[..., pair[1], :]

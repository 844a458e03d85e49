"""Bending the legs so that the feet reach given places."""

import numpy as np

from kinemix.core.body.rotations import cross, from_vector, rotate, swing, unit
from kinemix.core.body.skeleton import (
    ANKLE_HEIGHT,
    ANKLES,
    BODY,
    HIPS,
    KNEES,
    TOES,
    Skeleton,
)

_DAMPING = 0.06  # metres of reach per radian of knee, below which the knee stops helping
_TOE_HEIGHT = ANKLE_HEIGHT + BODY.offsets[TOES[0], 1]
# How far each joint stays above the floor, for someone lying down.
_FLESH = np.where(np.arange(len(BODY.names)) <= BODY.index["Head"], 0.08, 0.0)


def sole_heights(joints: np.ndarray, scale: float) -> np.ndarray:
    """The height [..., 2] of each foot's lowest point, for a body `scale` times 1.70 m."""
    heel = joints[..., ANKLES, 1] - ANKLE_HEIGHT * scale
    return np.minimum(heel, joints[..., TOES, 1] - _TOE_HEIGHT * scale)


def plant(
    rotations: np.ndarray, root: np.ndarray, ankles: np.ndarray, skeleton: Skeleton
) -> np.ndarray:
    """Bend the legs in `rotations` to `ankles`; return the joints, kept above the floor."""
    scale = skeleton.scale
    _reach(rotations, skeleton.joints(root, rotations), ankles)
    joints = skeleton.joints(root, rotations)
    lowest = np.minimum(
        sole_heights(joints, scale).min(-1), (joints[..., 1] - _FLESH * scale).min(-1)
    )
    joints[..., 1] += np.maximum(-lowest - 0.005, 0)[..., None]
    _rest_toes(rotations, joints, scale)
    return joints


def _reach(rotations: np.ndarray, joints: np.ndarray, ankles: np.ndarray) -> None:
    """Turn thighs and shins in `rotations` [..., J, 3, 3] to bring the ankles to [..., 2, 3].

    A nearly straight knee would have to snap to change its reach, so it gives way only in part:
    what is left over lies along the leg.
    """
    thigh = joints[..., KNEES, :] - joints[..., HIPS, :]
    shin = joints[..., ANKLES, :] - joints[..., KNEES, :]
    wanted = ankles - joints[..., HIPS, :]
    hinge = rotations[..., HIPS, :, :][..., 0]
    span = np.linalg.norm(thigh + shin, axis=-1)
    slope = (unit(thigh + shin) * cross(hinge, shin)).sum(-1)
    change = (np.linalg.norm(wanted, axis=-1) - span) * slope / (slope**2 + _DAMPING**2)
    bent = np.arctan2((cross(thigh, shin) * hinge).sum(-1), (thigh * shin).sum(-1))
    bend = from_vector(hinge * np.clip(change, -0.6 * np.abs(bent), 0.4)[..., None])
    turn = swing(thigh + rotate(bend, shin), wanted)
    rotations[..., HIPS, :, :] = turn @ rotations[..., HIPS, :, :]
    rotations[..., KNEES, :, :] = turn @ bend @ rotations[..., KNEES, :, :]


def _rest_toes(rotations: np.ndarray, joints: np.ndarray, scale: float) -> None:
    """Bend the toes up where they would dip into the floor."""
    feet = rotations[..., ANKLES, :, :]
    length = BODY.tips["LeftToeBase"][2] * scale
    room = np.clip((joints[..., TOES, 1] - _TOE_HEIGHT * scale) / length, 0, 1)
    dip = np.arcsin(np.clip(-feet[..., 1, 2], -1, 1)) - np.arcsin(room)
    rotations[..., TOES, :, :] = from_vector(-feet[..., 0] * np.clip(dip, 0, 1)[..., None]) @ feet

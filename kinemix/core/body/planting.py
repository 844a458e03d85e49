"""Bending the legs so that the feet reach given places."""

import math

import numpy as np
from numba import njit

from kinemix.core.body.legs import TOE_HEIGHT, sole_heights
from kinemix.core.body.skeleton import ANKLES, BODY, HIPS, Skeleton
from kinemix.core.body.triples import Triple, cross, dot, length, of, plus, turned, unit

_DAMPING = 0.06  # metres of reach per radian of knee, below which the knee stops helping
# A knee gives up at most this share of its bend, and bends by at most these radians more.
_STRAIGHTENING, _BENDING = 0.6, 0.4
_TOE_LIFT = 1.0  # radians at most
_SINKING = 0.005  # metres into the floor that are noise, and do not lift the body
_TOE = BODY.tips["LeftToeBase"][2]  # metres long
# How far each joint stays above the floor, for someone lying down.
_FLESH = np.where(np.arange(len(BODY.names)) <= BODY.index["Head"], 0.08, 0.0)


def plant(
    rotations: np.ndarray, root: np.ndarray, ankles: np.ndarray, skeleton: Skeleton
) -> np.ndarray:
    """Bend the legs in `rotations` to `ankles`; return the joints, kept above the floor."""
    scale, joints = skeleton.scale, skeleton.joints(root, rotations)
    turns = np.array(rotations, float).reshape(-1, *rotations.shape[-3:])
    rows = np.ascontiguousarray(joints, float).reshape(-1, *joints.shape[-2:])
    _reach(turns, rows, np.ascontiguousarray(ankles, float).reshape(-1, 2, 3))
    lowest = np.minimum(sole_heights(rows, scale).min(1), (rows[..., 1] - _FLESH * scale).min(1))
    rows[..., 1] += np.maximum(-lowest - _SINKING, 0)[:, None]
    _rest_toes(turns, rows, scale)
    rotations[:] = turns.reshape(rotations.shape)
    return rows.reshape(joints.shape)


@njit(cache=True, nogil=True)
def _reach(rotations: np.ndarray, joints: np.ndarray, ankles: np.ndarray) -> None:
    """Turn thighs and shins in `rotations` [N, J, 3, 3] and `joints` towards `ankles` [N, 2, 3].

    A nearly straight knee would have to snap to change its reach, so it gives way only in part:
    what is left over lies along the leg.
    """
    for n in range(len(joints)):
        for side in range(2):
            at = HIPS[side]
            hip, knee, ankle = of(joints[n, at]), of(joints[n, at + 1]), of(joints[n, at + 2])
            thigh, shin = plus(knee, -1.0, hip), plus(ankle, -1.0, knee)
            leg, wanted = plus(thigh, 1.0, shin), plus(of(ankles[n, side]), -1.0, hip)
            hinge = of(rotations[n, at, :, 0])
            slope = dot(unit(leg), cross(hinge, shin))
            change = (length(wanted) - length(leg)) * slope / (slope**2 + _DAMPING**2)
            bent = math.atan2(dot(cross(thigh, shin), hinge), dot(thigh, shin))
            bend = min(max(change, -_STRAIGHTENING * abs(bent)), _BENDING)
            leg = plus(thigh, 1.0, turned(shin, hinge, bend))
            axis = cross(leg, wanted)
            axis, swing = unit(axis), math.atan2(length(axis), dot(leg, wanted))
            _turn(rotations[n, at + 1], hinge, bend)
            _turn(rotations[n, at + 1], axis, swing)
            _turn(rotations[n, at], axis, swing)
            knee = plus(hip, 1.0, turned(thigh, axis, swing))
            shift = plus(plus(hip, 1.0, turned(leg, axis, swing)), -1.0, ankle)
            for a in range(3):
                joints[n, at + 1, a] = knee[a]
                joints[n, at + 2, a] += shift[a]
                joints[n, at + 3, a] += shift[a]


@njit(cache=True, nogil=True)
def _rest_toes(rotations: np.ndarray, joints: np.ndarray, scale: float) -> None:
    """Bend the toes up where they would dip into the floor."""
    for n in range(len(joints)):
        for at in ANKLES:
            foot, toes = rotations[n, at], rotations[n, at + 1]
            room = min(max((joints[n, at + 1, 1] / scale - TOE_HEIGHT) / _TOE, 0.0), 1.0)
            dip = math.asin(min(max(-foot[1, 2], -1.0), 1.0)) - math.asin(room)
            for a in range(9):
                toes[a // 3, a % 3] = foot[a // 3, a % 3]
            _turn(toes, of(foot[:, 0]), -min(max(dip, 0.0), _TOE_LIFT))


@njit(cache=True)
def _turn(rotation: np.ndarray, axis: Triple, angle: float) -> None:
    for column in range(3):
        new = turned(of(rotation[:, column]), axis, angle)
        rotation[0, column], rotation[1, column], rotation[2, column] = new

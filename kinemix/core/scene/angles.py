"""Anatomical joint angles, with their uncertainty.

Each is the angle between two lines through joints, so every hypothesis has one and the joints'
spread carries over to it. All are zero when standing straight with the arms hanging.
"""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.euler import wrap
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import BODY, ELBOWS, WRISTS
from kinemix.core.scene.poses import Poses
from kinemix.models.rows import chunks

_POINTS = np.eye(len(BODY.names), dtype=np.float32)
_REST = BODY.standing()
# [J, J] Neighbouring joints err together; without this, angles seem up to twice as uncertain as
# they are. The length, in metres, fits the landmark model's errors on held-out motion capture.
CORRELATION = np.exp(-np.linalg.norm(_REST[:, None] - _REST, axis=-1) / 0.6)


@dataclass(frozen=True)
class _Angle:
    """From line `start` to line `end`; a line is a weighted sum [J] of the joints."""

    start: np.ndarray
    end: np.ndarray
    axis: np.ndarray | None = None  # if given, the angle is signed, as seen down this line


def _line(start: str, end: str) -> np.ndarray:
    return _POINTS[BODY.index[end]] - _POINTS[BODY.index[start]]


def _definitions() -> dict[str, _Angle]:
    pelvis = (_line("LeftUpLeg", "Spine") + _line("RightUpLeg", "Spine")) / 2
    chest = _line("Spine1", "Neck")
    hips, shoulders = _line("RightUpLeg", "LeftUpLeg"), _line("RightArm", "LeftArm")
    angles = {
        "trunk_flexion": _Angle(pelvis, chest, hips),
        "trunk_bend": _Angle(hips, chest),
        "trunk_rotation": _Angle(hips, shoulders, pelvis + chest),
    }
    for side, sign in (("Left", 1), ("Right", -1)):
        arm, forearm, thigh, shin, foot = (
            _line(side + start, side + end)
            for start, end in [
                *(("Arm", "ForeArm"), ("ForeArm", "Hand")),
                *(("UpLeg", "Leg"), ("Leg", "Foot"), ("Foot", "ToeBase")),
            ]
        )
        limbs = {
            "shoulder_elevation": _Angle(-chest, arm),
            "shoulder_flexion": _Angle(-chest, arm, -shoulders),
            "elbow_flexion": _Angle(arm, forearm),
            "hip_flexion": _Angle(-pelvis, thigh, -hips),
            "hip_abduction": _Angle(-sign * hips, thigh),
            "knee_flexion": _Angle(thigh, shin),
            "ankle_dorsiflexion": _Angle(shin, foot),
        }
        angles |= {f"{side.lower()}_{name}": angle for name, angle in limbs.items()}
    return angles


_DEFINITIONS = _definitions()
ANGLES = tuple(_DEFINITIONS)


def joint_angle(poses: Poses, name: str) -> tuple[np.ndarray, np.ndarray]:
    """One of `ANGLES` [N] in the selected poses of a batch, and its standard deviation, in degrees.

    The deviation is about the selected pose, over all five hypotheses, so it widens where they
    disagree. Within each, the joints' errors are taken to be small, with a fixed `CORRELATION`.
    """
    angle = _DEFINITIONS[name]
    standing = _measure(angle, _STANDING)[0]
    values, deviations = np.empty((2, len(poses.weights)))
    for rows in chunks(len(values)):
        part = poses[rows]
        radians, gradients, joints = _measure(angle, part.hypotheses)
        effects = gradients @ part.view[:, None] * part.spread[:, :, joints]
        own = (effects * (CORRELATION[np.ix_(joints, joints)] @ effects)).sum((-2, -1))
        errors = own + wrap(radians - radians[:, :1]) ** 2
        # An arm raised past the vertical goes on beyond 180 degrees instead of wrapping.
        values[rows] = wrap(radians[:, 0] - standing - 1) + 1
        deviations[rows] = np.minimum(np.sqrt((part.weights * errors).sum(1)), np.pi)
    return np.degrees(values), np.degrees(deviations)


def _measure(angle: _Angle, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Radians [...] in `joints` [..., J, 3], the gradient [..., n, 3], and its n joints."""
    lines = np.array([line for line in vars(angle).values() if line is not None])
    used = np.flatnonzero(lines.any(0))
    a, b, *given = np.moveaxis(lines[:, used] @ joints[..., used, :].astype(float), -2, 0)
    # A straight limb lies in every plane; the nudge picks one.
    axis = given[0] if given else np.cross(a, b + np.array([3e-7, 5e-7, 7e-7]))
    normal = unit(axis)
    turn_a, turn_b = np.cross(normal, a), np.cross(normal, b)
    radians = np.arctan2(_dot(turn_a, b), _dot(turn_a, turn_b))[..., 0]
    slopes = [-turn_a / (_dot(turn_a, turn_a) + 1e-12), turn_b / (_dot(turn_b, turn_b) + 1e-12)]
    if given:
        # Turning all three lines together changes nothing, which fixes the axis's gradient.
        torque = np.cross(a, slopes[0]) + np.cross(b, slopes[1])
        slopes.append(np.cross(axis, torque) / (_dot(axis, axis) + 1e-12))
    return radians, lines[:, used].T @ np.stack(slopes, -2), used


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b).sum(-1, keepdims=True)


def _standing() -> np.ndarray:
    offsets = BODY.offsets.copy()
    offsets[[*ELBOWS, *WRISTS]] = 0, -0.25, 0
    return BODY.with_offsets(offsets).standing()


_STANDING = _standing()

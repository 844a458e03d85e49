"""Measures of posture and movement that tell actions apart, wherever and whoever the person is."""

import numpy as np

from kinemix.core.body.legs import sole_heights
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import ANKLES, BODY, HIPS, KNEES, SHOULDERS, WRISTS

RATE = 30.0  # of the joints that are measured
STRIDE = 3  # frames that make one step of the measures
_HEAD = BODY.index["Head"]
_MASSES = (HIPS, 0.38), (SHOULDERS, 0.35), (KNEES, 0.17), (ANKLES, 0.05), (WRISTS, 0.05)  # shares
_LEG = float(-BODY.offsets[[KNEES[0], ANKLES[0]], 1].sum())


def leg_scale(offsets: np.ndarray) -> float:
    """The length of these legs over that of `BODY`'s."""
    return float(np.linalg.norm(offsets[[KNEES[0], ANKLES[0]]], axis=1).sum()) / _LEG


def measure(joints: np.ndarray) -> dict[str, np.ndarray]:
    """One value for every `STRIDE` frames of joints [N, J, 3] at `RATE`, with `BODY`'s legs.

    Lengths are in metres, speeds in metres a second, and inclinations are cosines. Left and right
    are sorted, so that a mirror image measures the same.
    """
    joints = np.pad(joints, [(0, -len(joints) % STRIDE), (0, 0), (0, 0)], "edge")
    hips, feet = joints[:, HIPS].mean(1), joints[:, ANKLES]
    side = unit((joints[:, HIPS[0]] - joints[:, HIPS[1]]) * [1, 0, 1])
    ahead = np.cross(side, [0, 1, 0])
    trunk = unit(joints[:, SHOULDERS].mean(1) - hips)
    thighs, shins = unit(joints[:, HIPS] - joints[:, KNEES]), unit(joints[:, KNEES] - feet)
    soles, velocity = sole_heights(joints, 1.0), _rate(hips)
    legs, arms = feet - hips[:, None], joints[:, WRISTS] - joints[:, SHOULDERS]
    centre = sum(share * joints[:, pair].mean(1) for pair, share in _MASSES)
    single = {
        "hip_height": hips[:, 1],
        "hips_over_feet": hips[:, 1] - soles.min(1),
        "head_height": joints[:, _HEAD, 1],
        "trunk_upright": trunk[:, 1],
        "trunk_forward": (trunk * ahead).sum(1),
        "feet_ahead": (legs.mean(1) * ahead).sum(1),
        "balance": ((centre - feet.mean(1)) * ahead).sum(1),  # far behind the feet needs a seat
        "feet_apart": np.abs(((feet[:, 0] - feet[:, 1]) * side).sum(1)),
        "step_length": np.abs(((feet[:, 0] - feet[:, 1]) * ahead).sum(1)),
        "foot_height_gap": np.ptp(soles, axis=1),
        "speed": _length(velocity[:, ::2]),
        "forward_speed": (velocity * ahead).sum(1),
        "rise": velocity[:, 1],
        "lift": _rate(velocity)[:, 1],
        "turning": _length(_rate(side)),
        "trunk_speed": _length(_rate(trunk)),
        "scissoring": np.abs((_rate(feet[:, 0] - feet[:, 1]) * ahead).sum(1)),
    }
    paired = {
        "sole": soles,
        "knee_height": joints[:, KNEES, 1],
        "thigh_upright": thighs[..., 1],
        "shin_upright": shins[..., 1],
        "knee_straight": (thighs * shins).sum(-1),
        "foot_speed": _length(_rate(feet)),
        "leg_speed": _length(_rate(legs)),
        "hand_height": arms[..., 1],
        "arm_speed": _length(_rate(arms)),
    }
    for name, values in paired.items():
        single |= {f"least_{name}": values.min(1), f"most_{name}": values.max(1)}
    return {name: values.reshape(-1, STRIDE).mean(1) for name, values in single.items()}


def _rate(values: np.ndarray) -> np.ndarray:
    """Per second, by central differences."""
    return np.gradient(values, axis=0) * RATE


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)

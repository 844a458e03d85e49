"""Bending the arms so that the hands reach given places and rotations.

An *arm* is the world rotations [..., 3, 3, 3] of its upper arm, forearm and hand. Arrays hold the
left and the right one, on the axis before those.
"""

import numpy as np

from kinemix.core.body.inverse import FOREARM_TWIST
from kinemix.core.body.quaternions import slerp, to_matrices, to_quaternions
from kinemix.core.body.rotations import cross, from_vector, rotate, swing, unit
from kinemix.core.body.skeleton import ELBOWS, SHOULDERS, WRISTS, Skeleton

ARMS = np.c_[SHOULDERS, ELBOWS, WRISTS]
WRIST_LIMIT = np.radians(90)  # between the hand and the forearm
_OUTWARDS = np.array([[1.0], [-1.0]])  # along each arm's X axis
_STRAIGHT = 0.1  # the sine of a bend that shows an elbow's hinge as well as the upper arm does
_FALLBACK = 3.0  # the weight of the upper arm's hinge, for each unit of sine below that
_FOLDED = 0.25  # of an arm's length, from shoulder to wrist at the least


def arm_joints(shoulders: np.ndarray, arms: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Shoulders, elbows and wrists [..., 2, 3, 3], from `shoulders` [..., 2, 3]."""
    bones = rotate(arms[..., :2, :, :], skeleton.offsets[ARMS[:, 1:]])
    return np.concatenate([shoulders[..., None, :], bones], -2).cumsum(-2)


def reach(arms: np.ndarray, spans: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """The `arms` bent at the elbow and swung to `spans` [..., 2, 3] from shoulder to wrist."""
    first, second = np.linalg.norm(skeleton.offsets[ARMS[:, 1:]], axis=-1).T[..., None]
    upper, lower = (arms[..., bone, :, 0] * _OUTWARDS for bone in (0, 1))
    hinge, bend = -arms[..., 0, :, 1] * _OUTWARDS, cross(upper, lower)
    hinge = bend + hinge * np.maximum(_STRAIGHT - _dot(bend, bend) ** 0.5, 0) * _FALLBACK
    inwards = unit(cross(hinge, upper))
    length = np.clip(_dot(spans, spans) ** 0.5, _FOLDED * (first + second), first + second)
    cosine = np.minimum((length**2 - first**2 - second**2) / (2 * first * second), 1)
    bent = cosine * upper + np.sqrt(1 - cosine**2) * inwards
    elbow, shoulder = swing(
        np.stack([lower, first * upper + second * bent]), np.stack([bent, spans])
    )
    return np.stack([shoulder, *[shoulder @ elbow] * 2], -3) @ arms


def turn_hands(arms: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """The `arms` with these world rotations [..., 2, 3, 3] of the hands, as far as wrists bend."""
    upper, along = arms[..., 0, :, :], arms[..., 1, :, 0]
    excess = np.arccos(np.clip(_dot(hands[..., 0], along), -1, 1)) - WRIST_LIMIT
    if excess.max() > 0:
        hands = from_vector(unit(cross(hands[..., 0], along)) * np.maximum(excess, 0)) @ hands
    untwisted = swing(np.stack([upper[..., 0], hands[..., 0]]), along)
    neutral, thumb = rotate(untwisted, np.stack([upper[..., 2], hands[..., 2]]))
    across = unit(neutral + FOREARM_TWIST * thumb)
    return np.stack([upper, np.stack([along, cross(across, along), across], -1), hands], -3)


def blend(start: np.ndarray, end: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Rotations [..., 3, 3] that lie `share` [...] of the way from `start` to `end`."""
    first, last = to_quaternions(np.stack([start, end]))
    return to_matrices(slerp(first, last, share))


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b).sum(-1, keepdims=True)

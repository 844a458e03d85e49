"""The jointed hand: five digits of three bones, each digit with four angles.

A hand's *own frame* is its wrist joint's at rest: the left fingers point along +X, the palm faces
-Y and the thumb lies towards +Z. The right hand mirrors the left in X, so the same angles make the
same gesture on both. Its 21 *points* are in the hand network's order: the wrist, then each digit
from base to tip, the thumb first.
"""

import numpy as np

from kinemix.core.body.rotations import cross, from_vector, rotate, unit
from kinemix.core.body.skeleton import BODY, WRISTS, Skeleton

DIGITS = ("Thumb", "Index", "Middle", "Ring", "Pinky")
POINT_COUNT, ANGLE_COUNT = 21, 20
KNUCKLES = np.array([5, 9, 13, 17])
TIPS = np.array([4, 8, 12, 16, 20])
MIRRORS = np.array([[1.0, 1, 1], [-1, 1, 1]])  # from the left hand's frame to each side's

# The left hand, in metres at a stature of `HEIGHT`.
_BASES = np.array(
    [
        (0.029, -0.011, 0.025),
        (0.090, 0.0, 0.025),
        (0.091, 0.0, 0.003),
        (0.085, 0.0, -0.016),
        (0.076, -0.002, -0.034),
    ]
)
_LENGTHS = np.array(
    [
        (0.034, 0.031, 0.026),
        (0.038, 0.023, 0.020),
        (0.042, 0.026, 0.021),
        (0.039, 0.024, 0.021),
        (0.030, 0.019, 0.018),
    ]
)
_ALONG = unit(np.array([(0.78, -0.25, 0.57), *[(1.0, 0, 0)] * 4]))
# The way each digit curls: the fingers into the palm, the thumb across it.
_CURL = np.array([(0, -0.55, -0.83), *[(0.0, -1, 0)] * 4])
BONES = np.concatenate([_BASES[:, None], _LENGTHS[..., None] * _ALONG[:, None]], 1)  # [5, 4, 3]
_BEND_AXES = unit(cross(_ALONG, _CURL))
# [5, 4, 3] for each digit's angles: its spread (towards the thumb's side), and three bends.
AXES = np.stack([cross(_BEND_AXES, _ALONG), *[_BEND_AXES] * 3], 1)
# [20] radians, of a hand that hangs loose
RELAXED = np.radians(
    [5, 12, 15, 15, 2, 15, 25, 12, 0, 20, 30, 15, -2, 23, 33, 17, -6, 25, 33, 18.0]
)


def with_fingers(body: Skeleton) -> Skeleton:
    """The 22 joints of `body`, then 15 of the left hand and 15 of the right, in Mixamo's names."""
    names, parents, tips = list(BODY.names), BODY.parents.tolist(), dict(body.tips)
    for wrist, mirror in zip(WRISTS, MIRRORS, strict=True):
        hand = BODY.names[wrist]
        del tips[hand]
        for digit, bones in zip(DIGITS, BONES * mirror, strict=True):
            parents += [wrist, len(names), len(names) + 1]
            names += [f"{hand}{digit}{number}" for number in (1, 2, 3)]
            tips[names[-1]] = tuple(bones[3].tolist())
    fingers = (BONES[:, :3] * MIRRORS[:, None, None]).reshape(-1, 3) * body.scale
    return Skeleton(tuple(names), np.array(parents), np.vstack([body.offsets, fingers]), tips)


FINGERED = with_fingers(BODY)


def bone_rotations(angles: np.ndarray) -> np.ndarray:
    """Rotations [..., 5, 3, 3, 3] of a left hand's bones in its frame, for `angles` [..., 20]."""
    angles = angles.reshape(*angles.shape[:-1], 5, 4).astype(float)
    spread = from_vector(angles[..., :1, None] * AXES[:, :1])
    return spread @ from_vector(angles[..., 1:, None].cumsum(-2) * AXES[:, 1:])


def own_points(angles: np.ndarray) -> np.ndarray:
    """Points [..., 21, 3] of a left hand in its own frame, at a stature of `HEIGHT`."""
    points = np.zeros((*angles.shape[:-1], POINT_COUNT, 3))
    digits = np.empty((*angles.shape[:-1], 5, 4, 3))
    digits[..., 0, :], digits[..., 1:, :] = _BASES, rotate(bone_rotations(angles), BONES[:, 1:])
    points[..., 1:, :] = digits.cumsum(-2).reshape(points[..., 1:, :].shape)
    return points


def hand_points(
    joints: np.ndarray, rotations: np.ndarray, fingers: np.ndarray, scale: float
) -> np.ndarray:
    """Both hands' points [..., 2, 21, 3], on a body `scale` times `HEIGHT` tall.

    `joints` [..., J, 3] and world `rotations` [..., J, 3, 3] are the body's; `fingers` [..., 2, 20]
    are the angles.
    """
    own = own_points(fingers) * (scale * MIRRORS[:, None])
    return joints[..., WRISTS, None, :] + own @ rotations[..., WRISTS, :, :].swapaxes(-1, -2)


def fingered_rotations(rotations: np.ndarray, fingers: np.ndarray) -> np.ndarray:
    """World rotations [..., 52, 3, 3] from the body's 22 and `fingers` [..., 2, 20]."""
    lead, flips = fingers.shape[:-2], MIRRORS[:, None, :, None] * MIRRORS[:, None, None, :]
    own = bone_rotations(fingers).reshape(*lead, 2, 15, 3, 3) * flips
    world = (rotations[..., WRISTS, None, :, :] @ own).reshape(*lead, 30, 3, 3)
    return np.concatenate([rotations, world], -3, dtype=rotations.dtype)

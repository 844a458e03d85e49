"""Bending a character's limbs so that what touches in a motion still touches.

`joints` [N, 52, 3] are the character's, in its units, with its bones pointing as ours do.
`rotations` [N, J, 3, 3] are the world rotations of our skeleton, and are changed in place. `scale`
is the character's units per metre.
"""

import numpy as np

from kinemix.core.body.hand import FINGERED
from kinemix.core.body.legs import sole_heights
from kinemix.core.body.limbs import middle_joint
from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.rigs.humanoid import Humanoid
from kinemix.core.body.rotations import rotate, swing, unit
from kinemix.core.body.skeleton import (
    ANKLES,
    ELBOWS,
    HIPS,
    KNEES,
    SHOULDERS,
    TOES,
    WRISTS,
)

# Each of these pairs holds fully at its first value, and not at all at its second.
_PLANTED = (0.5, 0.1)  # a foot's contact
_NEAR_FLOOR = (0.03, 0.2)  # metres, of a sole or a wrist
_HOVERING = (0.04, 0.1)  # metres, of a planted sole; any higher, it is on a step
_TOUCHING = (0.07, 0.2)  # metres between the hands' middle lines
_HAND_POINTS = np.array([0.03, 0.09, 0.15])  # metres from the wrist, at the usual stature
_WRIST_HEIGHT = 0.04  # metres, of a hand that lies on the floor
_FLAT_LEG = 0.1  # squared sine of a leg's slope, below which the hips' height stops mattering
_ROUNDS = 6  # of moving joined hands into the reach of both arms
_KNUCKLES = np.array([FINGERED.index[side + "HandIndex1"] for side in ("Left", "Right")])
_UP, _SIDES = np.array([0, 1.0, 0]), np.array([[1.0], [-1]])


def plant_feet(
    motion: Motion,
    humanoid: Humanoid,
    scale: float,
    joints: np.ndarray,
    rotations: np.ndarray,
    lock: FootLock,
) -> np.ndarray:
    """Put the feet where the person's are, to scale. Return how far [N] the hips must rise."""
    ours, skeleton = motion.joints(), motion.skeleton
    heights = sole_heights(ours, skeleton.scale)
    planted = _fade(motion.contacts if motion.contacts is not None else 0 * heights, _PLANTED)
    hold = np.maximum(planted, _fade(heights, _NEAR_FLOOR))
    heights = np.maximum(heights * (1 - planted * _fade(heights, _HOVERING)), 0)

    # The stance widens with the hips.
    rest = humanoid.rest[humanoid.match]
    wider = (np.ptp(rest[HIPS, 0]) - scale * np.ptp(skeleton.offsets[HIPS, 0])) / 2
    wanted = scale * ours[:, ANKLES] + wider * _SIDES * rotations[:, :1, :, 0]
    balls = wanted + joints[:, TOES] - joints[:, ANKLES]
    feet = ours[:, np.stack([ANKLES, TOES], 1)], np.stack([wanted, balls], 2) / scale
    wanted += scale * lock.corrections(motion.time, *feet, planted)
    wanted[..., 1] = scale * heights - _lowest(humanoid, rotations)
    wanted = joints[:, ANKLES] + hold[..., None] * (wanted - joints[:, ANKLES])

    # The hips rise or sink to keep the knees' bend, and sink as far as a leg needs to reach.
    legs = joints[:, HIPS] - wanted
    span, slope = _length(joints[:, HIPS] - joints[:, ANKLES]), unit(legs)[..., 1]
    needs = (span - _length(legs)) * slope / np.maximum(slope**2, _FLAT_LEG)
    rise = (hold * needs).sum(1) / np.maximum(hold.sum(1), 1)
    wanted[..., 1] += (1 - hold) * rise[:, None]
    reach = _length(rest[KNEES] - rest[HIPS]) + _length(rest[ANKLES] - rest[KNEES])
    legs = joints[:, HIPS] + rise[:, None, None] * _UP - wanted
    excess = np.maximum(_length(legs) - reach, 0) * slope / np.maximum(slope**2, _FLAT_LEG)
    rise -= np.maximum(hold * excess, 0).max(1)
    lifted = joints + rise[:, None, None] * _UP
    _reach(rotations, lifted, HIPS, wanted, rotations[:, HIPS][..., 2])
    return rise


def join_hands(
    motion: Motion, humanoid: Humanoid, scale: float, joints: np.ndarray, rotations: np.ndarray
) -> None:
    """Keep hands that are together so, and a hand that is on the floor there."""
    ours, size = motion.joints()[:, WRISTS], motion.skeleton.scale
    fingers = rotations[:, WRISTS][..., 0] * _SIDES * size
    lines = ours[:, :, None] + fingers[:, :, None] * _HAND_POINTS[:, None]
    gap = _length(lines[:, 0, :, None] - lines[:, 1, None]).min((1, 2))
    touching = _fade(gap / size, _TOUCHING)[:, None, None]
    leaning = _fade(ours[..., 1] - _WRIST_HEIGHT * size, _NEAR_FLOOR)
    if not (touching.any() or leaning.any()):
        return
    # The wrists lie as the person's do, to the scale of the hands, where both arms can reach.
    rest = humanoid.rest[humanoid.match]
    palm = _length(rest[_KNUCKLES] - rest[WRISTS]).mean()
    ratio = palm / (size * _length(FINGERED.offsets[_KNUCKLES[0]])) if palm else scale
    apart = ratio * (ours - ours.mean(1, keepdims=True))
    shoulders, wrists = joints[:, SHOULDERS], joints[:, WRISTS]
    arm = _length(rest[ELBOWS] - rest[SHOULDERS]) + _length(rest[WRISTS] - rest[ELBOWS])
    middle = wrists.mean(1, keepdims=True)
    for _ in range(_ROUNDS):
        arms = middle + apart - shoulders
        beyond = np.maximum(_length(arms) - arm, 0)[..., None]
        middle = middle - (beyond * unit(arms)).sum(1, keepdims=True)
    wanted = wrists + touching * (middle + apart - wrists)
    wanted[..., 1] += leaning * (ratio * ours[..., 1] - wanted[..., 1])
    _reach(rotations, joints, SHOULDERS, wanted, -rotations[:, SHOULDERS][..., 2])


def _reach(
    rotations: np.ndarray,
    joints: np.ndarray,
    tops: np.ndarray,
    wanted: np.ndarray,
    pole: np.ndarray,
) -> None:
    """Turn the two bones below each of `tops` to end at `wanted` [N, 2, 3].

    A limb bends on as it is bent; a straight one pushes its middle joint towards `pole` [N, 2, 3].
    """
    upper, lower = (joints[:, tops + 1 + k] - joints[:, tops + k] for k in (0, 1))
    first, second = _length(upper)[..., None], _length(lower)[..., None]
    line, goal = unit(upper + lower), wanted - joints[:, tops]
    span = np.clip(_length(goal)[..., None], np.abs(first - second) + 1e-9, first + second)
    outward = upper + 1e-3 * first * pole
    outward = rotate(swing(line, goal), unit(outward - line * (outward * line).sum(-1)[..., None]))
    along, aside = middle_joint(first, second, span)
    middle = along * unit(goal) + aside * outward
    rotations[:, tops] = swing(upper, middle) @ rotations[:, tops]
    rotations[:, tops + 1] = swing(lower, span * unit(goal) - middle) @ rotations[:, tops + 1]


def _lowest(humanoid: Humanoid, rotations: np.ndarray) -> np.ndarray:
    """[N, 2] the height of each foot's lowest point over its ankle."""
    rest, has_toes = humanoid.rest[humanoid.match], humanoid.match[TOES] != humanoid.match[ANKLES]
    foot, toes = (
        (rotations[:, joints] @ humanoid.pose[joints].swapaxes(1, 2))[..., 1, :]
        for joints in (ANKLES, np.where(has_toes, TOES, ANKLES))
    )
    heel, tip = (
        np.einsum("nsa,spa->nsp", up, humanoid.feet[:, part]).min(-1)
        for part, up in enumerate((foot, toes))
    )
    return np.minimum(heel, tip + (foot * (rest[TOES] - rest[ANKLES])).sum(-1))


def _fade(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    """1 at the first of `ends` and 0 at the second, with a smooth step between."""
    t = np.clip((values - ends[1]) / (ends[0] - ends[1]), 0, 1)
    return t * t * (3 - 2 * t)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(-1))

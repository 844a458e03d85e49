"""Moving our skeleton's motion onto a character's rig."""

import numpy as np

from kinemix.core.body.hand import FINGERED
from kinemix.core.body.motion import Motion
from kinemix.core.body.quaternions import slerp, to_matrices, to_quaternions
from kinemix.core.body.rigs.axes import leg_length
from kinemix.core.body.rigs.contacts import join_hands, plant_feet
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.rigs.humanoid import Humanoid
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import ANKLE_HEIGHT, ANKLES, BODY, ELBOWS, HIPS, WRISTS, Skeleton

# [30] the wrist that carries each finger joint
_FINGER_WRISTS = np.repeat(WRISTS, (len(FINGERED) - len(BODY)) // 2)


def stride_scale(humanoid: Humanoid, skeleton: Skeleton) -> float:
    """The rig's units for each metre that the person travels."""
    return humanoid.leg / leg_length(skeleton.standing())


def onto_rig(
    motion: Motion, humanoid: Humanoid, lock: FootLock, eyes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The driven joints' positions [N, D, 3], and their world rotations [N, D, 3, 3] from rest.

    `eyes` [N, 2, 3, 3] turn within the head.
    """
    scale = stride_scale(humanoid, motion.skeleton)
    ours, rotations = motion.joints(), motion.rotations.astype(float)
    root = scale * ours[:, HIPS].mean(1)
    root[:, 1] += humanoid.rest[humanoid.match[ANKLES], 1].mean()
    root[:, 1] -= scale * ANKLE_HEIGHT * motion.skeleton.scale
    turns = rig_turns(rotations, humanoid)
    joints = humanoid.joints(0 * root, turns)[:, humanoid.match]
    joints += (root - joints[:, HIPS].mean(1))[:, None]
    joints[..., 1] += plant_feet(motion, humanoid, scale, joints, rotations, lock)[:, None]
    join_hands(motion, humanoid, scale, joints, rotations)
    turns = rig_turns(rotations, humanoid)
    if eyes is not None:
        for joint, side in humanoid.eyes:
            turns[:, joint] @= eyes[:, side]
    return humanoid.joints(joints[:, 0], turns), turns


def rig_turns(rotations: np.ndarray, humanoid: Humanoid) -> np.ndarray:
    """World rotations [N, D, 3, 3] from rest that point the rig's bones as ours [N, J, 3, 3]."""
    ours = rotations @ humanoid.pose[: rotations.shape[1]].swapaxes(1, 2)
    if ours.shape[1] == len(BODY):  # fingers stay as the character holds them
        ours = np.concatenate([ours, ours[:, _FINGER_WRISTS]], 1)
    fractions, wholes = np.modf(humanoid.sources)
    sources, between = wholes.astype(int), fractions > 0
    turns = ours[:, sources]
    if between.any():
        start, end = (to_quaternions(ours[:, sources[between] + step]) for step in (0, 1))
        turns[:, between] = to_matrices(slerp(start, end, fractions[between]))
    for joint, side, share in humanoid.twists:
        axis = humanoid.pose[ELBOWS[side], :, 0]
        wrist = to_quaternions(ours[:, ELBOWS[side]].swapaxes(1, 2) @ ours[:, WRISTS[side]])
        twist = 2 * np.arctan2(wrist[:, :3] @ axis, wrist[:, 3])
        turns[:, joint] @= from_vector(np.outer(share * twist, axis))
    return turns

"""A rig's rest pose, as a pose of our skeleton. It converts rotations in both directions."""

import numpy as np

from kinemix.core.body.rotations import cross, from_vector, swing, unit
from kinemix.core.body.skeleton import ANKLES, BODY, ELBOWS, HIPS, KNEES, SHOULDERS, TOES, Skeleton

_LIMB_BONES = np.concatenate([SHOULDERS, ELBOWS, HIPS, KNEES])


def rest_pose(starts: np.ndarray, ends: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """World rotations [J, 3, 3] that give our skeleton the pose of a rig that stands facing +Z.

    `starts` and `ends` [J, 3] are those of the rig's bones. Limbs and fingers point as the rig's
    do. The trunk, the head and the collarbones count as neutral, and the soles as flat.
    """
    pose = np.tile(np.eye(3), (len(skeleton), 1, 1))
    ours, bones = skeleton.standing(), _bones(skeleton)
    for joint in range(1, len(skeleton)):
        pose[joint] = above = pose[skeleton.parents[joint]]
        bone = ends[joint] - starts[joint]
        if joint in ANKLES:
            heading = np.arctan2(bone[0], bone[2]) if bone[2] > 0 else 0.0
            pose[joint] = from_vector(np.array([0, heading, 0]))
        elif (palm := _palm(starts, joint, skeleton)) is not None:
            pose[joint] = _frame(*(palm @ starts)) @ _frame(*(palm @ ours)).T
        elif (joint in _LIMB_BONES or joint >= len(BODY)) and bone.any():
            pose[joint] = swing(above @ bones[joint], bone) @ above
    return pose


def foot_pose(up: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """The world rotation [3, 3] of a foot with that sole normal, pointing roughly `ahead`."""
    return _frame(up, ahead) @ _frame(np.array([0, 1.0, 0]), BODY.offsets[TOES[0]]).T


def has_palm(starts: np.ndarray, wrist: int, skeleton: Skeleton) -> bool:
    """Whether the rig has the knuckles that show how its hand is turned."""
    return _palm(starts, wrist, skeleton) is not None


def _palm(starts: np.ndarray, wrist: int, skeleton: Skeleton) -> np.ndarray | None:
    """Weights [2, J] on joints that give the directions along the palm and across it."""
    knuckles = [
        joint
        for joint in range(len(BODY), len(skeleton))
        if skeleton.parents[joint] == wrist < len(BODY)
        and "Thumb" not in skeleton.names[joint]
        and (starts[joint] != starts[wrist]).any()
    ]
    if len(knuckles) < 2:
        return None
    weights = np.zeros((2, len(skeleton)))
    weights[0, knuckles], weights[0, wrist] = 1 / len(knuckles), -1
    weights[1, [knuckles[0], knuckles[-1]]] = 1, -1
    return weights


def _bones(skeleton: Skeleton) -> np.ndarray:
    """[J, 3] from each joint to its first child or its tip."""
    bones = np.array([skeleton.tips.get(name, (0, 0, 0)) for name in skeleton.names], float)
    for joint in range(len(skeleton) - 1, 0, -1):
        bones[skeleton.parents[joint]] = skeleton.offsets[joint]
    return bones


def _frame(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    third = unit(cross(first, second))
    return np.stack([unit(first), cross(third, unit(first)), third], -1)

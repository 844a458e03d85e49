"""Moving another rig's motion onto our skeleton."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.axes import body_axes, leg_length, levelling, stands, straightness
from kinemix.core.body.rigs.matching import bone_ends, match_joints
from kinemix.core.body.rigs.rest_pose import has_palm, rest_pose
from kinemix.core.body.rigs.rig import AnimatedRig
from kinemix.core.body.rigs.soles import FLOOR, foot_alignment
from kinemix.core.body.rotations import rotate, swing, unit
from kinemix.core.body.skeleton import (
    ANKLE_HEIGHT,
    ANKLES,
    BODY,
    HIPS,
    KNEES,
    SHOULDERS,
    TOES,
    WRISTS,
    Skeleton,
    pair,
)

_UNBENT = 0.003  # the mean cubed sine of a limb's bend below which it keeps the roll that it has
_TRUNK = [BODY.index[name] for name in ("Hips", "Spine", "Spine1", "Spine2")]
_LOOSE = [BODY.index["Neck"], BODY.index["Head"], *pair("Shoulder"), *TOES]


def from_rig(
    rig: AnimatedRig, joint_map: Mapping[str, str] | None = None, skeleton: Skeleton = BODY
) -> Motion:
    """The rig's motion on `skeleton`, with Y up and its lowest steps on the floor."""
    match = match_joints(rig, joint_map or {}, skeleton)
    level = levelling(rig.rest[match], rig.positions[:, match])
    rest, rotations = rig.rest, rig.rotations[:, match]
    if not (standing := stands(rest[match])):
        frame = np.argmax(straightness(rig.positions[:, match]))
        rest, rotations = rig.positions[frame], rotations @ rotations[frame].swapaxes(1, 2)
    axes = body_axes(rest[match])
    rest, positions = rest @ axes, rig.positions[:, match] @ level.T
    pose = rest_pose(rest[match], rest[bone_ends(rig, match, skeleton)], skeleton)
    rotations = level @ rotations @ (axes @ pose)

    _square_hinges(rotations)
    for side in range(2):
        shin = pose[ANKLES[side]].T @ pose[KNEES[side], :, 1] if standing else None
        sole = foot_alignment(positions, rotations, side, rig.frame_time, shin)
        rotations[:, [ANKLES[side], TOES[side]]] @= sole
    wrists = [wrist for wrist in WRISTS if not has_palm(rest[match], wrist, skeleton)]
    _centre(rotations, _LOOSE + wrists, skeleton)
    # Rigs place their spines differently, but agree on the line from hips to shoulders.
    lean = swing(_trunk(skeleton.joints(np.zeros(3), rotations)), _trunk(positions))
    rotations[:, _TRUNK] = lean[:, None] @ rotations[:, _TRUNK]
    joints = skeleton.joints(np.zeros(3), rotations)
    # The feet lead, so that different leg proportions do not make them slide.
    root = positions[:, ANKLES].mean(1) * leg_length(joints[0]) / leg_length(rest[match])
    root -= joints[:, ANKLES].mean(1)
    lowest = (joints[:, ANKLES, 1] + root[:, None, 1]).min(1)
    root[:, 1] += ANKLE_HEIGHT * skeleton.scale - np.percentile(lowest, FLOOR)
    return Motion(np.arange(len(root)) * rig.frame_time, root, rotations, skeleton)


def _trunk(joints: np.ndarray) -> np.ndarray:
    return joints[:, SHOULDERS].mean(1) - joints[:, HIPS].mean(1)


def _square_hinges(rotations: np.ndarray) -> None:
    """Roll each limb about its length so that elbows bend forwards and knees backwards."""
    for upper in [*SHOULDERS, *HIPS]:
        along = unit(BODY.offsets[upper + 1])
        lower = rotate(rotations[:, upper].swapaxes(1, 2), rotations[:, upper + 1] @ along)
        usual = np.array([0, 0, 1.0 if upper in SHOULDERS else -1.0])
        bend = lower - np.outer(lower @ along, along)
        bend = (bend * np.linalg.norm(bend, axis=1, keepdims=True) ** 2).mean(0)
        roll = swing(usual, bend + _UNBENT * usual)
        rotations[:, upper : upper + 2] @= roll


def _centre(rotations: np.ndarray, joints: list[int], skeleton: Skeleton) -> None:
    """Zero the mean angle of `joints`, whose neutral pose is a matter of each rig's calibration."""
    local = skeleton.to_local(rotations)
    for joint in [*joints, *range(len(BODY), len(skeleton))]:
        centre = np.eye(3)
        if joint in WRISTS:  # keeps its twist
            centre = swing(local[:, joint, :, 0].mean(0), np.array([1.0, 0, 0]))
        elif joint in joints:
            centre = Rotation.from_matrix(local[:, joint]).mean().as_matrix().T
        rotations[:, joint] = rotations[:, skeleton.parents[joint]] @ centre @ local[:, joint]

"""Moving another rig's motion onto the kinemix skeleton."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from kinemix.core.body.motion import Motion
from kinemix.core.body.rotations import rotate, swing, unit
from kinemix.core.body.skeleton import (
    ANKLE_HEIGHT,
    ANKLES,
    BODY,
    ELBOWS,
    HIPS,
    KNEES,
    SHOULDERS,
    TOES,
    WRISTS,
    pair,
)
from kinemix.core.formats.bvh_reader import Rig
from kinemix.training.mocap.rig_axes import leg_length, standardise
from kinemix.training.mocap.rig_names import match_joints

_SPINE = [BODY.index[name] for name in ("Spine", "Spine1", "Spine2")]


def _square_hinges(rotations: np.ndarray) -> None:
    """Roll each limb about its length so that elbows bend forwards and knees backwards."""
    for upper in [*SHOULDERS, *HIPS]:
        along = unit(BODY.offsets[upper + 1])
        lower = rotate(rotations[:, upper].swapaxes(1, 2), rotations[:, upper + 1] @ along)
        usual = np.array([0, 0, 1.0 if upper in SHOULDERS else -1.0])
        bend = lower - np.outer(lower @ along, along)
        bend = (bend * np.linalg.norm(bend, axis=1, keepdims=True) ** 2).mean(0)
        roll = swing(usual, bend + 0.003 * usual)  # a limb that never bends keeps its roll
        rotations[:, upper : upper + 2] @= roll


def _centre_loose_joints(rotations: np.ndarray) -> None:
    """Zero the mean angle of joints whose neutral pose is a matter of each rig's calibration."""
    local = BODY.to_local(rotations)
    loose = [BODY.index["Neck"], BODY.index["Head"], *pair("Shoulder"), *WRISTS, *TOES]
    for joint in loose:
        if joint in WRISTS:  # keeps its twist
            centre = swing(local[:, joint, :, 0].mean(0), np.array([1.0, 0, 0]))
        else:
            centre = Rotation.from_matrix(local[:, joint]).mean().as_matrix().T
        rotations[:, joint] = rotations[:, BODY.parents[joint]] @ centre @ local[:, joint]


def retarget(rig: Rig, joint_map: Mapping[str, str] | None = None) -> Motion:
    """The rig's motion on the 1.70 m skeleton, with its lowest steps on the floor."""
    match = match_joints(rig, joint_map or {})
    rest, positions, rotations = standardise(
        rig.rest[match], rig.positions[:, match], rig.rotations[:, match]
    )
    # Limbs point where the rig's do, whatever its rest pose.
    for joint in [*SHOULDERS, *ELBOWS, *HIPS, *KNEES]:
        alignment = swing(BODY.offsets[joint + 1], rest[joint + 1] - rest[joint])
        rotations[:, joint] @= alignment
        if joint in ELBOWS or joint in KNEES:
            rotations[:, joint + 1] @= alignment
            if joint in KNEES:
                rotations[:, joint + 2] @= alignment
    _square_hinges(rotations)
    _centre_loose_joints(rotations)
    # Rigs place their spines differently, but agree on the line from hips to shoulders.
    trunk = positions[:, SHOULDERS].mean(1) - positions[:, HIPS].mean(1)
    joints = BODY.joints(np.zeros(3), rotations)
    lean = swing(joints[:, SHOULDERS].mean(1) - joints[:, HIPS].mean(1), trunk)
    rotations[:, [0, *_SPINE]] = lean[:, None] @ rotations[:, [0, *_SPINE]]
    joints = BODY.joints(np.zeros(3), rotations)
    # The feet lead, so that different leg proportions do not make them slide.
    root = positions[:, ANKLES].mean(1) * leg_length(joints[0]) / leg_length(rest)
    root -= joints[:, ANKLES].mean(1)
    lowest = (joints[:, ANKLES, 1] + root[:, None, 1]).min(1)
    root[:, 1] += ANKLE_HEIGHT - np.percentile(lowest, 10)
    return Motion(np.arange(len(root)) * rig.frame_time, root, rotations, BODY)

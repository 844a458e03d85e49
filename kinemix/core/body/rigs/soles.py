"""Where the sole is on a rig's foot.

A rest pose does not say: its feet may be flat, pointed, tilted with spread legs or laid along an
axis. The motion does, since a foot that is low and still under an upright leg is flat.
"""

import numpy as np

from kinemix.core.body.rigs.axes import leg_length
from kinemix.core.body.rigs.rest_pose import foot_pose
from kinemix.core.body.rotations import rotate, swing, unit
from kinemix.core.body.skeleton import ANKLES, BODY, HIPS, KNEES, TOES

# Standard deviations in a stance.
_TURNING = 0.8  # radians a second, of the foot
_RAISED = 0.02  # leg lengths, of the ankle above its lowest
_LEANING = 0.25  # radians, of the shin and the thigh
_SLOPES = (-0.1, 0.75)  # sines of the slope from ankle to toes, in the flat feet of any rig
# Seconds of stance that a guess is worth: one from a flat-looking rest pose, and one from bones.
_REST_WORTH, _BONES_WORTH = 0.01, 0.0001
FLOOR = 10  # the percentile of an ankle's heights at which it stands on the floor


def foot_alignment(
    positions: np.ndarray,
    rotations: np.ndarray,
    side: int,
    frame_time: float,
    rest_shin: np.ndarray | None,
) -> np.ndarray:
    """What to multiply a foot's world rotations by, so that the identity is flat and towards +Z.

    `positions` [N, J, 3] have Y up. Of `rotations` [N, J, 3, 3], the shin's are already ours.
    `rest_shin` [3] points up the shin in the foot's frame, if the rig's rest pose stands.
    """
    hip, knee, ankle, toe = (positions[:, joints[side]] for joints in (HIPS, KNEES, ANKLES, TOES))
    into_foot = rotations[:, ANKLES[side]].swapaxes(1, 2)
    shin = (into_foot @ rotations[:, KNEES[side]]).mean(0)
    in_line = foot_pose(shin[:, 1], shin[:, 2])
    usual = in_line @ BODY.offsets[TOES[side]]
    ahead = unit(rotate(into_foot, toe - ankle).mean(0) if (toe != ankle).any() else usual)
    if rest_shin is not None and _SLOPES[0] < -ahead[1] < _SLOPES[1]:
        guess = _REST_WORTH * unit(rest_shin * [1, 1, 0])
    else:
        guess = _BONES_WORTH * swing(usual, ahead) @ in_line[:, 1]

    ups = into_foot[:, :, 1]
    slope = -ups @ ahead
    leaning = np.arccos(np.clip([unit(knee - ankle)[:, 1], unit(hip - knee)[:, 1]], -1, 1)).max(0)
    possible = (leaning < 4 * _LEANING) & (_SLOPES[0] < slope) & (slope < _SLOPES[1])
    if len(ups) < 2 or not possible.any():
        return foot_pose(guess, ahead)
    floor = np.minimum(positions[:, ANKLES, 1].min(1), np.percentile(ankle[possible, 1], FLOOR))
    raised = (ankle[:, 1] - floor) / leg_length(positions[0])
    turning = np.linalg.norm(np.gradient(ups, frame_time, axis=0), axis=-1)
    distance = (raised / _RAISED) ** 2 + (turning / _TURNING) ** 2 + (leaning / _LEANING) ** 2
    seconds = possible * np.exp(-distance / 2) * frame_time
    return foot_pose(seconds @ ups + guess, ahead)

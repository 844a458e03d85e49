"""The pose state: the vector that every model predicts.

It is made of points and directions, in which a Gaussian makes sense and nothing wraps. All are in
the ray frame of the *anchor*, the point between the shoulders, for a body scaled to 1.70 m.

| Slice | Content |
| --- | --- |
| `POINTS` | a point per joint. Neck, head and arms are measured from the anchor and the rest from the hip centre, so that unseen hips do not blur seen arms. The slot of `Hips` holds the vector from hip centre to anchor. |
| `AXES` | unit axes that positions leave open: of the head, hands, elbows, knees and feet |
| `UP` | the world's vertical |
| `CONTACTS` | how firmly each foot is planted, 0 to 1 |
| `ANCHOR` | where the anchor is. A model gives it relative to the cue's window; `placed` makes that (x/z, y/z, log z). |
"""  # noqa: E501

from dataclasses import replace

import numpy as np

from kinemix.core.body.skeleton import BODY, HEIGHT, HIPS, SHOULDERS, Skeleton
from kinemix.core.camera import ray_frame
from kinemix.models.mixture import Mixture

# (joint, column of its world rotation)
AXIS_SOURCES = [("Head", 1), ("Head", 2)] + [
    (side + name, column)
    for side in ("Left", "Right")
    for name, column in (("Arm", 1), ("Hand", 0), ("Hand", 2), ("UpLeg", 0), ("Foot", 0))
]
POINTS = slice(0, 3 * len(BODY.names))
AXES = slice(POINTS.stop, POINTS.stop + 3 * len(AXIS_SOURCES))
UP = slice(AXES.stop, AXES.stop + 3)
CONTACTS = slice(UP.stop, UP.stop + 2)
ANCHOR = slice(CONTACTS.stop, CONTACTS.stop + 3)
SIZE = ANCHOR.stop
POSE = slice(0, AXES.stop)  # the part that a pose space may reduce
# The entries are strongly correlated; this many of them count as one piece of evidence.
TEMPERATURE = 6.0
WILDEST = 20.0  # no entry of a real pose comes near this

_UPPER = (np.arange(len(BODY.names)) >= BODY.index["Neck"]) & (np.arange(len(BODY.names)) < HIPS[0])


def _joint_map() -> np.ndarray:
    """[J, J]: joints about the hip centre, as a linear map of the points."""
    table = np.eye(len(BODY.names))
    table[_UPPER, 0] = 1
    table[0] = 0
    table[0, BODY.index["Spine"]] = 0.4  # Hips lies on the way from the hip centre to Spine
    return table


JOINT_MAP = _joint_map().astype(np.float32)


def points(joints: np.ndarray) -> np.ndarray:
    """The `POINTS` [N, J, 3] of `joints` [N, J, 3], along the same axes."""
    anchor, centre = joints[:, SHOULDERS].mean(1), joints[:, HIPS].mean(1)
    relative = joints - np.where(_UPPER[:, None], anchor[:, None], centre[:, None])
    relative[:, 0] = anchor - centre
    return relative


def encode(
    joints: np.ndarray,
    rotations: np.ndarray,
    up: np.ndarray,
    contacts: np.ndarray,
    window: np.ndarray,
) -> np.ndarray:
    """The states [N, SIZE] of 1.70 m bodies, as a model should predict them.

    `joints` [N, J, 3], `rotations` [N, J, 3, 3] and `up` [N, 3] are in the camera frame;
    `contacts` is [N, 2]; `window` [N, 3] is the cue's (x, y, side) in normalised coordinates.
    """
    anchor = joints[:, SHOULDERS].mean(1)
    axes = np.stack([rotations[:, BODY.index[name], :, column] for name, column in AXIS_SOURCES], 1)
    position = anchor[:, :2] / anchor[:, 2:]
    vectors = np.concatenate([points(joints), axes, up[:, None]], 1) @ ray_frame(position)
    side = window[:, 2:]
    parts = [vectors.reshape(len(joints), -1), contacts, (position - window[:, :2]) / side]
    return np.concatenate([*parts, np.log(anchor[:, 2:] * side)], 1).astype(np.float32)


def placed(mixture: Mixture, window: np.ndarray) -> Mixture:
    """The `mixture` with absolute anchors, given normalised windows [..., 3].

    The anchor is last in every pose space, so this serves reduced states too.
    """
    means, variances = mixture.means.copy(), mixture.variances.copy()
    side = window[..., None, 2:]
    means[..., -3:-1] = means[..., -3:-1] * side + window[..., None, :2]
    means[..., -1:] -= np.log(side)
    variances[..., -3:-1] *= side**2
    return replace(mixture, means=means, variances=variances)


def vectors(states: np.ndarray, part: slice) -> np.ndarray:
    """A slice of `states` [..., SIZE] as 3-vectors [..., n, 3]."""
    return states[..., part].reshape(*states.shape[:-1], (part.stop - part.start) // 3, 3)


def centred_joints(states: np.ndarray) -> np.ndarray:
    """Joints [..., J, 3] about the hip centre, in the anchor's ray frame."""
    return JOINT_MAP @ vectors(states, POINTS)


def joint_variances(variances: np.ndarray) -> np.ndarray:
    """The variances [..., J, 3] of `centred_joints`."""
    return JOINT_MAP**2 @ vectors(variances, POINTS)


def view(states: np.ndarray) -> np.ndarray:
    """Rotations [..., 3, 3] from the ray frames of placed states to the camera frame."""
    return ray_frame(states[..., ANCHOR][..., :2])


def anchor_position(states: np.ndarray) -> np.ndarray:
    """The anchors [..., 3] of placed states in the camera frame."""
    position = states[..., ANCHOR].copy()
    depth = np.exp(position[..., 2:])
    position[..., 2] = 1
    return position * depth


def camera_joints(states: np.ndarray) -> np.ndarray:
    """Joints [..., J, 3] of placed states in the camera frame."""
    joints = centred_joints(states) - states[..., None, :3]
    return joints @ view(states).swapaxes(-1, -2) + anchor_position(states)[..., None, :]


def scales() -> np.ndarray:
    """[SIZE]: the change of each entry that matters about as much as a metre of joint position."""
    scale = np.ones(SIZE, np.float32)
    scale[AXES], scale[UP], scale[CONTACTS] = 6, 2, 8
    return scale


def fit_skeleton(states: np.ndarray) -> Skeleton:
    """One symmetric skeleton, 1.70 m tall, with the proportions seen in states [N, SIZE]."""
    joints = centred_joints(states)
    lengths = np.median(np.linalg.norm(joints - joints[:, BODY.parents], axis=-1), axis=0)
    ratio = lengths[1:] / np.linalg.norm(BODY.offsets[1:], axis=-1)
    ratio = np.clip(np.concatenate([[1], ratio]), 0.75, 1.3)
    offsets = BODY.offsets * ((ratio + ratio[BODY.mirror]) / 2)[:, None]
    width = np.median(np.linalg.norm(joints[:, HIPS[0]] - joints[:, HIPS[1]], axis=-1))
    offsets[HIPS] = BODY.offsets[HIPS]
    offsets[HIPS, 0] = np.clip(width / 2, 0.06, 0.12) * np.array([1, -1])
    return BODY.with_offsets(offsets).with_stature(HEIGHT)

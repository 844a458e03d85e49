"""The humanoid skeleton.

At rest it is a T-pose in metres: Y up, facing +Z, its left towards +X. A joint's *world rotation*
turns its rest pose into the frame at hand, so all identities is the T-pose.
"""

import numpy as np

HEIGHT = 1.70

_TRUNK = [
    ("Hips", "", (0.0, 0.0, 0.0)),
    ("Spine", "Hips", (0.0, 0.09, -0.01)),
    ("Spine1", "Spine", (0.0, 0.12, 0.0)),
    ("Spine2", "Spine1", (0.0, 0.12, 0.0)),
    ("Neck", "Spine2", (0.0, 0.165, 0.0)),
    ("Head", "Neck", (0.0, 0.10, 0.02)),
]
_ARM = [
    ("Shoulder", "Spine2", (0.03, 0.11, 0.0)),
    ("Arm", "Shoulder", (0.145, 0.0, 0.0)),
    ("ForeArm", "Arm", (0.285, 0.0, 0.0)),
    ("Hand", "ForeArm", (0.245, 0.0, 0.0)),
]
_LEG = [
    ("UpLeg", "Hips", (0.09, -0.06, 0.0)),
    ("Leg", "UpLeg", (0.0, -0.41, 0.0)),
    ("Foot", "Leg", (0.0, -0.405, 0.0)),
    ("ToeBase", "Foot", (0.0, -0.05, 0.135)),
]
_JOINTS = _TRUNK + [
    (side + name, parent if parent in ("Hips", "Spine2") else side + parent, (sign * x, y, z))
    for limb in (_ARM, _LEG)
    for side, sign in (("Left", 1), ("Right", -1))
    for name, parent, (x, y, z) in limb
]

NAMES = tuple(name for name, _, _ in _JOINTS)
INDEX = {name: index for index, name in enumerate(NAMES)}
PARENTS = np.array([INDEX.get(parent, -1) for _, parent, _ in _JOINTS])  # parents come first
OFFSETS = np.array([offset for _, _, offset in _JOINTS]) + 0.0  # from the parent, at rest
MIRROR = np.array(
    [
        INDEX[n.replace("Left", "Right") if "Left" in n else n.replace("Right", "Left")]
        for n in NAMES
    ]
)
# The tips of the leaves: crown, finger tips and toe tips.
END_SITES = {
    "Head": (0.0, 0.16, 0.0),
    "LeftHand": (0.17, 0.0, 0.0),
    "RightHand": (-0.17, 0.0, 0.0),
    "LeftToeBase": (0.0, 0.0, 0.06),
    "RightToeBase": (0.0, 0.0, 0.06),
}
ANKLE_HEIGHT = 0.07  # above the sole


def pair(name: str) -> np.ndarray:
    """The indices of the left and the right joint of that name."""
    return np.array([INDEX["Left" + name], INDEX["Right" + name]])


HIPS, KNEES, ANKLES, TOES = (pair(name) for name in ("UpLeg", "Leg", "Foot", "ToeBase"))
SHOULDERS, ELBOWS, WRISTS = (pair(name) for name in ("Arm", "ForeArm", "Hand"))
LIMBS = np.concatenate([HIPS, KNEES, ANKLES, SHOULDERS, ELBOWS, WRISTS])
_STANDING = [INDEX[name] for name in ("Spine", "Spine1", "Spine2", "Neck", "Head")]


def stature(offsets: np.ndarray) -> np.ndarray:
    """Sole-to-crown height of skeletons with `offsets` [..., J, 3].

    End sites and the ankle's height grow in proportion: multiply them by `stature / HEIGHT`.
    """
    legs = [HIPS[0], KNEES[0], ANKLES[0]]
    bones = offsets[..., _STANDING, 1].sum(-1) - offsets[..., legs, 1].sum(-1)
    return bones / (1 - (ANKLE_HEIGHT + END_SITES["Head"][1]) / HEIGHT)


def forward_kinematics(root: np.ndarray, rotations: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Joints [..., J, 3] from `Hips` [..., 3], world rotations [..., J, 3, 3] and `offsets`."""
    bones = np.einsum("...jab,...jb->...ja", rotations[..., PARENTS, :, :], offsets)
    return root[..., None, :] + _ANCESTRY.astype(bones.dtype) @ bones


def to_local(rotations: np.ndarray) -> np.ndarray:
    """World rotations [..., J, 3, 3] as rotations relative to each joint's parent."""
    local = rotations[..., PARENTS, :, :].swapaxes(-1, -2) @ rotations
    local[..., 0, :, :] = rotations[..., 0, :, :]
    return local


def to_world(local: np.ndarray) -> np.ndarray:
    """The inverse of `to_local`."""
    world = local.copy()
    for joint in range(1, len(NAMES)):
        world[..., joint, :, :] = world[..., PARENTS[joint], :, :] @ local[..., joint, :, :]
    return world


def _ancestry() -> np.ndarray:
    """[J, J]: 1 where the column's bone lies between the root and the row's joint."""
    table = np.zeros((len(NAMES), len(NAMES)))
    for joint in range(1, len(NAMES)):
        table[joint] = table[PARENTS[joint]]
        table[joint, joint] = 1
    return table


_ANCESTRY = _ancestry()

"""The humanoid skeleton.

At rest it is a T-pose in metres: Y up, facing +Z, its left towards +X. A joint's *world rotation*
turns its rest pose into the frame at hand, so all identities is the T-pose.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

HEIGHT = 1.70  # metres; the stature that models are trained at
ANKLE_HEIGHT = 0.07  # metres above the sole, at that stature

Vector = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Skeleton:
    """One person's joints and bones. Its first 22 joints are those of `BODY`, in that order."""

    names: tuple[str, ...]
    parents: np.ndarray  # [J] -1 for the root; parents come first
    offsets: np.ndarray  # [J, 3] metres from the parent, at rest
    tips: Mapping[str, Vector]  # of the leaves, in metres at a stature of `HEIGHT`

    @classmethod
    def of(
        cls, joints: Sequence[tuple[str, str, Vector]], tips: Mapping[str, Vector]
    ) -> "Skeleton":
        """From rows of (name, parent's name, offset)."""
        names, parents, offsets = zip(*joints, strict=True)
        indices = [names.index(parent) if parent else -1 for parent in parents]
        return cls(names, np.array(indices), np.array(offsets) + 0.0, tips)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def mirror(self) -> np.ndarray:
        """[J] each joint's counterpart on the other side."""
        swapped = (
            name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")
            for name in self.names
        )
        return np.array([self.index[name] for name in swapped])

    @cached_property
    def stature(self) -> float:
        """Metres from sole to crown."""
        return float(statures(self.offsets))

    @property
    def scale(self) -> float:
        """The factor on all that is given for a stature of `HEIGHT`."""
        return self.stature / HEIGHT

    def with_offsets(self, offsets: np.ndarray) -> "Skeleton":
        return replace(self, offsets=offsets)

    def with_stature(self, stature: float) -> "Skeleton":
        return self.with_offsets(self.offsets * stature / self.stature)

    def joints(self, root: np.ndarray, rotations: np.ndarray) -> np.ndarray:
        """Forward kinematics: joints [..., J, 3] from `Hips` [..., 3] and world rotations."""
        offsets = self.offsets.astype(rotations.dtype)
        bones = np.einsum("...jab,...jb->...ja", rotations.take(self.parents, -3), offsets)
        paths = ancestry(tuple(self.parents.tolist())).astype(bones.dtype, copy=False)
        return root[..., None, :] + paths @ bones

    def standing(self) -> np.ndarray:
        """Joints [J, 3] with no rotation, the soles on the floor and the hips above the origin."""
        joints = ancestry(tuple(self.parents)) @ self.offsets
        return joints + np.array([0, ANKLE_HEIGHT * self.scale - joints[ANKLES[0], 1], 0])

    def to_local(self, rotations: np.ndarray) -> np.ndarray:
        """World rotations [..., J, 3, 3] as rotations relative to each joint's parent."""
        local = rotations[..., self.parents, :, :].swapaxes(-1, -2) @ rotations
        local[..., 0, :, :] = rotations[..., 0, :, :]
        return local

    def to_world(self, local: np.ndarray) -> np.ndarray:
        """The inverse of `to_local`."""
        world = local.copy()
        for joint in range(1, len(self)):
            world[..., joint, :, :] = (
                world[..., self.parents[joint], :, :] @ local[..., joint, :, :]
            )
        return world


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

# The 22 joints that every cue tracks, with average proportions.
BODY = Skeleton.of(
    _JOINTS,
    {
        "Head": (0.0, 0.16, 0.0),
        "LeftHand": (0.17, 0.0, 0.0),
        "RightHand": (-0.17, 0.0, 0.0),
        "LeftToeBase": (0.0, 0.0, 0.06),
        "RightToeBase": (0.0, 0.0, 0.06),
    },
)


def pair(name: str) -> np.ndarray:
    """The indices of the left and the right joint of that name."""
    return np.array([BODY.index["Left" + name], BODY.index["Right" + name]])


HIPS, KNEES, ANKLES, TOES = (pair(name) for name in ("UpLeg", "Leg", "Foot", "ToeBase"))
SHOULDERS, ELBOWS, WRISTS = (pair(name) for name in ("Arm", "ForeArm", "Hand"))
LIMBS = np.concatenate([HIPS, KNEES, ANKLES, SHOULDERS, ELBOWS, WRISTS])
_SPINE = [BODY.index[name] for name in ("Spine", "Spine1", "Spine2", "Neck", "Head")]


def statures(offsets: np.ndarray) -> np.ndarray:
    """Sole-to-crown heights [...] of bodies with `offsets` [..., J, 3].

    The crown's and the ankle's height grow in proportion.
    """
    legs = [HIPS[0], KNEES[0], ANKLES[0]]
    bones = offsets[..., _SPINE, 1].sum(-1) - offsets[..., legs, 1].sum(-1)
    return bones / (1 - (ANKLE_HEIGHT + BODY.tips["Head"][1]) / HEIGHT)


@cache
def ancestry(parents: tuple[int, ...]) -> np.ndarray:
    """[J, J]: 1 where the column's bone lies between the root and the row's joint."""
    table = np.zeros((len(parents), len(parents)))
    for joint in range(1, len(parents)):
        table[joint] = table[parents[joint]]
        table[joint, joint] = 1
    return table

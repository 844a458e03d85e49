"""Solved poses, as the live view and a finished track both present them."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import HIPS, NAMES, forward_kinematics
from kinemix.models.mixture import MODES

# Real errors exceed those on renders by this factor, and by these metres, since real joints do not
# lie quite where rigid bones would put them.
_REALITY, _UNMODELLED = 1.2, 0.01


@dataclass(frozen=True)
class Poses:
    """One frame's poses, or a batch along a leading axis. World frame: metres, Y up, floor at 0."""

    hypotheses: np.ndarray  # [..., 5, J, 3] joint positions; the first is the selected pose
    weights: np.ndarray  # [..., 5] their probabilities
    spread: np.ndarray  # [..., 5, J, 3] standard deviations about the hips, along `view`'s axes
    view: np.ndarray  # [..., 3, 3] columns: right, down and away, as the camera sees the person
    eye: np.ndarray  # [..., 3] the camera's position
    rotations: np.ndarray  # [..., J, 3, 3] the selected pose's world rotations
    pixels: np.ndarray  # [..., J, 2] the selected pose in the picture

    @property
    def joints(self) -> np.ndarray:
        """The selected pose [..., J, 3]."""
        return self.hypotheses[..., 0, :, :]

    def __getitem__(self, rows: Any) -> "Poses":
        return Poses(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, parts: "list[Poses]") -> "Poses":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @classmethod
    def empty(cls, count: int) -> "Poses":
        size = len(NAMES)
        shapes = (MODES, size, 3), (MODES,), (MODES, size, 3), (3, 3), (3,), (size, 3, 3), (size, 2)
        arrays = [np.zeros((count, *shape), np.float32) for shape in shapes]
        arrays[2] = np.zeros(arrays[2].shape, np.float16)
        return cls(*arrays)

    def put(self, rows: Any, poses: "Poses") -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(poses, field.name)

    def hold_still(self, solved: np.ndarray) -> None:
        """Fill the rows between the `solved` ones with the pose before, or else the first."""
        held = np.setdiff1d(np.arange(len(self.weights)), solved)
        for rows in np.array_split(held, len(held) // 2000 + 1):
            self.put(rows, self[solved[np.maximum(np.searchsorted(solved, rows) - 1, 0)]])

    def rebuild(self, offsets: np.ndarray) -> None:
        """Give every row the same bones [J, 3]; live, they are still settling at the start."""
        joints = forward_kinematics(self.joints[:, 0], self.rotations, offsets.astype(np.float32))
        self.hypotheses[:, 0] = joints


def alternatives(
    joints: np.ndarray, means: np.ndarray, variances: np.ndarray, view: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """`hypotheses` and `spread` around the selected `joints` [..., J, 3].

    The modes [..., 5, SIZE] come with the selected one first. The others stand at its hips.
    """
    centred = state.centred_joints(means) * scale @ view.swapaxes(-1, -2)[..., None, :, :]
    hypotheses = centred + joints[..., HIPS, :].mean(-2)[..., None, None, :]
    hypotheses[..., 0, :, :] = joints
    return hypotheses, scale * np.sqrt(
        state.joint_variances(variances) * _REALITY**2 + _UNMODELLED**2
    )

"""Solved poses, as the live view and a finished track both present them."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np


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

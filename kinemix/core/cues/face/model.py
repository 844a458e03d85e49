"""What was learned from rendered faces: how to read the network's landmarks, and their shapes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from kinemix.core.body.rotations import from_vector, nearest_rotation
from kinemix.core.cues.face import points
from kinemix.core.cues.face.shapes import ShapeSpace
from kinemix.core.files import ASSETS
from kinemix.models.arrays import nest, part

SHIPPED = ASSETS / "face.npz"
_POWERS = np.array([(x, y) for x in range(5) for y in range(5 - x)])


@dataclass(frozen=True)
class FaceModel:
    neutral: np.ndarray  # [P, 3] the mean face in the head's frame, in millimetres about `RIGID`
    turn_weights: np.ndarray  # [15 + 3P, 3] what the rigid fit's rotation lacks, as a vector
    biases: np.ndarray  # [15, M] what turning the head adds to the measures
    space: ShapeSpace

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Self:
        with np.load(path) as file:
            space = ShapeSpace.from_arrays(part("space", file))
            return cls(file["neutral"], file["turn_weights"], file["biases"], space)

    def save(self, path: Path) -> None:
        own = {name: value for name, value in vars(self).items() if name != "space"}
        np.savez_compressed(path, allow_pickle=False, **own | nest("space", self.space.to_arrays()))

    def read(self, landmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The head's rotation [..., 3, 3] and measures [..., M] for `landmarks` [..., P, 3].

        The rotation is from facing the camera, and is `FACING` short of the face's ray frame.
        """
        turns, shapes = unturn(landmarks, self.neutral)
        terms = turn_terms(turns)
        details = (shapes - self.neutral).reshape(*turns.shape[:-2], -1)
        lack = np.concatenate([terms, details], -1) @ self.turn_weights
        return turns @ from_vector(lack), points.measure(shapes) - terms @ self.biases


def unturn(landmarks: np.ndarray, neutral: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Kabsch's fit of `neutral` to the rigid `landmarks`, and the shapes [..., P, 3] without it."""
    centred = (landmarks - landmarks[..., points.RIGID, :].mean(-2, keepdims=True)) @ points.FACING
    rigid, wanted = centred[..., points.RIGID, :], neutral[points.RIGID]
    turns = nearest_rotation(rigid.swapaxes(-1, -2) @ wanted)
    scale = np.sqrt((wanted**2).sum() / (rigid**2).sum((-1, -2)))
    return turns, centred @ turns * scale[..., None, None]


def turn_terms(turns: np.ndarray) -> np.ndarray:
    """[..., 15] products of up to four sines of yaw and pitch, the constant first."""
    return (turns[..., None, 2, :2] ** _POWERS).prod(-1)

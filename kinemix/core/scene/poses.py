"""Solved poses, as the live view and a finished track both present them."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import hand
from kinemix.core.body.skeleton import BODY, Skeleton
from kinemix.core.scene import storage
from kinemix.models.mixture import MODES
from kinemix.models.rows import Rows, chunks, optional


@dataclass(frozen=True)
class Poses(Rows):
    """One frame's poses, or a batch along a leading axis. World frame: metres, Y up, floor at 0."""

    hypotheses: np.ndarray  # [..., 5, J, 3] joint positions; the first is the selected pose
    weights: np.ndarray  # [..., 5] their probabilities
    spread: np.ndarray  # [..., 5, J, 3] standard deviations about the hips, along `view`'s axes
    view: np.ndarray  # [..., 3, 3] columns: right, down and away, as the camera sees the person
    eye: np.ndarray  # [..., 3] the camera's position
    rotations: np.ndarray  # [..., J, 3, 3] the selected pose's world rotations
    pixels: np.ndarray  # [..., J, 2] the selected pose in the picture
    contacts: np.ndarray  # [..., 2] how firmly the left and right foot are planted, 0 to 1
    # [..., F] weights on `expressions.NAMES`; F is 0 unless the face was asked for
    face: np.ndarray = optional()
    # H is 2, left then right, if the hands were asked for, and otherwise 0.
    fingers: np.ndarray = optional(hand.ANGLE_COUNT)  # [..., H, 20] radians: see `body.hand`
    hands_seen: np.ndarray = optional(dtype=bool)  # [..., H]
    hand_pixels: np.ndarray = optional(hand.POINT_COUNT, 2)  # [..., H, 21, 2]

    ROW_AXES = 3

    @property
    def joints(self) -> np.ndarray:
        """The selected pose [..., J, 3]."""
        return self.hypotheses[..., 0, :, :]

    @property
    def has_hands(self) -> bool:
        return self.fingers.shape[-2] > 0

    def hands(self, skeleton: Skeleton) -> np.ndarray:
        """The hands' points [..., H, 21, 3], in the hand network's order."""
        if not self.has_hands:
            return np.zeros((*self.hands_seen.shape, hand.POINT_COUNT, 3))
        return hand.hand_points(self.joints, self.rotations, self.fingers, skeleton.scale)

    def figure(self, skeleton: Skeleton) -> tuple[Skeleton, np.ndarray, np.ndarray]:
        """The body's `skeleton`, joints and world rotations, with the fingers if there are any."""
        if not self.has_hands:
            return skeleton, self.joints, self.rotations
        skeleton = hand.with_fingers(skeleton)
        rotations = hand.fingered_rotations(self.rotations, self.fingers)
        return skeleton, skeleton.joints(self.joints[..., 0, :], rotations), rotations

    @classmethod
    def empty(cls, count: int) -> "Poses":
        size = len(BODY.names)

        def column(*shape: int, dtype: type = np.float32) -> np.ndarray:
            return storage.zeros((count, *shape), dtype)

        return cls(
            hypotheses=column(MODES, size, 3),
            weights=column(MODES),
            spread=column(MODES, size, 3, dtype=np.float16),
            view=column(3, 3),
            eye=column(3),
            rotations=column(size, 3, 3),
            pixels=column(size, 2),
            contacts=column(2),
        )

    def hold_still(self, solved: np.ndarray) -> None:
        """Fill the rows between the `solved` ones with the pose before, or else the first."""
        held = np.setdiff1d(np.arange(len(self.weights)), solved)
        for rows in map(held.__getitem__, chunks(len(held))):
            self.put(rows, self[solved[np.maximum(np.searchsorted(solved, rows) - 1, 0)]])
        self.hands_seen[held] = False

    def rebuild(self, skeleton: Skeleton) -> None:
        """Give every row the same bones; live, they are still settling at the start."""
        for rows in chunks(len(self.weights)):
            root, rotations = self.joints[rows, 0], self.rotations[rows]
            self.joints[rows] = skeleton.joints(root, rotations)

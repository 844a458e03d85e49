"""The interface that every cue implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording


class Status(IntEnum):
    """Whether a frame is tracked, and if not, why. Tracks store these numbers."""

    TRACKED = 0
    NOBODY = 1
    LEARNING = 2
    NOT_A_PERSON = 3
    CAMERA_MOVED = 4
    TOO_SMALL = 5
    SOMEBODY_ELSE = 6  # one frame, between two people; their motion is never joined

    @property
    def advice(self) -> str:
        """What to tell the user."""
        return _ADVICE[self]


_ADVICE = {
    Status.TRACKED: "",
    Status.NOBODY: "Nobody is in view.",
    Status.LEARNING: "Step out while I learn the background.",
    Status.NOT_A_PERSON: "What is in view does not look like one whole person.",
    Status.CAMERA_MOVED: "The camera is moving, and the silhouette cue needs a still one.",
    Status.SOMEBODY_ELSE: "Following somebody else.",
    Status.TOO_SMALL: "The person is too small in the picture. Move the camera closer.",
}


@dataclass(frozen=True)
class Observation:
    """A person in one frame. Positions are in the frame's pixels."""

    descriptor: np.ndarray  # [D] float32, the model's input
    window: np.ndarray  # (x, y, side): centre and size of the square that was described
    landmarks: np.ndarray | None = None  # [L, 3] of x, y and visibility
    mask: np.ndarray | None = None  # [h, w] uint8, non-zero on the person, spanning the frame


class Cue(ABC):
    """Follows one person through frames that come in order."""

    @abstractmethod
    def observe(self, frame: Frame, expected: np.ndarray | None) -> Observation | Status:
        """Describe the person, or say why not.

        `expected` [J, 2] is where the previous frame's pose put the joints, if it was tracked.
        """

    @abstractmethod
    def follow(self, pixel: tuple[float, float]) -> None:
        """From the next frame on, follow whoever is at `pixel`."""

    def warm_up(self) -> None:  # noqa: B027
        """Load or compile now what would otherwise hold up a frame."""

    def preview(self, recording: Recording) -> None:  # noqa: B027
        """Look over a whole recording before its first frame, if that helps."""

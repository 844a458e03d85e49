"""The interface that every cue implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from kinemix.core.scene.status import Status
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording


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

"""Why a frame has no pose."""

from enum import IntEnum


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

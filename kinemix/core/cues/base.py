"""The interface that every cue implements.

A cue measures people in pictures. Where and when it looks, and who is who, is up to `core.people`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kinemix.core.cues.region import Region
from kinemix.core.scene.status import Status
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording

WEAK = 0.5  # a quality below which keypoints are often wrong, or not a person's at all
_SAME_BODY = 0.06  # sides of the region, about 14 cm: two trunks cannot be nearer than this


@dataclass(frozen=True)
class Observation:
    """A person in one frame, described for the model. Positions are in the frame's pixels."""

    descriptor: np.ndarray  # [D] float32, the model's input
    window: np.ndarray  # (x, y, side): centre and size of the square that was described
    landmarks: np.ndarray | None = None  # [33, 3 or more] of x, y and visibility
    mask: np.ndarray | None = None  # [h, w] uint8, non-zero on the person, spanning the frame


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class Detection:
    """A person as a cue measured them in one frame. Each cue's subclass adds what it needs."""

    steady: ClassVar[bool] = True  # whether the keypoints stay put on a body that does

    time: float
    region: Region
    keypoints: np.ndarray  # [14, 3] x, y and visibility, as `appearance.KEYPOINTS` lists them
    colours: np.ndarray  # [parts, 3] see `appearance.part_colours`
    quality: float = 1.0  # how well the keypoints are pinned down, from 0 to 1; see WEAK
    sure: bool = False  # whether it passes for a person on its looks alone
    observation: Observation | Status = Status.TRACKED  # from a cue that is not sparse

    def coincides(self, other: "Detection", shift: np.ndarray | float = 0.0) -> bool:
        """Whether `other`, once moved by `shift` pixels [2], shows the same body."""
        # Means of left and right, since a cue may swap the two.
        own, theirs = (d.keypoints[:, :2].reshape(-1, 2, 2).mean(1) for d in (self, other))
        apart = np.linalg.norm(own - theirs - shift, axis=1)[:2].mean()  # head and shoulders
        return bool(apart < _SAME_BODY * max(self.region.side, other.region.side))

    def covers(self, pixels: np.ndarray, shift: np.ndarray | float = 0.0) -> float:
        """The share of `pixels` [P, 2] in the box around this body, once it is moved by `shift`."""
        own, margin = self.keypoints[:, :2] + shift, _SAME_BODY * self.region.side
        inside = (own.min(0) - margin < pixels) & (pixels < own.max(0) + margin)
        return float(inside.all(1).mean())


class Carrier:
    """Brings one person from frame to frame without look-ahead.

    This base class serves a cue that measures every frame.
    """

    drift = np.inf  # grows as the last measurement goes stale; 1 is as much as is harmless

    def __init__(self, detection: Detection) -> None:
        self.detection = detection

    def carry(self, frame: Frame) -> Region | None:
        """Move on to `frame`, and say where the person has got to, if that is known."""
        return None

    def correct(self, frame: Frame, detection: Detection) -> None:
        """Take a measurement of the frame that was last carried to."""
        self.detection = detection

    def observe(self, frame: Frame) -> Observation | Status:
        return self.detection.observation


class Cue(ABC):
    """Finds and measures people in frames."""

    sparse = False  # whether it may skip frames and go back to them, filling in between
    sees_motion = False  # whether it finds people by their having moved, so never a picture of one
    search_cost = 1.0  # of one `propose`, in runs of the face detector

    def prepare(self, frame: Frame, posed: Mapping[Detection, np.ndarray]) -> Status:
        """Start on the next frame, and say why anybody might be missing from it.

        `posed` gives the joints [J, 2] of the poses that the last frame's detections led to.
        """
        return Status.NOBODY

    @abstractmethod
    def propose(self, frame: Frame, window: np.ndarray) -> list[Region]:
        """Everywhere in a square (x, y, side) that a person may be."""

    @abstractmethod
    def detect(self, frame: Frame, region: Region) -> Detection | None:
        """The person who is roughly in `region`, if there is one."""

    @abstractmethod
    def measure(self, frame: Frame, region: Region, near: Detection) -> Detection | None:
        """The person of `near`, a detection in a nearby frame, who should now be in `region`."""

    def carrier(self, frame: Frame, detection: Detection) -> Carrier:
        return Carrier(detection)

    def warm_up(self) -> None:  # noqa: B027
        """Load or compile now what would otherwise hold up a frame."""

    def preview(self, recording: Recording) -> None:  # noqa: B027
        """Look over a whole recording before its first frame, if that helps."""

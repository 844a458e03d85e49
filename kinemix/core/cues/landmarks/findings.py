"""What the networks find: where a person is, and their landmarks."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.cues.appearance import appearance
from kinemix.core.descriptors.landmarks import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS

_MARGIN = 2.5  # a crop's side over the distance from the hips to the body's rim, as it was trained


@dataclass(frozen=True)
class Crop:
    """A square about the hips, turned so that the head is up."""

    centre: np.ndarray  # [2] pixels
    rim: np.ndarray  # [2] the point above the head on the circle that holds the body
    score: float = 1.0  # the detector's, if it proposed this crop

    @property
    def side(self) -> float:
        return _MARGIN * float(np.hypot(*(self.rim - self.centre)))

    def moved(self, shift: np.ndarray) -> "Crop":
        return Crop(self.centre + shift, self.rim + shift)

    def towards(self, other: "Crop", share: float) -> "Crop":
        centre = self.centre + share * (other.centre - self.centre)
        return Crop(centre, self.rim + share * (other.rim - self.rim))

    def misfit(self, other: "Crop") -> float:
        """How far the two are apart, in sides."""
        apart = np.hypot(*(self.centre - other.centre)), np.hypot(*(self.rim - other.rim))
        return float(max(apart) / (other.side + 1))

    def matrix(self) -> np.ndarray:
        """[2, 3] from the unit square to pixels."""
        x, y = _MARGIN * (self.centre - self.rim)
        axes = np.array([[y, x], [-x, y]])
        return np.column_stack([axes, self.centre - axes.sum(1) / 2])


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray  # [33, 3] x and y in pixels, and visibility
    crop: Crop  # where the network would have liked to look
    score: float  # that there is a person at all

    def looks(self, image: np.ndarray) -> np.ndarray:
        """The colours of the clothes."""
        return appearance(image, self.points[SHOULDERS + ELBOWS + HIPS + KNEES + ANKLES])

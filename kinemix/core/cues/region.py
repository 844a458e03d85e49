"""Where in a picture a person is."""

import math
from dataclasses import dataclass

import numpy as np

_MARGIN = 2.5  # a region's side over its radius, as the landmark network was trained


@dataclass(frozen=True)
class Region:
    """A square about a person's hips, turned so that the head is up. Positions are in pixels."""

    centre: np.ndarray  # [2]
    rim: np.ndarray  # [2] the point above the head on the circle that holds the body
    score: float = 0.0  # the detector's, if one proposed this region

    @classmethod
    def of(cls, centre: np.ndarray, side: float, roll: float = 0.0, score: float = 0.0) -> "Region":
        up = np.array([math.sin(roll), -math.cos(roll)])
        return cls(centre, centre + up * side / _MARGIN, score)

    @property
    def side(self) -> float:
        return _MARGIN * math.dist(self.rim, self.centre)

    @property
    def roll(self) -> float:
        """Radians clockwise from upright, from -pi to pi."""
        x, y = self.rim - self.centre
        return math.atan2(x, -y)

    @property
    def window(self) -> np.ndarray:
        """(x, y, side), without the roll."""
        return np.array([*self.centre, self.side])

    def moved(self, shift: np.ndarray | float, turn: float = 0.0) -> "Region":
        """Shifted by pixels [2], and turned clockwise by radians."""
        return Region.of(self.centre + shift, self.side, self.roll + turn)

    def turn_to(self, other: "Region") -> float:
        """The radians of the shorter turn to the roll of `other`."""
        return math.remainder(other.roll - self.roll, math.tau)

    def towards(self, other: "Region", share: float) -> "Region":
        centre = self.centre + share * (other.centre - self.centre)
        side = self.side + share * (other.side - self.side)
        return Region.of(centre, side, self.roll + share * self.turn_to(other))

    def distance(self, other: "Region") -> float:
        """How far the two are apart, in sides of `other`."""
        apart = max(math.dist(self.centre, other.centre), math.dist(self.rim, other.rim))
        return apart / (other.side + 1)

    def matrix(self) -> np.ndarray:
        """[2, 3] from the unit square to pixels."""
        x, y = _MARGIN * (self.centre - self.rim)
        axes = np.array([[y, x], [-x, y]])
        return np.column_stack([axes, self.centre - axes.sum(1) / 2])

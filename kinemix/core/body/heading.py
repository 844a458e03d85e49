"""Which way a body faces on the floor. A heading is in radians about +Y: 0 is +Z, and +X is π/2."""

from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body.euler import wrap
from kinemix.core.body.motion import Motion
from kinemix.core.body.rotations import from_vector

OPENING = 2.0  # seconds of a take that show where it is going
_FACING = 0.5  # seconds, over which the sway of the hips evens out
_UNDER_WAY = 0.5  # metres of travel that give a direction
_STRAIGHT_ON = np.radians(25)  # between facing and travel; more is a step aside or a turn


def heading(rotations: np.ndarray) -> np.ndarray:
    """The turns [...] about the vertical that are nearest to rotations [..., 3, 3].

    Unlike the direction of one axis, this holds for somebody bent over or lying.
    """
    r = np.moveaxis(rotations, (-2, -1), (0, 1))
    return np.arctan2(r[0, 2] - r[2, 0], r[0, 0] + r[2, 2])


def yaw(angle: np.ndarray | float) -> np.ndarray:
    """The rotations [..., 3, 3] by these headings."""
    return from_vector(np.multiply.outer(angle, [0.0, 1.0, 0.0]))


def turned(motion: Motion, angle: float) -> Motion:
    """The motion turned about the vertical through the origin."""
    turn = yaw(angle)
    return replace(motion, root=motion.root @ turn.T, rotations=turn @ motion.rotations)


@dataclass(frozen=True)
class Placement:
    """A move along the floor, and then a turn about the origin."""

    origin: np.ndarray  # [3] the place that goes to the origin
    angle: float

    @classmethod
    def facing_forward(cls, opening: Motion, looped: bool = False) -> "Placement":
        """That which starts the motion at the origin, towards +Z."""
        first = opening.time <= opening.time[0] + (np.inf if looped else _FACING)
        facing = float(heading(opening.rotations[first, 0].mean(0)))
        x, _, z = opening.root[-1] - opening.root[0]
        drift = float(wrap(np.arctan2(x, z) - facing))
        if np.hypot(x, z) > _UNDER_WAY and abs(drift) < _STRAIGHT_ON:
            facing += drift  # so that a walk runs along the axis
        return cls(opening.root[0] * [1, 0, 1], -facing)

    def apply(self, motion: Motion) -> Motion:
        return turned(replace(motion, root=motion.root - self.origin), self.angle)

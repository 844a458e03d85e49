"""Which way a body faces on the floor. A heading is in radians about +Y: 0 is +Z, and +X is π/2."""

from dataclasses import replace

import numpy as np

from kinemix.core.body.motion import Motion
from kinemix.core.body.rotations import from_vector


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

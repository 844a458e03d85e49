"""An animation of the skeleton."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.skeleton import forward_kinematics


@dataclass(frozen=True)
class Motion:
    """Poses in the world frame: metres, Y up, floor at 0."""

    time: np.ndarray  # [N] seconds, increasing
    root: np.ndarray  # [N, 3] position of Hips
    rotations: np.ndarray  # [N, J, 3, 3] world rotations
    offsets: np.ndarray  # [J, 3] this person's bones

    def joints(self) -> np.ndarray:
        """Joint positions [N, J, 3]."""
        return forward_kinematics(self.root, self.rotations, self.offsets)

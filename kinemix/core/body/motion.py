"""An animation of a skeleton."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.skeleton import Skeleton


@dataclass(frozen=True)
class Motion:
    """Poses in the world frame: metres, Y up, floor at 0."""

    time: np.ndarray  # [N] seconds, increasing
    root: np.ndarray  # [N, 3] position of Hips
    rotations: np.ndarray  # [N, J, 3, 3] world rotations
    skeleton: Skeleton
    face: np.ndarray | None = None  # [N, F] weights on `expressions.NAMES`, gaze among them
    contacts: np.ndarray | None = None  # [N, 2] how firmly each foot is planted, 0 to 1

    def joints(self) -> np.ndarray:
        """Joint positions [N, J, 3]."""
        return self.skeleton.joints(self.root, self.rotations)

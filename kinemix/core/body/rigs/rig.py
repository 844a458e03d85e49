"""A skeleton as a file gives it, with its own names, units and axes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rig:
    names: list[str]
    parents: list[int]  # a root's is -1
    rest: np.ndarray  # [R, 3] positions in the rest pose

    def ancestors(self, joint: int) -> list[int]:
        """From the root down to the joint's parent."""
        line = []
        while (joint := self.parents[joint]) >= 0:
            line.append(joint)
        return line[::-1]

    def children(self, joint: int) -> list[int]:
        return [child for child, parent in enumerate(self.parents) if parent == joint]


@dataclass(frozen=True)
class AnimatedRig(Rig):
    """Its parents come before their children."""

    positions: np.ndarray  # [N, R, 3]
    rotations: np.ndarray  # [N, R, 3, 3] world rotations, from the rest pose
    frame_time: float  # seconds

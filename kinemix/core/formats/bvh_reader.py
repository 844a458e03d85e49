"""Reading BVH files of any rig."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinemix.core.body.rotations import from_vector, rotate


@dataclass(frozen=True)
class Rig:
    """A BVH file's own skeleton and motion, in its own units. End sites are `<parent>/end`."""

    names: list[str]
    parents: list[int]
    rest: np.ndarray  # [R, 3] positions with all channels zero
    positions: np.ndarray  # [N, R, 3]
    rotations: np.ndarray  # [N, R, 3, 3] world rotations
    frame_time: float


def read_bvh(path: Path) -> Rig:
    header, _, motion = path.read_text().partition("MOTION")
    names: list[str] = []
    parents, offsets, channels, stack = [], [], [], [-1]
    words = iter(header.split())
    for word in words:
        if word in ("ROOT", "JOINT", "End"):
            name = next(words)
            names.append(f"{names[stack[-1]]}/end" if word == "End" else name)
            parents.append(stack[-1])
            stack.append(len(names) - 1)
        elif word == "OFFSET":
            offsets.append([float(next(words)) for _ in range(3)])
        elif word == "CHANNELS":
            channels += [(stack[-1], next(words)) for _ in range(int(next(words)))]
        elif word == "}":
            stack.pop()
    lines = motion.strip().splitlines()
    values = np.loadtxt(lines[2:], ndmin=2)
    rest = np.array(offsets)
    positions = np.tile(rest, (len(values), 1, 1))
    rotations = np.tile(np.eye(3), (len(values), len(names), 1, 1))
    for (joint, channel), column in zip(channels, values.T, strict=True):
        axis = "XYZ".index(channel[0])
        if channel.endswith("position"):
            positions[:, joint, axis] = column
        else:
            rotations[:, joint] @= from_vector(np.radians(column)[:, None] * np.eye(3)[axis])
    for joint, parent in enumerate(parents[1:], 1):
        rest[joint] += rest[parent]
        positions[:, joint] = positions[:, parent] + rotate(
            rotations[:, parent], positions[:, joint]
        )
        rotations[:, joint] = rotations[:, parent] @ rotations[:, joint]
    return Rig(names, parents, rest, positions, rotations, float(lines[1].split()[-1]))

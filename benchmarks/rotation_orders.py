"""How each BVH rotation order copes with real motion.

python -m benchmarks.rotation_orders MOCAP_FOLDER
"""

import sys
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.common import header, row
from kinemix.core.body.euler import to_euler, without_jumps
from kinemix.training.mocap.clips import RATE, read_clips

NEAR_LOCK = np.radians(80)  # of the middle angle
FLIP = np.radians(45)  # by which an angle outruns its joint's true turn, in one frame


def main(folder: Path) -> None:
    motions = [clip.motion for clip in read_clips(folder)]
    rotations = [motion.skeleton.to_local(motion.rotations) for motion in motions]
    traces = [np.einsum("njab,njab->nj", r[1:], r[:-1]) for r in rotations]
    turns = np.arccos(np.clip((np.concatenate(traces) - 1) / 2, -1, 1))
    header("order", "flips a minute", "frames with a joint near lock, %", "most flips")
    for order in map("".join, permutations("XYZ")):
        angles = [to_euler(r, order) for r in rotations]
        steps = np.concatenate([np.diff(without_jumps(a), axis=0) for a in angles])
        flips = (np.abs(steps).max(-1) - turns > FLIP).sum(0)
        near = (np.abs(np.concatenate(angles)[..., 1]) > NEAR_LOCK).any(1).mean()
        worst = motions[0].skeleton.names[flips.argmax()]
        row(order, float(flips.sum() / len(steps) * RATE * 60), float(100 * near), worst)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

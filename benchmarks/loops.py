"""How well loops close on real clips, beside the same cycle merely cut out.

python -m benchmarks.loops VIDEO_OR_TRACK...
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import kinemix
from benchmarks.common import header, row
from kinemix.core.body.motion import Motion
from kinemix.core.body.resample import resample
from kinemix.core.body.skeleton import ANKLES
from kinemix.core.formats.excerpt import Excerpt


def measures(motion: Motion) -> tuple[float, float, float]:
    """The joints' mean acceleration at the seam and at most elsewhere, and planted feet's speed."""
    joints, rate = motion.joints(), 1 / (motion.time[1] - motion.time[0])
    before = joints[-2] - (joints[-1, 0] - joints[0, 0])
    jolts = np.linalg.norm(np.diff([before, *joints], 2, axis=0), axis=-1).mean(1) * rate**2
    planted = np.minimum(motion.contacts[1:], motion.contacts[:-1]) > 0.9
    speeds = np.linalg.norm(np.diff(joints[:, ANKLES, ::2], axis=0), axis=-1)[planted] * rate
    return float(jolts[0]), float(jolts[1:].max()), 100 * float(speeds.mean())


def main(paths: list[Path]) -> None:
    header("Clip", "Cycle, s", "seam, m/s²", "cut out", "elsewhere", "slide, cm/s", "cut out")
    for path in paths:
        track = kinemix.load_track(path) if path.suffix == ".npz" else kinemix.track(path)
        try:
            loop = Excerpt(track, kinemix.ExportOptions(loop=True)).loop
        except kinemix.KinemixError:
            row(path.stem, "nothing repeats")
            continue
        seam, elsewhere, slide = measures(loop)
        jump, _, own = measures(replace(resample(track.motion, loop.time), contacts=loop.contacts))
        row(path.stem, float(np.ptp(loop.time)), seam, jump, elsewhere, slide, own)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])

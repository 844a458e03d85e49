"""Writing TRC for OpenSim: one marker at each joint centre, missing where nobody was seen."""

from pathlib import Path

import numpy as np

from kinemix.core.body.heading import heading, turned
from kinemix.core.body.skeleton import BODY
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.text import write_rows


def write(excerpt: Excerpt, path: Path) -> None:
    rate = f"{excerpt.rate:.8g}"
    facts = {
        "DataRate": rate,
        "CameraRate": rate,
        "NumFrames": excerpt.count,
        "NumMarkers": len(BODY.names),
        "Units": excerpt.options.units,
        "OrigDataRate": rate,
        "OrigDataStartFrame": 1,
        "OrigNumFrames": excerpt.count,
    }
    header = [
        ["PathFileType", "4", "(X/Y/Z)", "kinemix.trc"],
        list(facts),
        [str(value) for value in facts.values()],
        ["Frame#", "Time", *(f"{name}\t\t" for name in BODY.names)],
        ["", "", *(f"{axis}{number + 1}" for number in range(len(BODY.names)) for axis in "XYZ")],
        [],
    ]
    formats = ["%d", "%.6f"] + ["%.5f"] * (3 * len(BODY.names))
    # OpenSim's models face +X.
    seen = (
        each.motion.rotations[each.tracked.argmax(), 0] for each in excerpt if each.tracked.any()
    )
    hips = next(seen, np.eye(3))
    turn = np.pi / 2 - float(heading(hips))
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.writelines("\t".join(line) + "\n" for line in header)
        for samples in excerpt:
            joints = turned(samples.motion, turn).joints()[:, : len(BODY)] * excerpt.scale
            joints = joints.reshape(len(joints), -1)
            joints[~samples.tracked] = np.nan
            numbers = samples.start + 1 + np.arange(len(joints))
            table = np.column_stack([numbers, samples.motion.time, joints])
            write_rows(file, table, formats, "\t", "NaN")

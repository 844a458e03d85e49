"""Writing TRC for OpenSim: one marker at each joint centre, missing where nobody was seen."""

from pathlib import Path

import numpy as np

from kinemix.core.body.skeleton import NAMES
from kinemix.core.formats.take import Take, write_rows


def write(take: Take, path: Path) -> None:
    rate = f"{take.rate:.8g}"
    facts = {
        "DataRate": rate,
        "CameraRate": rate,
        "NumFrames": take.count,
        "NumMarkers": len(NAMES),
        "Units": take.options.units,
        "OrigDataRate": rate,
        "OrigDataStartFrame": 1,
        "OrigNumFrames": take.count,
    }
    header = [
        ["PathFileType", "4", "(X/Y/Z)", "kinemix.trc"],
        list(facts),
        [str(value) for value in facts.values()],
        ["Frame#", "Time", *(f"{name}\t\t" for name in NAMES)],
        ["", "", *(f"{axis}{number + 1}" for number in range(len(NAMES)) for axis in "XYZ")],
        [],
    ]
    formats = ["%d", "%.6f"] + ["%.5f"] * (3 * len(NAMES))
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.writelines("\t".join(line) + "\n" for line in header)
        for samples in take:
            joints = samples.motion.joints().reshape(len(samples.rows), -1) * take.scale
            joints[~samples.tracked] = np.nan
            numbers = samples.start + 1 + np.arange(len(joints))
            table = np.column_stack([numbers, samples.motion.time, joints])
            write_rows(file, table, formats, "\t", "NaN")

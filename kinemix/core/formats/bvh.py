"""Writing BVH: Y up, floor at 0, and a T-pose facing +Z when all rotations are zero."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinemix.core.body.euler import to_euler, without_jumps
from kinemix.core.body.skeleton import BODY, HEIGHT, statures
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.text import write_rows

# Some importers apply one order to every joint. Of the six, this one flips least on athletic
# motion: see benchmarks/rotation_orders.py.
_ORDER = "ZXY"


def write(excerpt: Excerpt, path: Path) -> None:
    offsets = excerpt.track.skeleton.offsets * excerpt.scale
    with path.open("w", encoding="ascii", newline="\n") as file:
        header = ["HIERARCHY", *_joint(0, offsets), "MOTION", f"Frames: {excerpt.count}"]
        file.write("\n".join([*header, f"Frame Time: {1 / excerpt.rate:.10f}\n"]))
        last = np.empty((0, len(BODY.names), 3))
        for samples in excerpt:
            local = BODY.to_local(samples.motion.rotations)
            angles = to_euler(local, _ORDER)
            angles = without_jumps(np.concatenate([last, angles]))[len(last) :]
            last = angles[-1:]
            values = [
                samples.motion.root * excerpt.scale,
                np.degrees(angles).reshape(len(local), -1),
            ]
            write_rows(file, np.hstack(values), ["%.5f"] * 3 + ["%.3f"] * last.size, " ")


def _joint(joint: int, offsets: np.ndarray) -> Iterator[str]:
    """The lines that declare a joint and everything below it."""
    name = BODY.names[joint]
    channels = [f"{axis}position" for axis in "XYZ" if joint == 0]
    channels += [f"{axis}rotation" for axis in _ORDER]
    body = [_offset(offsets[joint]), f"CHANNELS {len(channels)} {' '.join(channels)}"]
    for child in np.flatnonzero(joint == BODY.parents).tolist():
        body += _joint(child, offsets)
    if name in BODY.tips:
        tip = np.array(BODY.tips[name]) * statures(offsets) / HEIGHT
        body += ["End Site", "{", "\t" + _offset(tip), "}"]
    yield from [f"{'JOINT' if joint else 'ROOT'} {name}", "{", *("\t" + line for line in body), "}"]


def _offset(vector: np.ndarray) -> str:
    return "OFFSET " + " ".join(
        np.format_float_positional(value + 0.0, precision=6, trim="-") for value in vector
    )

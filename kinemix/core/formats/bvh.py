"""Writing BVH: Y up, floor at 0, and a T-pose facing +Z when all rotations are zero."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinemix.core.body.euler import to_euler, without_jumps
from kinemix.core.body.skeleton import Skeleton
from kinemix.core.formats.animation import first_frame
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.text import write_rows

# Some importers apply one order to every joint. Of the six, this one flips least on athletic
# motion: see benchmarks/rotation_orders.py.
_ORDER = "ZXY"


def write(excerpt: Excerpt, path: Path) -> None:
    skeleton = first_frame(excerpt).skeleton
    order = _depth_first(0, skeleton)
    in_units = skeleton.with_offsets(skeleton.offsets * excerpt.scale)
    with path.open("w", encoding="ascii", newline="\n") as file:
        header = ["HIERARCHY", *_joint(0, in_units), "MOTION", f"Frames: {excerpt.count}"]
        file.write("\n".join([*header, f"Frame Time: {1 / excerpt.rate:.10f}\n"]))
        last = np.empty((0, len(skeleton), 3))
        for samples in excerpt:
            local = skeleton.to_local(samples.motion.rotations)[:, order]
            angles = to_euler(local, _ORDER)
            angles = without_jumps(np.concatenate([last, angles]))[len(last) :]
            last = angles[-1:]
            values = [
                samples.motion.root * excerpt.scale,
                np.degrees(angles).reshape(len(local), -1),
            ]
            write_rows(file, np.hstack(values), ["%.5f"] * 3 + ["%.3f"] * last.size, " ")


def _depth_first(joint: int, skeleton: Skeleton) -> list[int]:
    """A joint and those below it, in the order of a BVH file's channels."""
    children = np.flatnonzero(joint == skeleton.parents).tolist()
    return [joint, *(below for child in children for below in _depth_first(child, skeleton))]


def _joint(joint: int, skeleton: Skeleton) -> Iterator[str]:
    """The lines that declare a joint and everything below it."""
    name = skeleton.names[joint]
    channels = [f"{axis}position" for axis in "XYZ" if joint == 0]
    channels += [f"{axis}rotation" for axis in _ORDER]
    body = [_offset(skeleton.offsets[joint]), f"CHANNELS {len(channels)} {' '.join(channels)}"]
    for child in np.flatnonzero(joint == skeleton.parents).tolist():
        body += _joint(child, skeleton)
    if name in skeleton.tips:
        tip = np.array(skeleton.tips[name]) * skeleton.scale
        body += ["End Site", "{", "\t" + _offset(tip), "}"]
    yield from [f"{'JOINT' if joint else 'ROOT'} {name}", "{", *("\t" + line for line in body), "}"]


def _offset(vector: np.ndarray) -> str:
    return "OFFSET " + " ".join(
        np.format_float_positional(value + 0.0, precision=6, trim="-") for value in vector
    )

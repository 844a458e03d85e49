"""Reading BVH files of any rig."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kinemix.core.body.rigs.rig import AnimatedRig
from kinemix.core.body.rotations import from_vector, rotate
from kinemix.core.errors import Refusal, explained

MAX_BYTES = 256 << 20
MAX_JOINTS = 1000
MAX_DEPTH = 64
MAX_POSES = 10_000_000  # frames times joints
_MAX_VALUE = 1e9

# A name runs to its brace or the end of its line, since 3ds Max puts spaces in names.
_STATEMENT = re.compile(
    r"""\s*+(?:(?:ROOT|JOINT)[^\S\n]++ (?P<name>[^{}\n]{1,200}+) \s*\{
             | (?P<end>End\s+Site) [^{}\n]{0,200}+ \s*\{
             | OFFSET (?P<offset>(?:\s+[^\s{}]+){3})
             | CHANNELS \s+ (?P<count>[0-9]) (?P<channels>(?:\s+[XYZ](?:position|rotation|scale))*)
             | (?P<close>\}) )""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENING = re.compile(r"\s*HIERARCHY", re.IGNORECASE)
_MOTION = re.compile(r"\s*MOTION\s+Frames\s*:\s*\S+\s+Frame\s*Time\s*:\s*(\S+)", re.IGNORECASE)


@dataclass
class _Hierarchy:
    names: list[str] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    offsets: list[list[float]] = field(default_factory=list)
    channels: list[tuple[int, str]] = field(default_factory=list)  # joint, lower-case name


def read_bvh(path: Path) -> AnimatedRig:
    """End sites are named `<parent>/end`. The rows present count, whatever `Frames:` says."""
    with explained(f"Cannot read {path}"):
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"it is larger than {MAX_BYTES >> 20} MB")
        text = path.read_text("utf-8-sig", "replace")
        hierarchy, end = _read_hierarchy(text)
        if not (motion := _MOTION.match(text, end)):
            raise _unexpected(text, end, "MOTION, Frames: and Frame Time:")
        (frame_time,) = _numbers(motion[1], _line(text, motion.end()))
        if not 1 / 2000 <= frame_time <= 1:
            raise Refusal(f"its frame time is {frame_time:g} s, not between 0.0005 and 1")
        return _animate(hierarchy, _read_rows(text, motion.end(), hierarchy), frame_time)


def _read_hierarchy(text: str) -> tuple[_Hierarchy, int]:
    """The skeleton, and where in `text` it ends."""
    if not (opening := _OPENING.match(text)):
        raise Refusal("it does not start with HIERARCHY, as a BVH file in UTF-8 does")
    found, at, line = _Hierarchy(), opening.end(), _line(text, opening.end())
    stack: list[int] = []
    while stack or not found.names:
        match = _STATEMENT.match(text, at)
        if not match or not (stack or match["name"]):
            raise _unexpected(text, at, "a joint, OFFSET, CHANNELS or brace")
        at, line = match.end(), line + match[0].count("\n")
        if match["name"] or match["end"]:
            found.names.append((match["name"] or f"{found.names[stack[-1]]}/end").strip())
            found.parents.append(stack[-1] if stack else -1)
            found.offsets.append([0.0, 0.0, 0.0])
            stack.append(len(found.names) - 1)
        elif match["offset"]:
            found.offsets[stack[-1]] = _numbers(match["offset"], line)
        elif match["count"]:
            channels = match["channels"].lower().split()
            if len(channels) != int(match["count"]):
                raise Refusal(f"line {line} does not name {match['count']} channels")
            found.channels += [(stack[-1], channel) for channel in channels]
        else:
            stack.pop()
        if len(found.names) > MAX_JOINTS or len(found.channels) > 9 * MAX_JOINTS:
            raise Refusal(f"it has more than {MAX_JOINTS} joints")
        if len(stack) > MAX_DEPTH:
            raise Refusal(f"its joints are nested more than {MAX_DEPTH} deep")
    return found, at


def _read_rows(text: str, start: int, hierarchy: _Hierarchy) -> np.ndarray:
    """The channels' values [N, C]. A last row that was cut short is left out."""
    most, width = MAX_POSES // len(hierarchy.names), len(hierarchy.channels)
    if text.count("\n", start) > most:
        raise Refusal(f"it has more than {most:,} frames, the limit for a rig of its size")
    lines = text[start:].rstrip().split("\n")
    values, count = np.empty((len(lines), width)), 0
    for row, line in enumerate(lines, first := _line(text, start)):
        if found := len(line.split()):
            if found == width:
                values[count], count = _numbers(line, row), count + 1
            elif found > width or row < first + len(lines) - 1 or not count:
                raise Refusal(f"line {row} has {found} values for {width} channels")
    if not count:
        raise Refusal("it has no frames")
    return values[:count]


def _animate(hierarchy: _Hierarchy, values: np.ndarray, frame_time: float) -> AnimatedRig:
    rest = np.array(hierarchy.offsets)
    positions = np.tile(rest, (len(values), 1, 1))
    rotations = np.tile(np.eye(3), (len(values), len(rest), 1, 1))
    columns = list(zip(hierarchy.channels, values.T, strict=True))
    # Position channels replace the offset, but some writers fill those of fixed bones with zeros.
    moved = {0} | {j for (j, name), column in columns if name[1:] == "position" and column.any()}
    for (joint, name), column in columns:
        axis = "xyz".index(name[0])
        if name[1:] == "rotation":
            rotations[:, joint] @= from_vector(np.radians(column)[:, None] * np.eye(3)[axis])
        elif name[1:] == "position" and joint in moved:
            positions[:, joint, axis] = column
            if joint:
                rest[joint, axis] = np.median(column)
    for joint, parent in enumerate(hierarchy.parents[1:], 1):
        rest[joint] += rest[parent]
        bone = rotate(rotations[:, parent], positions[:, joint])
        positions[:, joint] = positions[:, parent] + bone
        rotations[:, joint] = rotations[:, parent] @ rotations[:, joint]
    return AnimatedRig(hierarchy.names, hierarchy.parents, rest, positions, rotations, frame_time)


def _numbers(text: str, line: int) -> list[float]:
    numbers = []
    for word in text.split():
        try:
            numbers.append(float(word))
            if not abs(numbers[-1]) < _MAX_VALUE:
                raise ValueError(word)
        except ValueError:
            raise Refusal(f"line {line} has {word[:20]!r} where a number belongs") from None
    return numbers


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _unexpected(text: str, position: int, expected: str) -> Refusal:
    if not (word := re.compile(r"\S{1,20}").search(text, position)):
        return Refusal(f"it ends where {expected} should follow")
    return Refusal(f"line {_line(text, word.start())} has {word[0]!r} in place of {expected}")

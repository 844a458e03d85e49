"""Telling the files that kinemix wrote from footage, characters and other people's work."""

import json
import re
import struct
import zipfile
from collections.abc import Callable
from pathlib import Path

from kinemix.core.errors import KinemixError

AUTHOR = "kinemix"  # in the field where each format names the program that wrote it
_HEAD = 1 << 16  # bytes that hold a BVH's hierarchy, or the header of an FBX
_MAX_JSON = 64 << 20  # bytes of a glb's description
_OUR_BVH = rb"HIERARCHY\nROOT Hips\n\{\n\tOFFSET 0 0 0\n.*\nFrame Time: \d\.\d{10}\n"


class WouldReplaceError(KinemixError):
    """An output's name is taken by a file that only `force` may replace."""


def refuse_foreign(path: Path, remedy: str) -> None:
    """Raise if `path` is a file of a kind that users bring, and kinemix did not write it."""
    check = _FOREIGN.get(path.suffix.lower())
    try:
        foreign = check and path.is_file() and path.stat().st_size and check(path)
    except OSError:  # what cannot be read cannot be vouched for
        foreign = True
    if foreign:
        raise WouldReplaceError(f"{path} exists, and is not an export of kinemix's. {remedy}")


def is_film(path: Path) -> bool:
    """Whether it is a video that kinemix exported. Editors write their own name in its place."""
    import av

    if path.suffix.lower() != ".mp4" or not path.is_file():
        return False
    try:
        with path.open("rb") as file, av.open(file, "r", "mp4", metadata_errors="ignore") as video:
            return video.metadata.get("encoder") == AUTHOR
    except (OSError, av.FFmpegError):
        return False


def is_track(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {"version.npy", "hypotheses.npy"} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def _foreign_bvh(path: Path) -> bool:
    head = _head(path)
    return b"HIERARCHY" in head.upper() and not re.match(_OUR_BVH, head, re.DOTALL)


def _foreign_gltf(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            (length,) = struct.unpack("<12xI4x", file.read(20))
            return json.loads(file.read(min(length, _MAX_JSON)))["asset"]["generator"] != AUTHOR
        except (struct.error, ValueError, KeyError, TypeError, RecursionError):
            return True


def _foreign_fbx(path: Path) -> bool:
    creator = b"CreatorS" + struct.pack("<I", len(AUTHOR)) + AUTHOR.encode()
    return creator not in _head(path)


# Tables and markers are missing here because kinemix never takes them as input.
_FOREIGN: dict[str, Callable[[Path], bool]] = {
    ".bvh": _foreign_bvh,
    ".fbx": _foreign_fbx,
    ".glb": _foreign_gltf,
    ".mp4": lambda path: not is_film(path),
    ".npz": lambda path: zipfile.is_zipfile(path) and not is_track(path),  # a model or a reference
    ".vrm": _foreign_gltf,
    ".vrma": _foreign_gltf,
}

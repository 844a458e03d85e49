"""The track file: plain arrays in an `.npz`, with all that replay, solving and export need."""

import math
import os
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from kinemix.core.body import skeleton, state
from kinemix.core.camera import Camera
from kinemix.core.cues.base import Status
from kinemix.core.errors import KinemixError
from kinemix.core.files import replacing
from kinemix.core.formats.take import Take
from kinemix.core.tracking.evidence import POINT_COUNT, Evidence, Sightings
from kinemix.core.tracking.poses import Poses
from kinemix.core.tracking.track import Track
from kinemix.models.mixture import MODES

VERSION = 1
MAX_FRAMES = 500_000
# A compressed file may unpack to this many bytes, or to this many times its size.
_FREE_BYTES, _MAX_RATIO = 64 << 20, 20
_MAX_TEXT = 4096  # characters

_J = len(skeleton.NAMES)
# Name: NumPy's letters for the kinds of value allowed, and the shape, with -1 for the frames.
_LAYOUT: dict[str, tuple[str, tuple[int, ...]]] = {
    "time": ("f", (-1,)),
    "status": ("iu", (-1,)),
    "window": ("f", (-1, 3)),
    "points": ("f", (-1, POINT_COUNT, 3)),
    "turn": ("f", (-1, 3)),
    "gates": ("f", (-1, MODES)),
    "means": ("f", (-1, MODES, state.SIZE)),
    "deviations": ("f", (-1, MODES, state.SIZE)),
    "hypotheses": ("f", (-1, MODES, _J, 3)),
    "weights": ("f", (-1, MODES)),
    "spread": ("f", (-1, MODES, _J, 3)),
    "view": ("f", (-1, 3, 3)),
    "eye": ("f", (-1, 3)),
    "rotations": ("f", (-1, _J, 3, 3)),
    "pixels": ("f", (-1, _J, 2)),
    "pins": ("i", (-1,)),
    "offsets": ("f", (_J, 3)),
    "camera": ("f", (3,)),
    "focal": ("f", ()),
    "causal": ("b", ()),
    "cue": ("U", ()),
    "model": ("U", ()),
    "source": ("U", ()),
}
# What zipfile and NumPy raise on files that are cut short, corrupted or something else.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, TokenError),
)


def save_track(track: Track, path: str | Path) -> None:
    with replacing(Path(path)) as draft:
        _save(track, draft)


def write(take: Take, path: Path) -> None:
    """Save the take's span. A track file keeps every decoded frame, in metres, where it was."""
    _save(take.track, path)


def _save(track: Track, path: Path) -> None:
    if len(track) > MAX_FRAMES:
        raise KinemixError(f"A track file holds {MAX_FRAMES:,} frames, not {len(track):,}.")
    evidence, camera = track.evidence, track.evidence.camera
    pins = np.full(len(track), -1, np.int8)
    for frame, mode in track.pins:
        pins[frame] = mode
    video = Path(evidence.source)
    arrays: dict[str, Any] = {
        "version": VERSION,
        "names": track.names,
        "parents": skeleton.PARENTS,
        "tracked": track.tracked,
        "joints": track.joints,
        **vars(evidence.sightings),
        **vars(track.poses),
        "pins": pins,
        "offsets": track.offsets,
        "camera": np.array([camera.width, camera.height, camera.focal], float),
        "focal": float(track.focal),
        "causal": track.causal,
        "cue": evidence.cue,
        "model": evidence.model,
        # A stream's address may hold a password, and is no use for replay.
        "source": "" if "://" in evidence.source or not video.name else str(video.absolute()),
    }
    with path.open("wb") as file:
        np.savez(file, **arrays)


def load_track(path: str | Path) -> Track:
    """Read a track, checking each array's size before its memory is taken."""
    path = Path(path)
    try:
        if not path.is_file():
            raise KinemixError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        with zipfile.ZipFile(path) as archive:
            arrays = _read_arrays(archive, path)
        _check_values(arrays)
    except OSError as error:
        raise KinemixError(f"Cannot read {path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise KinemixError(f"There is not enough memory to open {path}.") from error
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0][:100].rstrip(".") or "it is cut short"
        raise KinemixError(f"{path} is damaged or is not a kinemix track: {cause}.") from error
    width, height, focal = arrays["camera"].tolist()
    evidence = Evidence(
        Sightings(*(arrays[field.name] for field in fields(Sightings))),
        Camera(int(width), int(height), focal),
        str(arrays["cue"]),
        str(arrays["model"]),
        _find_video(str(arrays["source"]), path.parent),
    )
    poses = Poses(*(arrays[field.name] for field in fields(Poses)))
    pins = tuple((int(i), int(arrays["pins"][i])) for i in np.flatnonzero(arrays["pins"] >= 0))
    return Track(
        evidence, poses, arrays["offsets"], float(arrays["focal"]), bool(arrays["causal"]), pins
    )


def _read_arrays(archive: zipfile.ZipFile, path: Path) -> dict[str, np.ndarray]:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(_FREE_BYTES, _MAX_RATIO * path.stat().st_size):
        raise KinemixError(f"{path} would unpack to {unpacked >> 20:,} MB, too much for its size.")
    version = int(_read(archive, "version", "iu", ()))
    if version != VERSION:
        raise KinemixError(f"{path} has format version {version}; this kinemix reads {VERSION}.")
    frames = math.prod(_header(archive, "time")[0])
    if not 0 < frames <= MAX_FRAMES:
        raise KinemixError(f"{path} has {frames:,} frames, and a track holds 1 to {MAX_FRAMES:,}.")
    return {
        name: _read(archive, name, kinds, tuple(frames if n < 0 else n for n in shape))
        for name, (kinds, shape) in _LAYOUT.items()
    }


def _header(archive: zipfile.ZipFile, name: str) -> tuple[tuple[int, ...], np.dtype, int]:
    """An array's declared shape and type, and the bytes that are there for it."""
    member = archive.NameToInfo.get(f"{name}.npy")
    if member is None:
        raise ValueError(f"it has no {name}")
    # Only these two unpack in bounded steps.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is not packed as NumPy packs it")
    with archive.open(member) as file:
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError(f"{name} is not a plain array")
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        return shape, dtype, member.file_size - file.tell()


def _read(archive: zipfile.ZipFile, name: str, kinds: str, shape: tuple[int, ...]) -> np.ndarray:
    found, dtype, size = _header(archive, name)
    widest = 4 * _MAX_TEXT if kinds == "U" else 8
    if found != shape or dtype.kind not in kinds or dtype.itemsize > widest or not dtype.isnative:
        raise ValueError(f"{name} has the wrong shape or type")
    if size != math.prod(shape) * dtype.itemsize:
        raise ValueError(f"{name} is not as long as it says")
    with archive.open(f"{name}.npy") as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _check_values(arrays: dict[str, np.ndarray]) -> None:
    for name, array in arrays.items():
        rows = np.atleast_1d(array)
        if array.dtype.kind == "f" and not all(
            np.isfinite(rows[start : start + 4096]).all() for start in range(0, len(rows), 4096)
        ):
            raise ValueError(f"{name} holds numbers that are not finite")
    ranges = {
        "time": (0, 1e10),
        "status": (0, max(Status)),
        "pins": (-1, MODES - 1),
        "weights": (0, 1.001),
        "rotations": (-1.01, 1.01),
        "hypotheses": (-1e6, 1e6),
        "offsets": (-2, 2),
        "camera": (1, 1e6),
        "focal": (1, 1e6),
    }
    for name, (low, high) in ranges.items():
        if float(arrays[name].min()) < low or float(arrays[name].max()) > high:
            raise ValueError(f"{name} is out of range")
    if (np.diff(arrays["time"]) < 1e-7).any():
        raise ValueError("its time does not increase")
    offsets = arrays["offsets"]
    if np.linalg.norm(offsets[1:], axis=1).min() < 1e-4 or skeleton.stature(offsets) < 0.1:
        raise ValueError("its bones do not make a body")


def is_recording(source: str) -> bool:
    """Whether a track's `source`, which may be any text, is a file or folder, and no device."""
    return os.path.isfile(source) or os.path.isdir(source)  # noqa: PTH112, PTH113


def _find_video(source: str, folder: Path) -> str:
    """`source`, or its namesake in `folder` if the video has moved along with its track."""
    name = source.replace("\\", "/").rpartition("/")[2]
    moved = name and not is_recording(source) and is_recording(str(folder / name))
    return str(folder / name) if moved else source

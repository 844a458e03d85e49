"""The track file: plain arrays in an `.npz`, with all that replay, solving and export need."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from kinemix.core.archives import check_version, open_archive
from kinemix.core.body import skeleton, state
from kinemix.core.camera import Camera
from kinemix.core.cues.base import Status
from kinemix.core.errors import KinemixError
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.tracking.evidence import POINT_COUNT, Evidence, Sightings
from kinemix.core.tracking.poses import Poses
from kinemix.core.tracking.track import MAX_FRAMES, Track
from kinemix.models.mixture import MODES
from kinemix.models.rows import chunks

VERSION = 1
_MAX_BYTES = 6500 * MAX_FRAMES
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


def write(excerpt: Excerpt, path: Path) -> None:
    """Save the excerpt. A track file keeps every decoded frame, in metres, where it was."""
    track = excerpt.track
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
    path = Path(path)
    with open_archive(path, "track", _MAX_BYTES) as file:
        check_version(file, path, VERSION)
        frames = file["time"].size
        if not 0 < frames <= MAX_FRAMES:
            raise ValueError(f"it has {frames:,} frames, and a track holds 1 to {MAX_FRAMES:,}")
        arrays = {name: file[name] for name in _LAYOUT}
        _check_layout(arrays, frames)
        _check_values(arrays)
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


def _check_layout(arrays: dict[str, np.ndarray], frames: int) -> None:
    for name, (kinds, shape) in _LAYOUT.items():
        array, widest = arrays[name], 4 * _MAX_TEXT if kinds == "U" else 8
        fits = array.shape == tuple(frames if n < 0 else n for n in shape)
        if not fits or array.dtype.kind not in kinds or array.itemsize > widest:
            raise ValueError(f"{name} has the wrong shape or type")


def _check_values(arrays: dict[str, np.ndarray]) -> None:
    for name, array in arrays.items():
        rows = np.atleast_1d(array)
        finite = (np.isfinite(rows[part]).all() for part in chunks(len(rows)))
        if array.dtype.kind == "f" and not all(finite):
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

"""The track file: plain arrays in an `.npz`, with all that replay, solving and export need."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from kinemix.core.archives import check_version, open_archive
from kinemix.core.body import expressions, hand, state
from kinemix.core.body.skeleton import BODY, statures
from kinemix.core.camera import Camera
from kinemix.core.cues.face import points as face_points
from kinemix.core.errors import KinemixError
from kinemix.core.formats.edit_records import edit_arrays, pinned_edits, read_edits
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.video_paths import find_video, portable_path
from kinemix.core.scene.evidence import POINT_COUNT, Evidence, Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.source import Source
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import MAX_FRAMES, Track
from kinemix.core.scene.views import Shot, View
from kinemix.models.mixture import MODES
from kinemix.models.rows import Rows, chunks

VERSION = 2
_MAX_BYTES = 6500 * MAX_FRAMES
_MAX_TEXT = 4096  # characters

_J = len(BODY.names)
# Name: NumPy's letters for the kinds of value allowed, and the shape, with N frames and S shots.
Layout = dict[str, tuple[str, tuple[int | str, ...]]]
Arrays = dict[str, np.ndarray]
AnyRows = TypeVar("AnyRows", bound=Rows)

_VERSION_1: Layout = {
    "time": ("f", ("N",)),
    "status": ("iu", ("N",)),
    "window": ("f", ("N", 3)),
    "points": ("f", ("N", POINT_COUNT, 3)),
    "turn": ("f", ("N", 3)),
    "gates": ("f", ("N", MODES)),
    "means": ("f", ("N", MODES, state.SIZE)),
    "deviations": ("f", ("N", MODES, state.SIZE)),
    "hypotheses": ("f", ("N", MODES, _J, 3)),
    "weights": ("f", ("N", MODES)),
    "spread": ("f", ("N", MODES, _J, 3)),
    "view": ("f", ("N", 3, 3)),
    "eye": ("f", ("N", 3)),
    "rotations": ("f", ("N", _J, 3, 3)),
    "pixels": ("f", ("N", _J, 2)),
    "pins": ("i", ("N",)),
    "offsets": ("f", (_J, 3)),
    "camera": ("f", (3,)),
    "focal": ("f", ()),
    "causal": ("b", ()),
    "cue": ("U", ()),
    "model": ("U", ()),
    "source": ("U", ()),
}
_VERSION_2: Layout = {
    "shot": ("iu", ("N",)),
    "limb_gates": ("f", ("N", "L", MODES, MODES)),
    "second_peaks": ("f", ("N", "K", 3)),
    "contacts": ("f", ("N", 2)),
    "shot_focals": ("f", ("S",)),
    "shot_rotations": ("f", ("S", 3, 3)),
    "shot_positions": ("f", ("S", 3)),
    "fingerprint": ("U", ()),
    "rotate": ("iu", ()),
    "slowdown": ("f", ()),
    "edits": ("U", ("E",)),
}
_FACE: Layout = {
    "face_points": ("f", ("N", "P", 3)),
    "face_turn": ("f", ("N", "T")),
    "face_measures": ("f", ("N", "face measures")),
    "face": ("f", ("N", "F")),
    "face_names": ("U", ("F",)),
}
_HANDS: Layout = {
    "hand_points": ("f", ("N", "H", hand.POINT_COUNT, 3)),
    "hand_weights": ("f", ("N", "H")),
    "fingers": ("f", ("N", "H", hand.ANGLE_COUNT)),
    "hands_seen": ("b", ("N", "H")),
    "hand_pixels": ("f", ("N", "H", hand.POINT_COUNT, 2)),
}
_SHOTS = "shot_focals", "shot_rotations", "shot_positions"
_RANGES = {
    "time": (0, 1e10),
    "status": (0, max(Status)),
    "pins": (-1, MODES - 1),
    "weights": (0, 1.001),
    "rotations": (-1.01, 1.01),
    "hypotheses": (-1e6, 1e6),
    "offsets": (-2, 2),
    "camera": (1, 1e6),
    "focal": (1, 1e6),
    "shot": (0, MAX_FRAMES),
    "limb_gates": (0, 1),
    "contacts": (0, 1),
    "face": (0, 1),
    "hand_points": (-1e6, 1e6),
    "hand_weights": (0, 1),
    "fingers": (-np.pi, np.pi),
    "shot_focals": (1, 1e6),
    "shot_rotations": (-1.01, 1.01),
    "shot_positions": (-1e6, 1e6),
    "rotate": (0, 270),
    "slowdown": (1e-3, 1e4),
}


def write(excerpt: Excerpt, path: Path) -> None:
    """Save the excerpt. A track file keeps every decoded frame, in metres, where it was."""
    track = excerpt.track
    if len(track) > MAX_FRAMES:
        raise KinemixError(f"A track file holds {MAX_FRAMES:,} frames, not {len(track):,}.")
    evidence, camera, shots = track.evidence, track.evidence.camera, track.views[0].shots
    arrays: dict[str, Any] = {
        "version": VERSION,
        "names": track.names,
        "parents": BODY.parents,
        "tracked": track.tracked,
        "joints": track.joints,
        **vars(evidence.sightings),
        **vars(track.poses),
        "hands": track.hands,
        "actions": track.actions,
        "action_names": track.action_names,
        "face_seen": track.face_seen,
        "face_names": np.array(track.face_names, str),
        **edit_arrays(track),
        "offsets": track.skeleton.offsets,
        "camera": np.array([camera.width, camera.height, camera.focal], float),
        "focal": float(track.focal),
        "shot_focals": np.array([shot.camera.focal for shot in shots], float),
        "shot_rotations": [shot.rotation for shot in shots],
        "shot_positions": [shot.position for shot in shots],
        "causal": track.causal,
        "cue": evidence.cue,
        "model": Path(evidence.model).name,
        "source": portable_path(evidence.source.path, path.parent),
        "fingerprint": evidence.source.fingerprint,
        "rotate": evidence.source.rotate,
        "slowdown": float(evidence.source.slowdown),
    }
    with path.open("wb") as file:
        np.savez(file, **arrays)


def load_track(path: str | Path) -> Track:
    path = Path(path)
    with open_archive(path, "track", _MAX_BYTES) as file:
        version = check_version(file, path, VERSION)
        frames = file["time"].size
        if not 0 < frames <= MAX_FRAMES:
            raise ValueError(f"it has {frames:,} frames, and a track holds 1 to {MAX_FRAMES:,}")
        arrays = _read(file, _VERSION_1, {"N": frames})
        _check_body(arrays)
        if version > 1:
            arrays |= _read(file, _VERSION_2 | _FACE | _HANDS, {"N": frames})
            _check_face(arrays)
            if arrays["fingers"].shape[1] not in (0, 2):
                raise ValueError("its hands are not a pair")
        else:
            arrays |= _migrate(arrays)
        if arrays["shot"][-1] >= len(arrays["shot_focals"]) or (np.diff(arrays["shot"]) < 0).any():
            raise ValueError("its shots are out of order")
        edits = (
            read_edits(arrays["edits"], frames)
            if version > 1
            else pinned_edits(arrays["pins"], _rows(Sightings, arrays))
        )
    camera = _camera(arrays)
    source = Source(
        find_video(str(arrays["source"]), path.parent, str(arrays["fingerprint"])),
        str(arrays["fingerprint"]),
        int(arrays["rotate"]),
        float(arrays["slowdown"]),
    )
    sightings, poses = _rows(Sightings, arrays), _rows(Poses, arrays)
    evidence = Evidence(sightings, camera, str(arrays["cue"]), str(arrays["model"]), source)
    shots = tuple(
        Shot(replace(camera, focal=float(focal)), rotation, position)
        for focal, rotation, position in zip(*(arrays[name] for name in _SHOTS), strict=True)
    )
    skeleton = BODY.with_offsets(arrays["offsets"])
    return Track(evidence, poses, skeleton, (View(shots),), bool(arrays["causal"]), edits)


def _rows(kind: type[AnyRows], arrays: Arrays) -> AnyRows:
    return kind(*(arrays[name] for name in kind.__annotations__))


def _camera(arrays: Arrays) -> Camera:
    width, height, focal = arrays["camera"].tolist()
    return Camera(int(width), int(height), focal)


def _migrate(old: Arrays) -> Arrays:
    """What version 2 adds, for the arrays of a version 1 file. It had one shot."""
    likeliest = old["means"][np.arange(len(old["time"])), old["gates"].argmax(1)]
    blank = vars(Sightings.blank(old["time"][:0])) | vars(Poses.empty(0))
    new = {
        name: np.zeros((len(old["time"]), *column.shape[1:]), column.dtype)
        for name, column in blank.items()
        if name not in old
    }
    new |= {
        "contacts": (likeliest[:, state.CONTACTS] > 0.5).astype(np.float32),
        "fingerprint": np.array(""),
        "rotate": np.array(0),
        "slowdown": np.array(1.0),
    }
    camera = replace(_camera(old), focal=float(old["focal"]))
    (shot,) = View.showing(_rows(Poses, old | new), _rows(Sightings, old | new), camera).shots
    columns = np.array([camera.focal]), shot.rotation[None], shot.position[None]
    return new | dict(zip(_SHOTS, columns, strict=True))


def _read(file: Mapping[str, np.ndarray], layout: Layout, sizes: dict[str, int]) -> Arrays:
    """The arrays of `layout`, checked. A letter in a shape is the same size wherever it stands."""
    arrays = {name: file[name] for name in layout}
    for name, (kinds, shape) in layout.items():
        array, widest = arrays[name], 4 * _MAX_TEXT if kinds == "U" else 8
        wanted = tuple(
            sizes.setdefault(size, found) if isinstance(size, str) else size
            for size, found in zip(shape, array.shape, strict=False)
        )
        fits = array.ndim == len(shape) and array.shape == wanted
        if not fits or array.dtype.kind not in kinds or array.itemsize > widest:
            raise ValueError(f"{name} has the wrong shape or type")
    _check_values(arrays)
    return arrays


def _check_values(arrays: Arrays) -> None:
    for name, array in arrays.items():
        rows = np.atleast_1d(array)
        finite = (np.isfinite(rows[part]).all() for part in chunks(len(rows)))
        if array.dtype.kind == "f" and not all(finite):
            raise ValueError(f"{name} holds numbers that are not finite")
        if name in _RANGES and array.size:
            low, high = _RANGES[name]
            if float(array.min()) < low or float(array.max()) > high:
                raise ValueError(f"{name} is out of range")


def _check_face(arrays: Arrays) -> None:
    names = tuple(arrays["face_names"])
    sizes = [arrays[f"face_{name}"].shape[1] for name in ("points", "turn", "measures")]
    known = expressions.NAMES, face_points.COUNT, 3, len(face_points.MEASURES)
    if (names, *sizes) not in (((), 0, 0, 0), known):
        raise ValueError("its face is not one that this version knows")


def _check_body(arrays: Arrays) -> None:
    if (np.diff(arrays["time"]) < 1e-7).any():
        raise ValueError("its time does not increase")
    offsets = arrays["offsets"]
    if np.linalg.norm(offsets[1:], axis=1).min() < 1e-4 or statures(offsets) < 0.1:
        raise ValueError("its bones do not make a body")

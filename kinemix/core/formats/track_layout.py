"""The arrays of a track file, and the checks on them. A failed one raises `ValueError`."""

from collections.abc import Mapping

import numpy as np

from kinemix.core.body import expressions, hand, state
from kinemix.core.body.skeleton import BODY, statures
from kinemix.core.cues.face import points as face_points
from kinemix.core.scene.evidence import POINT_COUNT, Sightings
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import MAX_FRAMES
from kinemix.models.mixture import MODES
from kinemix.models.rows import chunks

_MAX_TEXT = 4096  # characters

_J = len(BODY.names)
# Name: NumPy's letters for the kinds of value allowed, and the shape, with N frames and S shots.
Layout = dict[str, tuple[str, tuple[int | str, ...]]]
Arrays = dict[str, np.ndarray]

VERSION_1: Layout = {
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
_ADDED: Layout = {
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
VERSION_2 = _ADDED | _FACE | _HANDS  # beyond those of version 1
_SEEN = (
    *Sightings.__annotations__,
    "camera",
    "cue",
    "model",
    "source",
    "fingerprint",
    "rotate",
    "slowdown",
)
# What each of several cameras saw, and where it stood, under the prefixes view1_, view2_, ...
VIEW: Layout = {name: (VERSION_1 | VERSION_2)[name] for name in _SEEN} | {
    "offset": ("f", ()),
    "focal": ("f", ()),
    "rotation": ("f", (3, 3)),
    "position": ("f", (3,)),
}
SHOTS = "shot_focals", "shot_rotations", "shot_positions"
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
    "offset": (-1e10, 1e10),
    "rotation": (-1.01, 1.01),
    "position": (-1e6, 1e6),
    "rotate": (0, 270),
    "slowdown": (1e-3, 1e4),
}


def read(file: Mapping[str, np.ndarray], layout: Layout, prefix: str = "") -> Arrays:
    """The arrays of `layout`, checked. A letter in a shape is the same size wherever it stands."""
    frames = file[prefix + "time"].size
    if not 0 < frames <= MAX_FRAMES:
        raise ValueError(f"it has {frames:,} frames, and a track holds 1 to {MAX_FRAMES:,}")
    arrays, sizes = {name: file[prefix + name] for name in layout}, {"N": frames}
    for name, (kinds, shape) in layout.items():
        array, widest = arrays[name], 4 * _MAX_TEXT if kinds == "U" else 8
        wanted = tuple(
            sizes.setdefault(size, found) if isinstance(size, str) else size
            for size, found in zip(shape, array.shape, strict=False)
        )
        fits = array.ndim == len(shape) and array.shape == wanted
        if not fits or array.dtype.kind not in kinds or array.itemsize > widest:
            raise ValueError(f"{prefix}{name} has the wrong shape or type")
    _check_values(arrays)
    if (np.diff(arrays["time"]) < 1e-7).any():
        raise ValueError("its time does not increase")
    if arrays.get("rotate", 0) % 90:
        raise ValueError("its video is not turned by a quarter")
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


def check_details(arrays: Arrays) -> None:
    names = tuple(arrays["face_names"])
    sizes = [arrays[f"face_{name}"].shape[1] for name in ("points", "turn", "measures")]
    known = expressions.NAMES, face_points.COUNT, 3, len(face_points.MEASURES)
    if (names, *sizes) not in (((), 0, 0, 0), known):
        raise ValueError("its face is not one that this version knows")
    if arrays["fingers"].shape[1] not in (0, 2):
        raise ValueError("its hands are not a pair")


def check_body(arrays: Arrays) -> None:
    offsets = arrays["offsets"]
    if np.linalg.norm(offsets[1:], axis=1).min() < 1e-4 or statures(offsets) < 0.1:
        raise ValueError("its bones do not make a body")

"""The arrays of a track file, and the checks on them. A failed one raises `ValueError`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from kinemix.core.body import expressions, hand, state
from kinemix.core.body.limbs import CHAINS
from kinemix.core.body.rotations import cross
from kinemix.core.body.skeleton import BODY, LIMBS, statures
from kinemix.core.cues.face import points as face_points
from kinemix.core.scene.evidence import POINT_COUNT, Sightings
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import MAX_FRAMES
from kinemix.models.mixture import MODES
from kinemix.models.rows import chunks

MAX_PIXELS = 1e6  # of a picture's side, a focal length or a place in the picture
_MAX_TEXT = 4096  # characters

_J = len(BODY.names)
# Name: NumPy's letters for the kinds of value allowed, and the shape, with N frames, S shots and
# E edits. The other named sizes are those of `_OPTIONAL`.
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
    "limb_gates": ("f", ("N", "limbs", MODES, MODES)),
    "second_peaks": ("f", ("N", "peaks", 3)),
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
    "face_points": ("f", ("N", "face points", 3)),
    "face_turn": ("f", ("N", "face axes")),
    "face_measures": ("f", ("N", "face measures")),
    "face": ("f", ("N", "expressions")),
    "face_names": ("U", ("expressions",)),
}
_HANDS: Layout = {
    "hand_points": ("f", ("N", "hands", hand.POINT_COUNT, 3)),
    "hand_weights": ("f", ("N", "hands")),
    "fingers": ("f", ("N", "hands", hand.ANGLE_COUNT)),
    "hands_seen": ("b", ("N", "hands")),
    "hand_pixels": ("f", ("N", "hands", hand.POINT_COUNT, 2)),
}
VERSION_2 = _ADDED | _FACE | _HANDS  # beyond those of version 1
_ALL = VERSION_1 | VERSION_2
SIGHTINGS: Layout = {name: _ALL[name] for name in Sightings.__annotations__}
_SEEN = *SIGHTINGS, "camera", "cue", "model", "source", "fingerprint", "rotate", "slowdown"
# What each of several cameras saw, and where it stood, under the prefixes view1_, view2_, ...
VIEW: Layout = {name: _ALL[name] for name in _SEEN} | {
    "offset": ("f", ()),
    "focal": ("f", ()),
    "rotation": ("f", (3, 3)),
    "position": ("f", (3,)),
}
SHOTS = "shot_focals", "shot_rotations", "shot_positions"
# The sizes of a group are either all as given here, or all 0.
_OPTIONAL = (
    {"limbs": len(CHAINS)},
    {"peaks": len(LIMBS)},
    {"hands": 2},
    {
        "face points": face_points.COUNT,
        "face axes": 3,
        "face measures": len(face_points.MEASURES),
        "expressions": len(expressions.NAMES),
    },
)
# The ranges lie far beyond what tracking gives, and short of what would overflow in solving.
_ANY, _FULL = (-1e9, 1e9), 1.001
_RANGES = {
    name: bounds
    for names, bounds in {
        "time": (0, 1e10),
        "offset": (-1e10, 1e10),
        "slowdown": (1e-3, 1e4),
        "status": (0, max(Status)),
        "shot": (0, MAX_FRAMES),
        "pins": (-1, MODES - 1),
        "rotate": (0, 270),
        "camera focal shot_focals": (1, MAX_PIXELS),
        "gates limb_gates weights contacts face hand_weights": (0, _FULL),
        "means": (-state.WILDEST, state.WILDEST),
        "deviations spread": (0, 1e5),
        "turn face_turn": (-1e3, 1e3),
        "window points face_points hand_points": (-MAX_PIXELS, MAX_PIXELS),
        "hypotheses eye shot_positions position": (-1e6, 1e6),
        "offsets": (-2, 2),
        "fingers": (-np.pi, np.pi),
    }.items()
    for name in names.split()
}
_ROTATIONS = "rotations", "view", "shot_rotations", "rotation"
_SKEW = 0.05  # by which a rotation's axes may miss being of unit length and at right angles
_SHORTEST_STEP = 1e-7  # seconds between frames
_SHORTEST_BONE, _SMALLEST_BODY = 1e-4, 0.1  # metres


def read(file: Mapping[str, np.ndarray], layout: Layout, prefix: str = "") -> Arrays:
    """The arrays of `layout`, checked."""
    frames = file[prefix + "time"].size
    if not 0 < frames <= MAX_FRAMES:
        raise ValueError(f"it has {frames:,} frames, and a track holds 1 to {MAX_FRAMES:,}")
    arrays = {name: file[prefix + name] for name in layout}
    check_shapes(arrays, layout)
    for name, array in arrays.items():
        if array.dtype.kind != "U" and array.size:
            _check_values(name, array)
    for fault, sound in _rules(arrays):
        if not sound:
            raise ValueError(fault)
    return arrays


def check_shapes(arrays: Arrays, layout: Layout) -> None:
    """A named size is the same wherever it stands."""
    sizes: dict[str, int] = {}
    for name, (kinds, shape) in layout.items():
        array, widest = arrays[name], 4 * _MAX_TEXT if kinds == "U" else 8
        wanted = tuple(
            sizes.setdefault(size, found) if isinstance(size, str) else size
            for size, found in zip(shape, array.shape, strict=False)
        )
        fits = array.ndim == len(shape) and array.shape == wanted
        if not fits or array.dtype.kind not in kinds or array.itemsize > widest:
            raise ValueError(f"{name} has the wrong shape or type")
    for group in _OPTIONAL:
        found = {name: sizes[name] for name in group if name in sizes}
        if any(found.values()) and not found.items() <= group.items():
            raise ValueError(f"it has the wrong number of {' or '.join(found)}")


def _check_values(name: str, array: np.ndarray) -> None:
    least, most = _extremes(array)
    low, high = _RANGES.get(name, _ANY)
    if not np.isfinite([least, most]).all():
        raise ValueError(f"{name} holds numbers that are not finite")
    if least < low or most > high:
        raise ValueError(f"{name} is out of range")
    if name in _ROTATIONS:
        matrices = array.reshape(-1, 3, 3)
        if not all(_are_rotations(matrices[part]) for part in chunks(len(matrices))):
            raise ValueError(f"{name} holds a matrix that is no rotation")


def _extremes(array: np.ndarray) -> tuple[float, float]:
    """The least and the greatest value, or NaN."""
    if array.dtype == np.float16:  # NumPy compares these twenty times slower than their bits
        ends = [end(array.view(kind)) for kind in ("i2", "u2") for end in (np.min, np.max)]
        array = np.array([end.view(np.float16) for end in ends])
    return float(array.min()), float(array.max())


def _are_rotations(matrices: np.ndarray) -> bool:
    x, y, z = matrices.astype(float).swapaxes(0, 1)
    misses = cross(x, y) - z, cross(y, z) - x, np.vecdot(x, x) - 1
    return all(np.abs(miss).max() < _SKEW for miss in misses)


def _rules(arrays: Arrays) -> Iterator[tuple[str, Any]]:
    """Each fault that involves several values, and whether the `arrays` are free of it."""
    tracked = arrays["status"] == Status.TRACKED
    yield "its time does not increase", (np.diff(arrays["time"]) >= _SHORTEST_STEP).all()
    yield "a window has no size", (arrays["window"][tracked, 2] >= 1).all()
    least, most = _extremes(arrays["points"][..., 2])
    yield "a visibility is out of range", least >= -_FULL and most <= _FULL
    yield "a frame has no mode", arrays["gates"][tracked].any(1).all()
    yield "its video is not turned by a quarter", arrays.get("rotate", 0) % 90 == 0
    if (shot := arrays.get("shot")) is not None:
        count = len(arrays.get("shot_focals", shot))
        yield "its shots are out of order", (shot[1:] >= shot[:-1]).all() and shot[-1] < count
    if (offsets := arrays.get("offsets")) is not None:
        long = np.linalg.norm(offsets[1:], axis=1).min() > _SHORTEST_BONE
        yield "its bones do not make a body", long and statures(offsets) > _SMALLEST_BODY
    if (names := arrays.get("face_names")) is not None:
        yield "its face is not one that this version knows", tuple(names) in ((), expressions.NAMES)

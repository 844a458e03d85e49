"""The track file: plain arrays in an `.npz`, with all that replay, solving and export need."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from kinemix.core.archives import check_version, open_archive
from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY
from kinemix.core.camera import Camera
from kinemix.core.errors import KinemixError, explained
from kinemix.core.formats.edit_records import edit_arrays, pinned_edits, read_edits
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.track_layout import (
    SHOTS,
    VERSION_1,
    VERSION_2,
    VIEW,
    Arrays,
    read,
)
from kinemix.core.formats.video_paths import find_video, portable_path
from kinemix.core.scene import storage
from kinemix.core.scene.evidence import Evidence, Sightings, ViewEvidence
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.settings import MAX_VIEWS
from kinemix.core.scene.source import Source
from kinemix.core.scene.track import MAX_FRAMES, Track
from kinemix.core.scene.views import Shot, View, further_views
from kinemix.models.rows import Rows

VERSION = 2
MAX_BYTES = 25_000 * MAX_FRAMES  # enough for hands, face and four views

AnyRows = TypeVar("AnyRows", bound=Rows)


def write(excerpt: Excerpt, path: Path) -> None:
    """Save the excerpt. A track file keeps every decoded frame, in metres, where it was."""
    track = excerpt.track
    if len(track) > MAX_FRAMES:
        raise KinemixError(f"A track file holds {MAX_FRAMES:,} frames, not {len(track):,}.")
    evidence, shots = track.evidence, track.views[0].shots
    arrays: dict[str, Any] = {
        "version": VERSION,
        "names": track.names,
        "parents": BODY.parents,
        "tracked": track.tracked,
        "joints": track.joints,
        **_evidence_arrays(evidence, path.parent),
        **vars(track.poses),
        "hands": track.hands,
        "actions": track.actions,
        "action_names": track.action_names,
        "face_seen": track.face_seen,
        "face_names": np.array(track.face_names, str),
        **edit_arrays(track),
        "offsets": track.skeleton.offsets,
        "focal": float(track.focal),
        "shot_focals": np.array([shot.camera.focal for shot in shots], float),
        "shot_rotations": [shot.rotation for shot in shots],
        "shot_positions": [shot.position for shot in shots],
        "causal": track.causal,
    }
    for number, view in enumerate(evidence.views, 1):
        own = vars(view) | _evidence_arrays(view.evidence, path.parent)
        arrays |= {f"view{number}_{name}": own[name] for name in VIEW}
    with explained("This track could not be opened again", ValueError):
        read({name: np.asarray(value) for name, value in arrays.items()}, VERSION_1 | VERSION_2)
    with path.open("wb") as file:
        np.savez(file, **arrays)


def load_track(path: str | Path) -> Track:
    path = Path(path)
    with open_archive(path, "track", MAX_BYTES, storage.zeros) as file:
        version = check_version(file, path, VERSION)
        arrays = read(file, VERSION_1 | VERSION_2 if version > 1 else VERSION_1)
        if version == 1:
            arrays |= _migrate(arrays)
        prefixes = (f"view{number + 1}_" for number in range(MAX_VIEWS))
        seen = [read(file, VIEW, prefix) for prefix in prefixes if prefix + "time" in file]
        edits = (
            read_edits(arrays["edits"], len(arrays["time"]), max(len(seen), 1))
            if version > 1
            else pinned_edits(arrays["pins"], _rows(Sightings, arrays))
        )
    views = tuple(
        ViewEvidence(
            _evidence(own, path.parent),
            float(own["offset"]),
            float(own["focal"]),
            own["rotation"],
            own["position"],
        )
        for own in seen
    )
    evidence, poses = replace(_evidence(arrays, path.parent), views=views), _rows(Poses, arrays)
    shots = tuple(
        Shot(replace(evidence.camera, focal=float(focal)), rotation, position)
        for focal, rotation, position in zip(*(arrays[name] for name in SHOTS), strict=True)
    )
    skeleton = BODY.with_offsets(arrays["offsets"])
    cameras = View(shots), *further_views(evidence, shots[0], skeleton.scale)
    return Track(evidence, poses, skeleton, cameras, bool(arrays["causal"]), edits)


def _evidence_arrays(evidence: Evidence, folder: Path) -> dict[str, Any]:
    camera, source = evidence.camera, evidence.source
    return vars(evidence.sightings) | {
        "camera": np.array([camera.width, camera.height, camera.focal], float),
        "cue": evidence.cue,
        "model": Path(evidence.model).name,
        "source": portable_path(source.path, folder),
        "fingerprint": source.fingerprint,
        "rotate": source.rotate,
        "slowdown": float(source.slowdown),
    }


def _evidence(arrays: Arrays, folder: Path) -> Evidence:
    fingerprint = str(arrays["fingerprint"])
    video = find_video(str(arrays["source"]), folder, fingerprint)
    source = Source(video, fingerprint, int(arrays["rotate"]), float(arrays["slowdown"]))
    made = str(arrays["cue"]), str(arrays["model"])
    return Evidence(_rows(Sightings, arrays), _camera(arrays), *made, source)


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
    return new | dict(zip(SHOTS, columns, strict=True))

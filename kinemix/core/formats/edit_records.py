"""A track's edits as arrays of its file: `edits`, a line of JSON each, and `pins`."""

import json
from dataclasses import asdict
from typing import get_args

import numpy as np

from kinemix.core.errors import KinemixError
from kinemix.core.scene.choices import mode_choice, nearest_mode
from kinemix.core.scene.edits import Choose, Edit, Move, Smooth, check_frame
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.track import Track

_KINDS = {kind.__name__: kind for kind in get_args(Edit)}
_NONSENSE = KinemixError, LookupError, OverflowError, RecursionError, TypeError, ValueError


def edit_arrays(track: Track) -> dict[str, np.ndarray]:
    pins = np.full(len(track), -1, np.int8)
    for edit in track.edits:
        if isinstance(edit, Choose):
            pins[edit.frame] = nearest_mode(track.evidence.sightings, edit)
    records = [json.dumps({"edit": type(edit).__name__, **asdict(edit)}) for edit in track.edits]
    return {"pins": pins, "edits": np.array(records, str)}


def read_edits(records: np.ndarray, frames: int, views: int) -> tuple[Edit, ...]:
    """Raises `ValueError` for a record that is no edit of a take with so many frames and views."""
    edits = []
    for number, record in enumerate(records.tolist(), 1):
        try:
            fields = dict(json.loads(record))
            edits.append(edit := _KINDS[fields.pop("edit")](**fields))
            if not isinstance(edit, Smooth):
                check_frame(edit.end, frames)
            if isinstance(edit, Move) and edit.view >= views:
                raise IndexError(edit.view)
        except _NONSENSE as error:
            raise ValueError(f"its edit number {number} makes no sense") from error
    return tuple(edits)


def pinned_edits(pins: np.ndarray, sightings: Sightings) -> tuple[Edit, ...]:
    """The edits of a version 1 file, which had only `pins` [N]."""
    rows = np.flatnonzero(pins >= 0).tolist()
    return tuple(mode_choice(sightings, row, pins[row]) for row in rows)

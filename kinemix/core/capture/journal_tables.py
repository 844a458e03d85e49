"""The tables of a journal, and the way from their rows to `Sightings`.

Each row names its layout, which lists its columns, so the file stays readable as `Sightings` grows.
A frame has a row for each tracklet in view, and one without a tracklet for what everybody shares.
"""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing

import numpy as np

from kinemix.core.formats.track_layout import SIGHTINGS, check_shapes, read
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.track import MAX_FRAMES

TABLES = (
    "CREATE TABLE header (json)",
    "CREATE TABLE layouts (id INTEGER PRIMARY KEY, json)",
    "CREATE TABLE sightings (frame, tracklet, layout, row)",
    "CREATE TABLE tracklets (id INTEGER PRIMARY KEY, person, followed)",
)
_ROWS_OF = """
SELECT frame, layout, row FROM sightings WHERE tracklet IS NULL
UNION ALL SELECT frame, layout, row FROM sightings
WHERE tracklet IN (SELECT id FROM tracklets WHERE person = ?)
"""
# Version 0.1.0 kept one person's rows, of this one layout, in the table `frames`.
_FIRST_TABLES = "CREATE TABLE header (json)", "CREATE TABLE frames (row)"
_FIRST_LAYOUT = [
    ["time", "<f8", []],
    ["status", "|u1", []],
    ["window", "<f4", [3]],
    ["points", "<f4", [33, 3]],
    ["turn", "<f4", [3]],
    ["gates", "<f4", [5]],
    ["means", "<f2", [5, 110]],
    ["deviations", "<f2", [5, 110]],
]
_MIGRATION = f"""
CREATE TEMP VIEW layouts AS SELECT 1 AS id, '{json.dumps(_FIRST_LAYOUT)}' AS json;
CREATE TEMP VIEW sightings AS
    SELECT rowid - 1 AS frame, NULL AS tracklet, 1 AS layout, row FROM frames;
CREATE TEMP TABLE tracklets (id, person, followed);
"""


def open_tables(file: sqlite3.Connection) -> None:
    """Make a journal of any version readable. Other tables or views could compute for ever."""
    found = {sql for (sql,) in file.execute("SELECT sql FROM sqlite_master").fetchall()}
    if found == set(_FIRST_TABLES):
        file.executescript(_MIGRATION)
    elif found != set(TABLES):
        raise ValueError("its tables are not a journal's")


def layout_of(columns: Mapping[str, np.ndarray]) -> str:
    return json.dumps([[name, array.dtype.str, array.shape[1:]] for name, array in columns.items()])


def read_sightings(file: sqlite3.Connection, person: int | None) -> Sightings:
    """Checked as a track's are. A column that a row lacks is as in a blank row."""
    ((count,),) = file.execute("SELECT count(*) FROM sightings WHERE tracklet IS NULL").fetchall()
    if count > MAX_FRAMES:
        raise ValueError(f"it has more than {MAX_FRAMES:,} frames")
    columns = dict(vars(Sightings.blank(np.zeros(count))))
    layouts = file.execute("SELECT id, json FROM layouts").fetchall()
    kinds = {number: _row_type(text) for number, text in layouts}
    filled = {
        number: [name for name in kind.names or () if name in columns and kind[name].itemsize]
        for number, kind in kinds.items()
    }
    for number, names in filled.items():
        for name in (name for name in names if 0 in columns[name].shape[1:]):
            columns[name] = np.zeros((count, *kinds[number][name].shape), columns[name].dtype)
    with closing(file.execute(_ROWS_OF, [person])) as rows, np.errstate(all="ignore"):
        for frame, number, data in rows:
            if frame not in range(count) or len(data) != kinds[number].itemsize:
                raise ValueError("a frame is missing or cut short")
            (row,) = np.frombuffer(data, kinds[number])
            for name in filled[number]:
                columns[name][frame] = row[name]
    columns["shot"] -= columns["shot"][:1]  # the camera may have run before the take
    return Sightings(**(read(columns, SIGHTINGS) if count else columns))


def _row_type(layout: str) -> np.dtype:
    kind = np.dtype([(name, code, tuple(shape)) for name, code, shape in json.loads(layout)])
    none = np.zeros(0, kind)
    columns = vars(Sightings.blank(np.zeros(0))) | {name: none[name] for name in kind.names or ()}
    check_shapes(columns, SIGHTINGS)
    return kind

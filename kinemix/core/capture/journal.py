"""A take on disk, frame by frame, so that a crash loses nothing.

It is an SQLite file: each frame is one transaction, and the lock that lasts while the file is open
tells a running take from an abandoned one. Each row names its layout, which lists its columns, so
the file stays readable as `Sightings` grows. A frame has a row for each tracklet in view, and one
without a tracklet for what everybody shares.
"""

import json
import sqlite3
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from platformdirs import user_data_path

from kinemix.core.camera import Camera
from kinemix.core.errors import KinemixError
from kinemix.core.files import fingerprint
from kinemix.core.people.selection import PROBATION
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.scene import Scene
from kinemix.core.scene.source import Source
from kinemix.core.scene.status import Status
from kinemix.core.solving.solve import solve_scene

_TABLES = """
PRAGMA journal_mode=WAL;
CREATE TABLE header (json);
CREATE TABLE layouts (id INTEGER PRIMARY KEY, json);
CREATE TABLE sightings (frame, tracklet, layout, row);
CREATE TABLE tracklets (id INTEGER PRIMARY KEY, person, followed);
"""
_SHARED = "time", "status", "shot", "turn"
_NOTE_TRACKLET = """
INSERT INTO tracklets VALUES (?1, ?2, ?3)
ON CONFLICT (id) DO UPDATE SET person = ?2, followed = followed + ?3
"""
_ROWS_OF = """
SELECT frame, layout, row FROM sightings WHERE tracklet IS NULL
UNION ALL SELECT frame, layout, row FROM sightings
WHERE tracklet IN (SELECT id FROM tracklets WHERE person = ?)
"""
# Version 0.1.0 kept one person's rows, of this one layout, in the table `frames`.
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


@dataclass(frozen=True)
class Entry:
    """One person in one frame."""

    tracklet: int  # numbers the unbroken sights of anybody
    person: int  # the latest word on a tracklet holds for all of it
    followed: bool
    sighting: Sightings  # one row


@dataclass(frozen=True)
class Header:
    """All that solving needs beyond the frames."""

    name: str
    camera: Camera
    cue: str
    model: str
    video: str
    height: float
    focal: float | None


class Journal:
    """Use it from one thread at a time. Leaving a `with` block closes it, and keeps the file."""

    def __init__(self, path: Path, header: Header | None = None) -> None:
        """Open and lock the journal at `path`, which is new if `header` is given."""
        self.path = path
        self._layouts: dict[str, int] = {}
        self._frames = 0
        self._file = sqlite3.connect(path, 0, isolation_level=None, check_same_thread=False)
        try:
            self._file.executescript("PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=NORMAL")
            if header:
                self._file.executescript(_TABLES)
                self._file.execute("INSERT INTO header VALUES (?)", [json.dumps(asdict(header))])
            elif self._file.execute("PRAGMA table_info(frames)").fetchall():
                self._file.executescript(_MIGRATION)
            fields = json.loads(self._file.execute("SELECT json FROM header").fetchone()[0])
            self.header = replace(Header(**fields), camera=Camera(**fields["camera"]))
        except BaseException:
            self._file.close()
            raise

    @staticmethod
    def usual_folder() -> Path:
        return user_data_path("kinemix", appauthor=False) / "takes"

    @classmethod
    def create(cls, folder: Path, header: Header) -> "Journal":
        with explained(f"Cannot record, because {folder} cannot be written"):
            folder.mkdir(parents=True, exist_ok=True)
            return cls(folder / f"{uuid.uuid4().hex}.take", header)

    @classmethod
    def open(cls, path: Path) -> "Journal":
        if not path.is_file():
            raise KinemixError(f"{path} does not exist.")
        with explained(f"{path} is damaged, or is still being recorded"):
            return cls(path)

    @classmethod
    def abandoned(cls, folder: Path) -> "list[Journal]":
        """The readable journals that no running kinemix holds, oldest first."""
        journals = []
        for path in folder.glob("*.take"):
            with suppress(KinemixError):
                journals.append(cls.open(path))
        return sorted(journals, key=lambda journal: journal.header.name)

    def append(self, shared: Sightings, people: Sequence[Entry] = ()) -> None:
        """Add one frame. Of the row `shared`, only the time, status, shot and turn are kept."""
        common = {name: getattr(shared, name) for name in _SHARED}
        if shared.status[0] in (Status.TRACKED, Status.SOMEBODY_ELSE):
            common["status"] = np.array([Status.NOBODY], np.uint8)
        with explained("The recording stopped, because it cannot be written"), self._file:
            self._file.execute("BEGIN")
            self._insert(None, common)
            for entry in people:
                self._insert(entry.tracklet, vars(entry.sighting))
                self._file.execute(_NOTE_TRACKLET, [entry.tracklet, entry.person, entry.followed])
        self._frames += 1

    def read(self) -> list[Evidence]:
        """Everybody's, from the person who was followed the longest down."""
        header = self.header
        with explained(f"{header.name} cannot be read back"):
            query = "SELECT person FROM tracklets GROUP BY person ORDER BY sum(followed) DESC"
            people = [person for (person,) in self._file.execute(query).fetchall()]
            main, *others = map(self._sightings, people or [None])
            kept = header.video and Path(header.video).is_file()
            source = Source(header.video, fingerprint(Path(header.video)) if kept else "")
        # Live, a poster passes for a person for a moment.
        lasting = (s for s in others if np.diff(s.time)[s.tracked[1:]].sum() > PROBATION)
        known = header.camera, header.cue, header.model, source
        return [Evidence(sightings, *known) for sightings in (main, *lasting)]

    def solve(self) -> Scene:
        header, evidences = self.header, self.read()
        if not evidences[0].sightings.tracked.any():
            raise EmptyTakeError(f"Nobody was seen during {header.name}, so it holds no motion.")
        tracks = solve_scene(evidences, height=header.height, focal=header.focal)
        order = sorted(range(len(tracks)), key=lambda person: tracks[person].tracked.argmax())
        return Scene(tuple(tracks[person] for person in order), order.index(0))

    def close(self) -> None:
        """Leave it for the next start to offer."""
        self._file.close()

    def discard(self) -> None:
        self.close()
        self.path.unlink(missing_ok=True)

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _insert(self, tracklet: int | None, columns: Mapping[str, np.ndarray]) -> None:
        layout = json.dumps([[name, c.dtype.str, c.shape[1:]] for name, c in columns.items()])
        if layout not in self._layouts:
            added = self._file.execute("INSERT INTO layouts (json) VALUES (?)", [layout])
            self._layouts[layout] = added.lastrowid or 0
        data = b"".join(column.tobytes() for column in columns.values())
        row = self._frames, tracklet, self._layouts[layout], data
        self._file.execute("INSERT INTO sightings VALUES (?, ?, ?, ?)", row)

    def _sightings(self, person: int | None) -> Sightings:
        """A column that a row lacks, or has with no width, is as in a blank row."""
        kinds = {
            number: np.dtype([(name, kind, tuple(shape)) for name, kind, shape in json.loads(text)])
            for number, text in self._file.execute("SELECT id, json FROM layouts").fetchall()
        }
        (count,) = self._file.execute(
            "SELECT count(*) FROM sightings WHERE tracklet IS NULL"
        ).fetchone()
        columns = dict(vars(Sightings.blank(np.zeros(count))))
        filled = {
            number: [name for name in kind.names or () if name in columns and kind[name].itemsize]
            for number, kind in kinds.items()
        }
        for number, names in filled.items():
            for name in (name for name in names if 0 in columns[name].shape[1:]):
                columns[name] = np.zeros((count, *kinds[number][name].shape), columns[name].dtype)
        for index, number, data in self._file.execute(_ROWS_OF, [person]):
            (row,) = np.frombuffer(data, kinds[number])
            for name in filled[number]:
                columns[name][index] = row[name]
        return Sightings(**columns)


class EmptyTakeError(KinemixError):
    """A take in which nobody was seen."""


@contextmanager
def explained(problem: str) -> Iterator[None]:
    """Turn a failure of the disk, or a damaged file, into the user's `problem` and its cause."""
    try:
        yield
    except (OSError, ValueError, TypeError, LookupError, sqlite3.Error) as error:
        raise KinemixError(f"{problem}: {getattr(error, 'strerror', None) or error}.") from error

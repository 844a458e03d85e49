"""A take on disk, frame by frame, so that a crash loses nothing.

It is an SQLite file: each frame is one transaction, and the lock that lasts while the file is open
tells a running take from an abandoned one.
"""

import json
import sqlite3
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path

import numpy as np
from platformdirs import user_data_path

from kinemix.core.camera import Camera
from kinemix.core.capture.journal_tables import TABLES, layout_of, open_tables, read_sightings
from kinemix.core.errors import KinemixError, explained
from kinemix.core.files import fingerprint
from kinemix.core.formats.track_layout import MAX_PIXELS
from kinemix.core.people.selection import PROBATION
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.scene import Scene
from kinemix.core.scene.settings import HEIGHTS
from kinemix.core.scene.source import Source
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import MAX_FRAMES
from kinemix.core.solving.solve import solve_scene

MAX_PEOPLE = 30  # who are read back; each takes a row of memory for every frame
_MAX_TEXT = 1 << 16  # bytes in a row or a header, ten times what either needs
_DAMAGE = ArithmeticError, LookupError, RecursionError, TypeError, ValueError, sqlite3.Error
_SHARED = "time", "status", "shot", "turn"
_NOTE_TRACKLET = """
INSERT INTO tracklets VALUES (?1, ?2, ?3)
ON CONFLICT (id) DO UPDATE SET person = ?2, followed = followed + ?3
"""
_PEOPLE = """
SELECT person FROM tracklets JOIN (SELECT tracklet, count(*) AS seen FROM sightings GROUP BY 1)
ON tracklet = id GROUP BY person ORDER BY sum(followed) DESC, sum(seen) DESC LIMIT ?
"""


@dataclass(frozen=True)
class Entry:
    """One person in one frame."""

    tracklet: int  # counts the tracklets of the whole take
    person: int  # the last one given for a tracklet holds for all its frames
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

    @classmethod
    def parse(cls, text: str) -> "Header":
        """Raises `ValueError` or the like unless it is one that a take can have."""
        fields = json.loads(text)
        header = replace(cls(**fields), camera=Camera(**fields["camera"]))
        texts = header.name, header.cue, header.model, header.video
        sizes = *astuple(header.camera), header.focal or header.camera.focal
        if not (
            all(isinstance(text, str) for text in texts)
            and all(1 < size <= MAX_PIXELS for size in sizes)
            and HEIGHTS[0] <= header.height <= HEIGHTS[1]
        ):
            raise ValueError("its header makes no sense")
        return header


class Journal:
    """Use it from one thread at a time. Leaving a `with` block closes it, and keeps the file."""

    def __init__(self, path: Path, header: Header | None = None) -> None:
        """Open and lock the journal at `path`, which is new if `header` is given."""
        self.path = path
        self._layouts: dict[str, int] = {}
        self._frames = 0
        self._file = sqlite3.connect(path, 0, isolation_level=None, check_same_thread=False)
        try:
            self._file.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_TEXT)
            self._file.executescript("PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=NORMAL")
            if header:
                self._file.executescript(";".join(["PRAGMA journal_mode=WAL", *TABLES]))
                self._file.execute("INSERT INTO header VALUES (?)", [json.dumps(asdict(header))])
            else:
                open_tables(self._file)
                ((text,),) = self._file.execute("SELECT json FROM header LIMIT 1").fetchall()
                header = Header.parse(text)
            self.header = header
        except BaseException:
            self._file.close()
            raise

    @staticmethod
    def usual_folder() -> Path:
        return user_data_path("kinemix", appauthor=False) / "takes"

    @classmethod
    def create(cls, folder: Path, header: Header) -> "Journal":
        with explained(f"Cannot record, because {folder} cannot be written", sqlite3.Error):
            folder.mkdir(parents=True, exist_ok=True)
            return cls(folder / f"{uuid.uuid4().hex}.take", header)

    @classmethod
    def open(cls, path: Path) -> "Journal":
        if not path.is_file():
            raise KinemixError(f"{path} does not exist.")
        with explained(f"{path} is damaged, or is still being recorded", *_DAMAGE):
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
        if self._frames == MAX_FRAMES:
            raise KinemixError(f"The recording stopped, as a take holds {MAX_FRAMES:,} frames.")
        problem = "The recording stopped, because it cannot be written"
        with explained(problem, sqlite3.Error), self._file:
            self._file.execute("BEGIN")
            self._insert(None, common)
            for entry in people:
                self._insert(entry.tracklet, vars(entry.sighting))
                self._file.execute(_NOTE_TRACKLET, [entry.tracklet, entry.person, entry.followed])
        self._frames += 1

    def read(self) -> list[Evidence]:
        """Everybody's, from the person who was followed the longest down."""
        header = self.header
        with explained(f"{self.path} cannot be read back", *_DAMAGE):
            people = [person for (person,) in self._file.execute(_PEOPLE, [MAX_PEOPLE]).fetchall()]
            seen = (read_sightings(self._file, person) for person in people or [None])
            main = next(seen)
            # Live, a poster passes for a person for a moment.
            others = [s for s in seen if np.diff(s.time)[s.tracked[1:]].sum() > PROBATION]
            kept = header.video and Path(header.video).is_file()
            source = Source(header.video, fingerprint(Path(header.video)) if kept else "")
        known = header.camera, header.cue, header.model, source
        return [Evidence(sightings, *known) for sightings in (main, *others)]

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
        layout = layout_of(columns)
        if layout not in self._layouts:
            added = self._file.execute("INSERT INTO layouts (json) VALUES (?)", [layout])
            self._layouts[layout] = added.lastrowid or 0
        data = b"".join(column.tobytes() for column in columns.values())
        row = self._frames, tracklet, self._layouts[layout], data
        self._file.execute("INSERT INTO sightings VALUES (?, ?, ?, ?)", row)


class EmptyTakeError(KinemixError):
    """A take in which nobody was seen."""

"""A take on disk, frame by frame, so that a crash loses nothing.

It is an SQLite file: each frame is one transaction, and the lock that lasts while the file is open
tells a running take from an abandoned one.
"""

import json
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.errors import KinemixError
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.source import Source

_COLUMNS = vars(Sightings.blank(np.zeros(1)))
_ROW = np.dtype([(name, column.dtype, column.shape[1:]) for name, column in _COLUMNS.items()])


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
    """Use it from one thread at a time."""

    def __init__(self, path: Path, header: Header | None = None) -> None:
        """Open and lock the journal at `path`, which is new if `header` is given."""
        self.path = path
        self._file = sqlite3.connect(path, 0, isolation_level=None, check_same_thread=False)
        try:
            self._file.executescript(
                "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS header (json); CREATE TABLE IF NOT EXISTS frames (row)"
            )
            if header:
                self._file.execute("INSERT INTO header VALUES (?)", [json.dumps(asdict(header))])
            fields = json.loads(self._file.execute("SELECT json FROM header").fetchone()[0])
            self.header = replace(Header(**fields), camera=Camera(**fields["camera"]))
        except BaseException:
            self._file.close()
            raise

    @classmethod
    def create(cls, folder: Path, header: Header) -> "Journal":
        with explained(f"Cannot record, because {folder} cannot be written"):
            folder.mkdir(parents=True, exist_ok=True)
            return cls(folder / f"{uuid.uuid4().hex}.take", header)

    @classmethod
    def abandoned(cls, folder: Path) -> "list[Journal]":
        """The readable journals that no running kinemix holds, oldest first."""
        journals = []
        for path in folder.glob("*.take"):
            with suppress(sqlite3.Error, TypeError, ValueError, KeyError):
                journals.append(cls(path))
        return sorted(journals, key=lambda journal: journal.header.name)

    def append(self, sighting: Sightings) -> None:
        """Add one frame."""
        row = np.array([tuple(column[0] for column in vars(sighting).values())], _ROW)
        with explained("The recording stopped, because it cannot be written"):
            self._file.execute("INSERT INTO frames VALUES (?)", [row.tobytes()])

    def read(self) -> Evidence:
        data, header = bytearray(), self.header
        with explained(f"{header.name} cannot be read back"):
            for (row,) in self._file.execute("SELECT row FROM frames ORDER BY rowid"):
                data += row
            rows = np.frombuffer(data, _ROW)
        sightings = Sightings(*(rows[name].copy() for name in _COLUMNS))
        return Evidence(sightings, header.camera, header.cue, header.model, Source(header.video))

    def close(self) -> None:
        """Leave it for the next start to offer."""
        self._file.close()

    def discard(self) -> None:
        self.close()
        self.path.unlink(missing_ok=True)


@contextmanager
def explained(problem: str) -> Iterator[None]:
    """Turn a failure of the disk into the user's `problem`, followed by its cause."""
    try:
        yield
    except (OSError, ValueError, sqlite3.Error) as error:
        raise KinemixError(f"{problem}: {getattr(error, 'strerror', None) or error}.") from error

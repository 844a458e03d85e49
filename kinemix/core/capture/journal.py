"""A take on disk, frame by frame, so that a crash loses nothing.

It is an SQLite file: each frame is one transaction, and the lock that lasts while the file is open
tells a running take from an abandoned one. Each row names its layout, which lists its columns, so
the file stays readable as `Sightings` grows.
"""

import json
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from platformdirs import user_data_path

from kinemix.core.camera import Camera
from kinemix.core.errors import KinemixError
from kinemix.core.files import fingerprint
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.source import Source
from kinemix.core.scene.track import Track
from kinemix.core.solving.solve import solve

_TABLES = """
PRAGMA journal_mode=WAL;
CREATE TABLE header (json);
CREATE TABLE layouts (id INTEGER PRIMARY KEY, json);
CREATE TABLE sightings (layout, row);
"""
# Version 0.1.0 kept rows of this one layout, in the table `frames`.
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
CREATE TEMP VIEW sightings AS SELECT rowid, 1 AS layout, row FROM frames;
"""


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

    def append(self, sighting: Sightings) -> None:
        """Add one frame."""
        columns = vars(sighting)
        layout = json.dumps([[name, c.dtype.str, c.shape[1:]] for name, c in columns.items()])
        row = b"".join(column.tobytes() for column in columns.values())
        with explained("The recording stopped, because it cannot be written"):
            if layout not in self._layouts:
                added = self._file.execute("INSERT INTO layouts (json) VALUES (?)", [layout])
                self._layouts[layout] = added.lastrowid or 0
            self._file.execute("INSERT INTO sightings VALUES (?, ?)", [self._layouts[layout], row])

    def read(self) -> Evidence:
        header = self.header
        with explained(f"{header.name} cannot be read back"):
            sightings = self._sightings()
            kept = header.video and Path(header.video).is_file()
            source = Source(header.video, fingerprint(Path(header.video)) if kept else "")
        return Evidence(sightings, header.camera, header.cue, header.model, source)

    def solve(self) -> Track:
        evidence = self.read()
        if not evidence.sightings.tracked.any():
            raise EmptyTakeError(
                f"Nobody was seen during {self.header.name}, so it holds no motion."
            )
        return solve(evidence, height=self.header.height, focal=self.header.focal)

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

    def _sightings(self) -> Sightings:
        """A column that a row lacks, or has with no width, is as in a blank row."""
        kinds = {
            number: np.dtype([(name, kind, tuple(shape)) for name, kind, shape in json.loads(text)])
            for number, text in self._file.execute("SELECT id, json FROM layouts").fetchall()
        }
        (count,) = self._file.execute("SELECT count(*) FROM sightings").fetchone()
        columns = dict(vars(Sightings.blank(np.zeros(count))))
        filled = {
            number: [name for name in kind.names or () if name in columns and kind[name].itemsize]
            for number, kind in kinds.items()
        }
        for number, names in filled.items():
            for name in (name for name in names if 0 in columns[name].shape[1:]):
                columns[name] = np.zeros((count, *kinds[number][name].shape), columns[name].dtype)
        rows = self._file.execute("SELECT layout, row FROM sightings ORDER BY rowid")
        for index, (number, data) in enumerate(rows):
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
    except (OSError, ValueError, TypeError, KeyError, sqlite3.Error) as error:
        raise KinemixError(f"{problem}: {getattr(error, 'strerror', None) or error}.") from error

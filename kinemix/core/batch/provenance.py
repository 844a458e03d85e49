"""What made each output. It is noted in a hidden folder beside it, so that it moves along."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kinemix import __version__
from kinemix.core.errors import explained
from kinemix.core.files import fingerprint, replacing
from kinemix.core.named_files import described

FOLDER = ".kinemix"


@dataclass(frozen=True)
class Origin:
    """Where motion came from. A live take has no source, and can never be made again."""

    source: Path | None = None  # a video, or the track that was exported
    content: str = ""  # the fingerprint of the video
    recipe: str = ""  # of the options; empty for a result that is not to count as done
    exported: bool = False  # from a saved track, which may hold edits


@dataclass
class Record:
    """An `Origin` as it is stored, with the files that came of it."""

    source: str = ""  # relative to the output's folder
    content: str = ""
    recipe: str = ""
    exported: bool = False
    files: dict[str, str] = field(default_factory=dict)  # name: digest

    @classmethod
    def load(cls, path: Path) -> "Record":
        """An empty record, if there is none that makes sense."""
        try:
            record = cls(**json.loads(path.read_text("utf-8")))
            # Its files may be removed, so none may lie in another folder.
            return record if all(Path(n).name == n for n in record.files.keys()) else cls()  # noqa: SIM118
        except (OSError, ValueError, TypeError, AttributeError):
            return cls()

    def save(self, path: Path) -> None:
        with explained(f"Cannot write {path.parent}"):
            path.parent.mkdir(exist_ok=True)
        with replacing(path) as draft:
            draft.write_text(json.dumps(asdict(self), indent=1), "utf-8")


def recipe(*options: object) -> str:
    """A digest of this version and of all these options, the content of their files included."""
    values = [__version__, *(described(each, fingerprint) for each in options)]
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


def digest(path: Path) -> str:
    """Of the whole file, unlike a fingerprint: an edit may change only a few bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]

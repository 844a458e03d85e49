"""Finding files, and writing them so that a failure never damages what was there."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinemix.core.errors import KinemixError

ASSETS = Path(__file__).parents[1] / "assets"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` if the block succeeds."""
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.part{path.suffix}")
    try:
        draft.touch()
        try:
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise KinemixError(f"Cannot write {path}: {error.strerror or error}.") from error


def list_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The visible files in `folder` with one of `suffixes`, in counting order: 2 before 10."""
    paths = [p for p in folder.iterdir() if p.suffix.lower() in suffixes and p.name[0] != "."]
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))

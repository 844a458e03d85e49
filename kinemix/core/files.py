"""Finding files, and writing them so that a failure never damages what was there."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinemix.core.errors import explained

ASSETS = Path(__file__).parents[1] / "assets"
PICTURE_SUFFIXES = frozenset([".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"])
_SAMPLES, _SAMPLE_BYTES = 64, 1 << 16  # of a fingerprint; a smaller file is read whole


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` if the block succeeds."""
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.part{path.suffix}")
    with explained(f"Cannot write {path}"):
        draft.touch()
        try:
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def fingerprint(path: Path) -> str:
    """A digest of a file's content, or of a folder's pictures, that takes milliseconds.

    It samples a large file. Two recordings differ throughout, so that tells them apart.
    """
    files = list_files(path, PICTURE_SUFFIXES) if path.is_dir() else [path]
    digest = hashlib.sha256(str(len(files)).encode())
    for each in files[:: len(files) // _SAMPLES + 1]:
        size = each.stat().st_size
        digest.update(str(size).encode())
        step = max(size * min(len(files), _SAMPLES) // _SAMPLES, _SAMPLE_BYTES)
        with each.open("rb") as file:
            for start in range(0, size, step):
                file.seek(start)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:32]


def list_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The visible files in `folder` with one of `suffixes`, in counting order: 2 before 10."""
    paths = [p for p in folder.iterdir() if p.suffix.lower() in suffixes and p.name[0] != "."]
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))

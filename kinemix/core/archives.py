"""Reading `.npz` files that may be damaged or hostile: tracks, models and references."""

import math
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from kinemix.core.errors import KinemixError, explained
from kinemix.models.rows import chunks

Allocate = Callable[[tuple[int, ...], np.dtype], np.ndarray]

# A compressed file may unpack to this many bytes, or to this many times its size.
_FREE_BYTES, _MAX_RATIO = 64 << 20, 20
_STEP = 1 << 18  # bytes read at a time, since zipfile makes a copy of each read
# What zipfile and NumPy raise on files that are cut short, corrupted or something else.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, TokenError)
# And what arrays raise that are not as expected.
_MISFIT = (ArithmeticError, AttributeError, IndexError, TypeError, ValueError)


class _Arrays(Mapping[str, np.ndarray]):
    """Reads on demand. Unlike `numpy.load`, it checks a header before it takes the memory."""

    def __init__(self, archive: zipfile.ZipFile, allocate: Allocate) -> None:
        self._archive, self._allocate = archive, allocate
        self._members = {m.filename.removesuffix(".npy"): m for m in archive.infolist()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __getitem__(self, name: str) -> np.ndarray:
        member = self._members[name]
        # Only these two unpack in bounded steps.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is not packed as NumPy packs it")
        with self._archive.open(member) as file:
            if np.lib.format.read_magic(file) != (1, 0):
                raise ValueError(f"{name} is not a plain array")
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
            if dtype.hasobject or dtype.shape or not dtype.isnative or not dtype.itemsize:
                raise ValueError(f"{name} is not a plain array")
            if member.file_size - file.tell() != math.prod(shape) * dtype.itemsize:
                raise ValueError(f"{name} is not as long as it says")
            array = self._allocate((math.prod(shape),), dtype)
            data = array.view(np.uint8).data
            for part in chunks(len(data), _STEP):
                if file.readinto(data[part]) < len(data[part]):  # type: ignore[attr-defined]
                    raise ValueError(f"{name} is cut short")
            return array.reshape(shape, order="F" if by_column else "C")


@contextmanager
def open_archive(
    path: Path, kind: str, max_bytes: int, allocate: Allocate = np.empty
) -> Iterator[Mapping[str, np.ndarray]]:
    """The arrays of a file that should be a `kind`, and unpack to no more than `max_bytes`.

    Each is read into what `allocate` gives for its shape and type.
    A missing array, or a `ValueError` and the like in the block, is told as damage to the file.
    """
    try:
        with explained(f"Cannot read {path}"):
            if not path.is_file():
                problem = "is not a file" if path.exists() else "does not exist"
                raise KinemixError(f"{path} {problem}.")
            with zipfile.ZipFile(path) as archive:
                _check_size(archive, path, kind, max_bytes)
                yield _Arrays(archive, allocate)
    except MemoryError as error:
        raise KinemixError(f"There is not enough memory to open {path}.") from error
    except (KeyError, *_DAMAGE, *_MISFIT) as error:
        cause = f"it has no {error.args[0]}" if isinstance(error, KeyError) else str(error)
        cause = cause.partition("\n")[0][:100].rstrip(".") or "it is cut short"
        raise KinemixError(f"{path} is damaged or is not a kinemix {kind}: {cause}.") from error


def _check_size(archive: zipfile.ZipFile, path: Path, kind: str, max_bytes: int) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max_bytes:
        raise KinemixError(f"{path} is larger than a {kind} may be, {max_bytes >> 20} MB.")
    if unpacked > max(_FREE_BYTES, _MAX_RATIO * path.stat().st_size):
        raise KinemixError(f"{path} would unpack to {unpacked >> 20:,} MB, too much for its size.")


def check_version(arrays: Mapping[str, np.ndarray], path: Path, newest: int) -> int:
    """The file's format version, which may be any up to the `newest`."""
    if not 1 <= (version := int(arrays["version"])) <= newest:
        raise KinemixError(
            f"{path} has format version {version}; this kinemix reads up to {newest}."
        )
    return version

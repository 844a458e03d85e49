"""FBX's binary encoding: a tree of named records, each with a list of typed values."""

import struct
import zlib
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kinemix.core.errors import KinemixError

VERSION = 7400
# Autodesk's reader checks the file's id and the footer's against the creation time, by a rule that
# is not published. This is the matching set that Blender writes.
CREATION_TIME = "1970-01-01 10:00:00:000"
FILE_ID = bytes.fromhex("28b32aebb624ccc2bfc8b02aa92bfcf1")
_FOOTER_ID = bytes.fromhex("fabcab09d0c8d466b176fb831cf7267e")
_LAST_BYTES = bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
_END = bytes(13)  # of a list of records
_ALWAYS_ENDED = ("AnimationStack", "AnimationLayer")  # or Autodesk's reader drops the animation
_ARRAYS = {"float32": b"f", "float64": b"d", "int32": b"i", "int64": b"l"}
_MAX_FILE = 2**32 - 1  # bytes; offsets have 32 bits


class Long(int):
    """An integer of 64 bits: an object's id, or a time."""


class Encoded(bytes):
    """A value that is already in its binary form."""


@dataclass
class Record:
    name: str
    values: list[Encoded] = field(default_factory=list)
    children: list["Record"] = field(default_factory=list)

    def add(self, name: str, *values: Any) -> "Record":
        self.children.append(Record(name, [encode(value) for value in values]))
        return self.children[-1]

    def add_all(self, **fields: Any) -> "Record":
        """Children of one value each."""
        for name, value in fields.items():
            self.add(name, value)
        return self

    def add_properties(self, *rows: tuple[Any, ...]) -> "Record":
        """Each row is a name, a type, a label, flags, and the values."""
        table = self.add("Properties70")
        for row in rows:
            table.add("P", *row)
        return self


class Objects:
    """A file's objects, and the connections between them."""

    def __init__(self) -> None:
        self.listed, self.connections = Record("Objects"), Record("Connections")
        self._ids = count(1000)

    def add(self, kind: str, name: str, group: str, variant: str = "") -> tuple[Long, Record]:
        key = Long(next(self._ids))
        printable = "".join(letter for letter in name if letter.isprintable())
        return key, self.listed.add(kind, key, f"{printable}\0\1{group}", variant)

    def connect(self, child: Long, parent: Long, to: str = "") -> None:
        """Attach `child` to `parent`, or `to` one of its properties."""
        self.connections.add("C", *(("OP", child, parent, to) if to else ("OO", child, parent)))


def encode(value: Any) -> Encoded:
    match value:
        case Encoded():
            return value
        case bool():
            data = b"C" + bytes([value])
        case Long():
            data = b"L" + struct.pack("<q", value)
        case int():
            data = b"I" + struct.pack("<i", value)
        case float():
            data = b"D" + struct.pack("<d", value)
        case str():
            data = b"S" + struct.pack("<I", len(value.encode())) + value.encode()
        case bytes():
            data = b"R" + struct.pack("<I", len(value)) + value
        case _:
            packed = zlib.compress(np.ascontiguousarray(value).tobytes(), 1)
            data = (
                _ARRAYS[value.dtype.name] + struct.pack("<III", value.size, 1, len(packed)) + packed
            )
    return Encoded(data)


def write_records(root: Record, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", VERSION))
        for record in root.children:
            _write(record, file)
        file.write(_END + _FOOTER_ID + bytes(4))
        file.write(bytes(16 - file.tell() % 16) + struct.pack("<I", VERSION))
        file.write(bytes(120) + _LAST_BYTES)


def _write(record: Record, file: BinaryIO) -> None:
    if (end := file.tell() + _size(record)) > _MAX_FILE:
        raise KinemixError("This export would exceed the 4 GB that an FBX file can hold.")
    sizes = end, len(record.values), sum(map(len, record.values)), len(record.name)
    file.writelines([struct.pack("<IIIB", *sizes), record.name.encode(), *record.values])
    for child in record.children:
        _write(child, file)
    file.write(_ending(record))


def _size(record: Record) -> int:
    own = len(_END) + len(record.name) + sum(map(len, record.values)) + len(_ending(record))
    return own + sum(map(_size, record.children))


def _ending(record: Record) -> bytes:
    return _END if record.children or not record.values or record.name in _ALWAYS_ENDED else b""

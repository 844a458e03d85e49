"""A binary glTF file: its JSON, kept whole, and the arrays in its own buffer.

Nothing here opens another file or an address.
"""

import base64
import json
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from kinemix.core.errors import KinemixError, Refusal
from kinemix.core.formats.authorship import AUTHOR

MAX_BYTES = 256 << 20
MAX_JSON_BYTES = 16 << 20
MAX_VALUES = 300_000_000  # read from accessors, which may share their bytes or have none
VERTICES, INDICES = 34962, 34963  # what a buffer view holds
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MAX_FILE = 2**32 - 1  # bytes; the header has no room for more

Json = dict[str, Any]


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


class Document:
    def __init__(self, tree: Json | None = None, binary: bytes | memoryview = b"") -> None:
        self.tree: Json = tree or {"asset": {"version": "2.0"}}
        self._binary = memoryview(binary)
        self._added: list[np.ndarray] = []
        self._size, self._values = len(binary), 0

    @classmethod
    def read(cls, path: Path) -> "Document":
        if not path.is_file():
            raise Refusal("there is no such file")
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"it is larger than {MAX_BYTES >> 20} MB")
        data = memoryview(path.read_bytes())
        if data[:8] != b"glTF\2\0\0\0":
            raise Refusal("it is not a binary glTF 2.0 file, as a .glb or .vrm is")
        size, length = struct.unpack_from("<II", data, 8)
        if not 20 + length <= size <= len(data):
            raise Refusal("it is cut short")
        if length > MAX_JSON_BYTES:
            raise Refusal(f"its JSON is larger than {MAX_JSON_BYTES >> 20} MB")
        text = bytes(data[20 : 20 + length]).rstrip(b"\0")
        tree = json.loads(text, parse_float=_finite, parse_constant=_finite)
        return cls(tree, data[28 + length : size])

    def all(self, kind: str) -> list[Json]:
        return self.tree.get(kind, [])

    def item(self, kind: str, index: int) -> Json:
        if index < 0:
            raise IndexError(index)
        return self.tree[kind][index]

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        if view["buffer"] or "uri" in self.item("buffers", 0):
            raise Refusal("it keeps its data in another file; export it as one .glb")
        start, length = view.get("byteOffset", 0), view["byteLength"]
        if not 0 <= start <= start + length <= len(self._binary):
            raise IndexError(index)
        return self._binary[start : start + length]

    def image(self, index: int) -> bytes:
        """An image file's bytes, or none if it lies elsewhere."""
        image = self.item("images", index)
        if "bufferView" in image:
            return bytes(self.view(image["bufferView"]))
        kind, _, text = image.get("uri", "").partition(";base64,")
        return base64.b64decode(text) if kind.startswith("data:") else b""

    def array(self, index: int) -> np.ndarray:
        """An accessor's values [count, width]. Normalised integers come as fractions."""
        accessor = self.item("accessors", index)
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        self._values += abs(shape[0]) * shape[1]
        if self._values > MAX_VALUES or shape[0] > MAX_BYTES // 16:
            raise Refusal(f"its meshes hold more than {MAX_VALUES:,} numbers")
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        values = np.zeros(shape, dtype)
        if "bufferView" in accessor:
            values[:] = self._rows(accessor, shape, dtype)
        if sparse := accessor.get("sparse"):
            kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            count = min(sparse["count"], shape[0])
            rows = self._rows(sparse["indices"], (count, 1), kind)[:, 0]
            values[rows] = self._rows(sparse["values"], (count, shape[1]), dtype)
        if accessor.get("normalized"):
            return np.maximum(values / np.float32(np.iinfo(dtype).max), -1)
        if not np.isfinite(values).all():
            raise ValueError(index)
        return values

    def _rows(self, place: Json, shape: tuple[int, int], dtype: np.dtype) -> np.ndarray:
        stride = self.item("bufferViews", place["bufferView"]).get("byteStride")
        strides = stride or shape[1] * dtype.itemsize, dtype.itemsize
        data = self.view(place["bufferView"])[place.get("byteOffset", 0) :]
        if strides[0] < 0 or (shape[0] - 1) * strides[0] + shape[1] * strides[1] > len(data):
            raise IndexError(place)
        return np.ndarray(shape, dtype, data, 0, strides)

    def append(self, kind: str, item: Json) -> int:
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def add(self, values: np.ndarray, dtype: str = "<f4", target: int | None = None) -> int:
        """Store `values` [count, ...], and return their accessor's index."""
        rows = np.ascontiguousarray(values.reshape(len(values), -1), dtype)
        self._size += -self._size % 4
        view = {"buffer": 0, "byteOffset": self._size, "byteLength": rows.nbytes}
        self._added.append(rows)
        self._size += rows.nbytes
        accessor = {
            "bufferView": self.append("bufferViews", view | ({"target": target} if target else {})),
            "count": len(rows),
            "componentType": next(k for k, kind in _COMPONENTS.items() if kind == dtype),
            "type": next(name for name, width in _WIDTHS.items() if width == rows.shape[1]),
            "min": rows.min(0).tolist(),
            "max": rows.max(0).tolist(),
        }
        return self.append("accessors", accessor)

    def write(self, path: Path) -> None:
        size = self._size + -self._size % 4
        self.tree.setdefault("buffers", [{}])[0]["byteLength"] = size
        self.tree["asset"]["generator"] = AUTHOR
        text = json.dumps(self.tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        if 28 + len(text) + size > _MAX_FILE:
            raise KinemixError("This export would exceed the 4 GB that a glTF file can hold.")
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + size))
            file.write(struct.pack("<I4s", len(text), b"JSON") + text)
            file.write(struct.pack("<I4s", size, b"BIN"))
            for part in [self._binary, *(rows.data for rows in self._added)]:
                file.write(part)
                file.write(bytes(-file.tell() % 4))

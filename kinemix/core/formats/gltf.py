"""Writing binary glTF 2.0: the mannequin, skinned, with one animation. Always in metres."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from kinemix.core.body.mannequin import PALETTE, Mannequin
from kinemix.core.body.quaternions import to_quaternions, without_flips
from kinemix.core.body.skeleton import BODY, Skeleton
from kinemix.core.formats.excerpt import Excerpt

_COMPONENTS = {"<u2": 5123, "<f4": 5126}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_VERTICES, _INDICES = 34962, 34963
_MATERIALS = ("Trunk", "Left", "Right", "Trim")


class _Buffer:
    """The layout of the binary chunk, with one view for each accessor."""

    def __init__(self) -> None:
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []
        self.known: dict[int, np.ndarray] = {}
        self.size = 0

    def reserve(self, count: int, width: int, dtype: str = "<f4") -> int:
        """Make room for [count, width] values, and return their accessor's index."""
        index, length = len(self.views), count * width * np.dtype(dtype).itemsize
        self.views.append({"buffer": 0, "byteOffset": self.size, "byteLength": length})
        kind = {"componentType": _COMPONENTS[dtype], "type": _TYPES[width]}
        self.accessors.append({"bufferView": index, "count": count, **kind})
        self.size += length + -length % 4
        return index

    def add(self, values: np.ndarray, dtype: str = "<f4", target: int | None = None) -> int:
        rows = values.reshape(len(values), -1).astype(dtype)
        index = self.reserve(len(rows), rows.shape[1], dtype)
        self.known[index] = rows
        self.accessors[index] |= {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        if target:
            self.views[index]["target"] = target
        return index


def write(excerpt: Excerpt, path: Path) -> None:
    buffer = _Buffer()
    document = _figure(excerpt.track.skeleton, buffer)
    times = buffer.add(np.arange(excerpt.count) / excerpt.rate)
    targets = [(0, "translation", 3)] + [(joint, "rotation", 4) for joint in range(len(BODY.names))]
    outputs = [buffer.reserve(excerpt.count, width) for _, _, width in targets]
    animation = {
        "name": "Take",
        "samplers": [{"input": times, "output": output} for output in outputs],
        "channels": [
            {"sampler": index, "target": {"node": node, "path": kind}}
            for index, (node, kind, _) in enumerate(targets)
        ],
    }
    document |= {
        "animations": [animation],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": buffer.size}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    with path.open("wb") as file:
        file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + buffer.size))
        file.write(struct.pack("<I4s", len(text), b"JSON") + text)
        file.write(struct.pack("<I4s", buffer.size, b"BIN"))
        origin = file.tell()

        def place(accessor: int, rows: np.ndarray, start: int = 0) -> None:
            file.seek(origin + buffer.views[accessor]["byteOffset"] + start * rows[0].nbytes)
            file.write(rows.tobytes())

        for accessor, rows in buffer.known.items():
            place(accessor, rows)
        last = np.empty((0, len(BODY.names), 4))
        for samples in excerpt:
            turns = to_quaternions(BODY.to_local(samples.motion.rotations))
            turns = without_flips(np.concatenate([last, turns]))[len(last) :]
            last = turns[-1:]
            curves = [samples.motion.root, *turns.swapaxes(0, 1)]
            for accessor, curve in zip(outputs, curves, strict=True):
                place(accessor, curve.astype("<f4"), samples.start)


def _figure(skeleton: Skeleton, buffer: _Buffer) -> dict[str, Any]:
    """The scene at rest. The joints are its first nodes, in the skeleton's order."""
    figure, count = Mannequin.of(skeleton), len(BODY.names)
    nodes: list[dict[str, Any]] = []
    for joint, offset in enumerate(np.vstack([figure.rest[0], skeleton.offsets[1:]]).tolist()):
        nodes.append({"name": BODY.names[joint], "translation": offset})
        if children := np.flatnonzero(joint == BODY.parents).tolist():
            nodes[joint]["children"] = children
    nodes += [{"name": "Armature", "children": [0]}, {"name": "Mannequin", "mesh": 0, "skin": 0}]
    joints = np.argsort(-figure.weights, 1)[:, :4]
    weights = np.take_along_axis(figure.weights, joints, 1)
    attributes = {
        "POSITION": buffer.add(figure.vertices, target=_VERTICES),
        "NORMAL": buffer.add(figure.normals, target=_VERTICES),
        "JOINTS_0": buffer.add(joints * (weights > 0), "<u2", _VERTICES),
        "WEIGHTS_0": buffer.add(weights, target=_VERTICES),
    }
    primitives, materials = [], []
    for paint, name in enumerate(_MATERIALS):
        faces = figure.faces[figure.paint[figure.faces[:, 0]] == paint]
        indices = buffer.add(faces.ravel(), "<u2", _INDICES)
        primitives.append({"attributes": attributes, "indices": indices, "material": paint})
        linear = (PALETTE[paint] / 255) ** 2.2
        surface = {"baseColorFactor": [*linear, 1], "metallicFactor": 0, "roughnessFactor": 0.6}
        materials.append({"name": name, "pbrMetallicRoughness": surface})
    unbind = np.tile(np.eye(4), (count, 1, 1))
    unbind[:, 3, :3] = -figure.rest  # glTF stores matrices by columns
    return {
        "asset": {"version": "2.0", "generator": "kinemix"},
        "scene": 0,
        "scenes": [{"nodes": [count, count + 1]}],
        "nodes": nodes,
        "meshes": [{"name": "Mannequin", "primitives": primitives}],
        "materials": materials,
        "skins": [{"joints": list(range(count)), "inverseBindMatrices": buffer.add(unbind)}],
    }

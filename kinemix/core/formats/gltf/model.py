"""Reading a glTF document's nodes, meshes and materials."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kinemix.core.body.quaternions import to_quaternions
from kinemix.core.body.rotations import cross, rotate, unit
from kinemix.core.body.skinned import Material, Mesh, Morph, Nodes, transform
from kinemix.core.errors import Refusal
from kinemix.core.formats.gltf.document import MAX_BYTES, Document, Json

MAX_NODES = 4000
MAX_TRIANGLES = 1_000_000  # and as many vertices
MAX_PARTS = 2000  # primitives, and materials
MAX_MORPHS = 20_000  # over all primitives
MAX_SHIFTS = 20_000_000  # vertices moved, over all morphs
_MAX_NAME = 120  # characters
_TRIANGLES = 4


def read_nodes(document: Document) -> Nodes:
    listed = document.all("nodes")
    if len(listed) > MAX_NODES:
        raise Refusal(f"it has more than {MAX_NODES:,} nodes")
    parents, rows = [-1] * len(listed), []
    for index, node in enumerate(listed):
        for child in node.get("children", []):
            if child < 0 or parents[child] >= 0:
                raise ValueError(child)
            parents[child] = index
        rows.append(_decompose(node))
    table = np.array(rows, float).reshape(len(listed), 10)
    names = [str(node.get("name") or "")[-_MAX_NAME:] for node in listed]
    nodes = Nodes(names, parents, table[:, :3], unit(table[:, 3:7]), table[:, 7:])
    if len(nodes.order) < len(listed) or not np.isfinite(table).all():
        raise ValueError("nodes")
    return nodes


def _decompose(node: Json) -> list[float]:
    """Translation, rotation and scale."""
    if "matrix" not in node:
        defaults = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
        return [value for key, usual in defaults.items() for value in node.get(key, usual)]
    matrix = np.array(node["matrix"], float).reshape(4, 4).T
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * (-1 if np.linalg.det(matrix) < 0 else 1)
    return [*matrix[:3, 3], *to_quaternions(matrix[:3, :3] / (scale + 1e-30)), *scale]


def read_skin(document: Document, index: int) -> tuple[np.ndarray, np.ndarray]:
    """A skin's nodes [S], and their inverse bind matrices [S, 4, 4]."""
    skin = document.item("skins", index)
    joints = np.array(skin["joints"], int)
    if len(joints) > MAX_NODES or joints.min() < 0:
        raise ValueError(index)
    if "inverseBindMatrices" not in skin:
        return joints, np.tile(np.eye(4), (len(joints), 1, 1))
    stored = document.array(skin["inverseBindMatrices"])[: len(joints)]
    return joints, stored.reshape(len(joints), 4, 4).swapaxes(1, 2).astype(float)


def read_materials(document: Document) -> list[Material]:
    """The document's, and last the default one."""
    if len(document.all("materials")) > MAX_PARTS:
        raise Refusal(f"it has more than {MAX_PARTS:,} materials")
    left = MAX_BYTES

    @cache
    def image(index: int) -> bytes:
        nonlocal left
        if (left := left - len(data := document.image(index))) < 0:
            raise Refusal(f"its images are larger than {MAX_BYTES >> 20} MB")
        return data

    return [_material(document, each, image) for each in [*document.all("materials"), {}]]


def _material(document: Document, material: Json, image: Callable[[int], bytes]) -> Material:
    surface, mode = material.get("pbrMetallicRoughness", {}), material.get("alphaMode")
    source = None
    if texture := surface.get("baseColorTexture"):
        source = document.item("textures", texture["index"]).get("source")
    return Material(
        str(material.get("name") or "Material")[-_MAX_NAME:],
        np.array(surface.get("baseColorFactor", [1] * 4), float).reshape(4).clip(0, 1),
        b"" if source is None else image(source),
        float(material.get("alphaCutoff", 0.5)) if mode == "MASK" else 0.0,
        mode == "BLEND",
        bool(material.get("doubleSided")),
        "KHR_materials_unlit" in material.get("extensions", {}),
    )


def read_meshes(document: Document, shown: list[int], rest: np.ndarray) -> list[Mesh]:
    """Those of the `shown` nodes, posed by the nodes' world matrices `rest` [R, 4, 4]."""
    groups: dict[int, dict[str, list[Json]]] = {}
    triangles = vertices = parts = morphs = 0
    for node in shown:
        if "mesh" not in document.item("nodes", node):
            continue
        for part in document.item("meshes", document.item("nodes", node)["mesh"])["primitives"]:
            parts, morphs = parts + 1, morphs + len(part.get("targets", []))
            if parts > MAX_PARTS or morphs > MAX_MORPHS:
                raise Refusal(f"it has more than {MAX_PARTS:,} primitives or {MAX_MORPHS:,} morphs")
            if part.get("mode", _TRIANGLES) == _TRIANGLES:
                # Primitives often share all their vertices, and differ only in their triangles.
                key = repr([part["attributes"], part.get("targets")])
                position = part["attributes"]["POSITION"]
                group = groups.setdefault(node, {}).setdefault(key, [])
                vertices += 0 if group else abs(document.item("accessors", position)["count"])
                triangles += (
                    abs(document.item("accessors", part.get("indices", position))["count"]) // 3
                )
                group.append(part)
    if max(triangles, vertices) > MAX_TRIANGLES:
        raise Refusal(f"it has more than {MAX_TRIANGLES:,} triangles or vertices")
    meshes, shifts = [], 0
    for node, shared in groups.items():
        pieces = []
        for group in shared.values():
            pieces.append(_piece(document, node, group, rest, MAX_SHIFTS - shifts))
            shifts += sum(len(morph.rows) for morph in pieces[-1].morphs)
        meshes.append(_joined(pieces))
    return meshes


def _piece(document: Document, index: int, parts: list[Json], rest: np.ndarray, room: int) -> Mesh:
    """Primitives with the same vertices, whose morphs may move `room` vertices in all."""
    node, attributes = document.item("nodes", index), parts[0]["attributes"]
    points = document.array(attributes["POSITION"]).astype(float)

    def read(name: str, *default: float) -> np.ndarray:
        values = document.array(attributes[name]) if name in attributes else np.array([default])
        return np.broadcast_to(values[:, : len(default)], (len(points), len(default)))

    joints, weights, moves = (
        np.zeros((len(points), 1), int),
        np.ones((len(points), 1)),
        rest[[index]],
    )
    nodes = np.array([index])
    if "skin" in node and "JOINTS_0" in attributes:
        nodes, unbind = read_skin(document, node["skin"])
        moves = rest[nodes] @ unbind
        sets = [n for n in (0, 1) if f"JOINTS_{n}" in attributes]
        joints = np.hstack([read(f"JOINTS_{n}", 0, 0, 0, 0) for n in sets]).astype(int)
        weights = np.hstack([read(f"WEIGHTS_{n}", 1, 0, 0, 0) for n in sets]).clip(0) + 0.0
        weights[weights.sum(1) == 0, 0] = 1
        weights, joints = weights / weights.sum(1, keepdims=True), joints * (weights > 0)
    blend = np.zeros((len(points), 3, 4))
    for joint, weight in zip(joints.T, weights.T, strict=True):
        blend += weight[:, None, None] * moves[joint, :3]
    vertices = transform(blend, points)

    triangles = [
        document.array(part["indices"])[:, 0] if "indices" in part else np.arange(len(points))
        for part in parts
    ]
    triangles = [each[: len(each) // 3 * 3].reshape(-1, 3).astype(int) for each in triangles]
    faces = np.concatenate(triangles)[:, :: -1 if np.linalg.det(moves[0]) < 0 else 1]
    a, b, c = vertices[faces.T]
    normals = rotate(blend[:, :, :3], read("NORMAL", 0, 0, 0))
    if "NORMAL" not in attributes:
        np.add.at(normals, faces, cross(b - a, c - a)[:, None])
    count = len(document.all("materials"))
    paint = np.repeat([part.get("material", count) for part in parts], [*map(len, triangles)])
    if faces.min(initial=0) < 0 or not np.isin(paint, range(count + 1)).all():
        raise ValueError(index)

    mesh, morphs = document.item("meshes", node["mesh"]), []
    names = _target_names(mesh) or _target_names(parts[0])
    defaults = node.get("weights") or mesh.get("weights") or []
    for number, target in enumerate(parts[0].get("targets", [])):
        shifts = document.array(target["POSITION"]) if "POSITION" in target else points[:0]
        rows = np.flatnonzero(shifts.any(1))
        if (room := room - len(rows)) < 0:
            raise Refusal(f"its morphs move more than {MAX_SHIFTS:,} vertices in all")
        name = str(names[number])[-_MAX_NAME:] if number < len(names) else f"Morph{number}"
        moved = rotate(blend[rows, :, :3], shifts[rows]).astype(np.float32)
        morphs.append(Morph(name, rows, moved, float(defaults[number]) if defaults else 0.0))
    place = _texture_place(document, parts[0])
    uv = _placed(read(f"TEXCOORD_{place.get('texCoord', 0)}", 0, 0), place)
    colours = read("COLOR_0", 1, 1, 1)
    skin = nodes[joints], weights
    return Mesh(
        index, vertices, unit(normals), uv, colours, *skin, faces, paint.astype(int), morphs
    )


def _target_names(item: Json) -> list[str]:
    extras = item.get("extras")
    return extras.get("targetNames", []) if isinstance(extras, dict) else []


def _texture_place(document: Document, part: Json) -> Json:
    """The base colour texture's coordinate set, offset, rotation and scale."""
    material = document.item("materials", part["material"]) if "material" in part else {}
    texture = material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})
    return texture | texture.get("extensions", {}).get("KHR_texture_transform", {})


def _placed(uv: np.ndarray, place: Json) -> np.ndarray:
    cosine, sine = np.cos(place.get("rotation", 0)), np.sin(place.get("rotation", 0))
    turned = (uv * np.array(place.get("scale", 1), float)) @ [[cosine, -sine], [sine, cosine]]
    return turned + np.array(place.get("offset", 0), float)


def _joined(pieces: list[Mesh]) -> Mesh:
    """One node's pieces as one mesh."""
    starts = np.cumsum([0] + [len(piece.vertices) for piece in pieces[:-1]])
    width = max(piece.joints.shape[1] for piece in pieces)

    def stacked(name: str, padded: bool = False) -> np.ndarray:
        arrays = [getattr(piece, name) for piece in pieces]
        return np.concatenate(
            [np.pad(a, ((0, 0), (0, width - a.shape[1]))) for a in arrays] if padded else arrays
        )

    morphs = [
        Morph(
            same[0].name,
            np.concatenate([morph.rows + start for morph, start in zip(same, starts, strict=True)]),
            np.concatenate([morph.shifts for morph in same]),
            same[0].default,
        )
        for same in zip(*(piece.morphs for piece in pieces), strict=True)
    ]
    faces = np.concatenate([p.faces + start for p, start in zip(pieces, starts, strict=True)])
    surface = map(stacked, ("vertices", "normals", "uv", "colours"))
    skin = stacked("joints", True), stacked("weights", True)
    return Mesh(pieces[0].node, *surface, *skin, faces, stacked("paint"), morphs)  # type: ignore

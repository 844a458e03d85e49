"""Reading a character from a .glb or .vrm file."""

import struct
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from kinemix.core.body.character import Character
from kinemix.core.body.face_rig import FaceRig
from kinemix.core.body.rigs.humanoid import Humanoid, find_humanoid
from kinemix.core.body.rigs.joint_map import read_joint_map
from kinemix.core.body.rigs.names import find_by_name
from kinemix.core.body.rigs.rig import Rig
from kinemix.core.body.skinned import Mesh, Nodes, SkinnedModel
from kinemix.core.errors import KinemixError, Refusal, explained
from kinemix.core.formats.gltf import vrm
from kinemix.core.formats.gltf.document import Document
from kinemix.core.formats.gltf.model import read_materials, read_meshes, read_nodes, read_skin

CHARACTER_SUFFIXES = (".glb", ".vrm")
MAX_SKINS = 500
_COMPRESSION = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_LISTS = ("accessors", "animations", "bufferViews", "buffers", "nodes", "scenes", "skins")
# What JSON of the wrong shape or arrays of the wrong size raise while they are read.
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_POSED = 0.01  # the difference between two joints' skinning matrices that shows a pose


def load_character(path: str | Path, joint_map: str | Path | None = None) -> Character:
    """Read a .glb or .vrm. `joint_map` is a file of lines like `LeftArm = the rig's name`."""
    return read_character(Path(path), Path(joint_map) if joint_map else None)[0]


def read_character(path: Path, joint_map: Path | None) -> tuple[Character, Document]:
    names = read_joint_map(joint_map) if joint_map else {}
    with explained(f"Cannot use {path}"), np.errstate(all="raise", under="ignore"):
        try:
            document = Document.read(path)
            return _character(document, path.stem, names), document
        except KinemixError as error:
            raise KinemixError(f"{path}: {error}") from None
        except (*_DAMAGE, struct.error) as error:
            raise Refusal("it is damaged") from error


def _character(document: Document, name: str, joint_map: Mapping[str, str]) -> Character:
    _check(document)
    nodes = read_nodes(document)
    skins = [read_skin(document, index) for index in range(len(document.all("skins")))]
    bones = {node for joints, _ in skins for node in joints.tolist()}
    shown = _shown(document, nodes)
    rest = nodes.world()
    meshes = read_meshes(document, shown, rest)
    weighted = {n for mesh in meshes for n in np.unique(mesh.joints[mesh.weights > 0]).tolist()}

    # A skinned mesh is often called Head or EyeLeft, but is no joint.
    names = [
        "" if "skin" in n else s for n, s in zip(document.all("nodes"), nodes.names, strict=True)
    ]
    declared, named = vrm.humanoid_nodes(document), find_by_name(names, joint_map, weighted)
    if declared:
        named = declared | {joint: named[joint] for joint in joint_map}
    humanoid = _humanoid(nodes, rest, named, meshes)
    if not declared and (bound := _bind_pose(skins, rest, humanoid)):
        rest = nodes.world(bound)
        meshes = read_meshes(document, shown, rest)
        humanoid = _humanoid(nodes, rest, named, meshes)
    np.linalg.inv(rest[humanoid.nodes])  # a joint scaled to nothing cannot be animated
    bones |= set(humanoid.nodes.tolist())
    model = SkinnedModel(nodes, rest, frozenset(bones), meshes, read_materials(document))
    face = FaceRig.of(meshes, vrm.expression_binds(document), vrm.read_gaze(document))
    return Character(name, model, humanoid, face)


def _check(document: Document) -> None:
    """Refuse what cannot be read, and what could not be written again with an animation added."""
    tree = document.tree
    lists = [tree.get(kind, []) for kind in _LISTS]
    if not all(isinstance(each, list) for each in lists) or tree.get("buffers") == []:
        raise TypeError("lists")
    if not all(isinstance(item, dict) for each in [*lists, [tree["asset"]]] for item in each):
        raise TypeError("items")
    if _COMPRESSION.intersection(tree.get("extensionsRequired", [])):
        raise Refusal("its meshes are compressed; export it without Draco or meshopt")
    if any("uri" in buffer for buffer in document.all("buffers")[:1]):
        raise Refusal("it keeps its data in another file; export it as one .glb")
    if len(document.all("skins")) > MAX_SKINS:
        raise Refusal(f"it has more than {MAX_SKINS} skins")


def _shown(document: Document, nodes: Nodes) -> list[int]:
    """The nodes of the scene that a viewer opens."""
    if not document.all("scenes"):
        return nodes.order
    roots = document.item("scenes", document.tree.get("scene", 0)).get("nodes", [])
    if not isinstance(roots, list):
        raise TypeError(roots)
    shown = set(roots)
    for node in nodes.order:
        if nodes.parents[node] in shown:
            shown.add(node)
    return [node for node in nodes.order if node in shown]


def _humanoid(
    nodes: Nodes, rest: np.ndarray, named: dict[str, int], meshes: list[Mesh]
) -> Humanoid:
    carriers = [m.joints[np.arange(len(m.joints)), m.weights.argmax(1)] for m in meshes]
    return find_humanoid(
        Rig(nodes.names, nodes.parents, rest[:, :3, 3]),
        named,
        np.concatenate([np.zeros((0, 3)), *(mesh.vertices for mesh in meshes)]),
        np.concatenate([np.zeros(0, int), *carriers]),
    )


def _bind_pose(
    skins: list[tuple[np.ndarray, np.ndarray]], world: np.ndarray, humanoid: Humanoid
) -> dict[int, np.ndarray]:
    """The joints' world matrices as the skin was bound, if the file left them in another pose.

    Files are often saved on a frame of an animation, whose bent back and feet are not neutral.
    """
    if not skins:
        return {}
    joints, unbind = max(skins, key=lambda skin: np.isin(skin[0], humanoid.nodes).sum())
    driven = np.isin(joints, humanoid.nodes)
    if humanoid.nodes[0] not in joints:
        return {}
    joints, unbind = joints[driven], unbind[driven]
    moves = (world[joints] @ unbind)[:, :3, :3]
    size = np.cbrt(np.linalg.det(moves[0]))
    if np.abs(moves - moves[0]).max() < _POSED * abs(size):
        return {}
    bound = np.diag([size, size, size, 1]) @ np.linalg.inv(unbind)
    return dict(zip(joints.tolist(), bound, strict=True))

"""Characters that need no data: the mannequin, on rigs with other names, axes and proportions.

Files are written and played here with SciPy and plain NumPy, not with the code under test.
"""

import json
import struct
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from kinemix.core.body import expressions
from kinemix.core.body.hand import FINGERED
from kinemix.core.body.mannequin import Mannequin

GREEN = (0, 220, 0)
_DTYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def with_expressions(track):
    """`track` with a face whose every weight swings at a rate of its own, and one gaze."""
    phases = np.outer(track.time, 1 + np.arange(len(expressions.NAMES)) / 7)
    face = 0.5 - 0.5 * np.cos(phases)
    face[:, expressions.GAZE] = expressions.gaze_weights(0.3 * np.sin(phases[:, [0, 9]]))
    return replace(track, poses=replace(track.poses, face=face.astype("f")))


def read_glb(path):
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length]), data[28 + length :]


def write_glb(path, tree, binary):
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    path.write_bytes(head + text + struct.pack("<I4s", len(binary), b"BIN") + binary)
    return path


def values(tree, binary, index):
    accessor = tree["accessors"][index]
    start = tree["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
    size, dtype = accessor["count"] * _WIDTHS[accessor["type"]], _DTYPES[accessor["componentType"]]
    flat = np.frombuffer(binary, dtype, size, start + accessor.get("byteOffset", 0))
    return flat.reshape(accessor["count"], -1).copy()


def curves(path, animation=0):
    """Keys by node and kind."""
    tree, binary = read_glb(path)
    clip = tree["animations"][animation]
    return {
        (c["target"]["node"], c["target"]["path"]): values(tree, binary, s["output"])
        for c in clip["channels"]
        for s in [clip["samplers"][c["sampler"]]]
    }


def play(path, animation=0):
    """The nodes' world matrices [N, R, 4, 4] at each key."""
    nodes, keys = read_glb(path)[0]["nodes"], curves(path, animation)
    world = np.tile(np.eye(4), (min(map(len, keys.values())), len(nodes), 1, 1))
    for index, node in enumerate(nodes):
        turn = Rotation.from_quat(keys.get((index, "rotation"), node.get("rotation", [0, 0, 0, 1])))
        world[:, index, :3, :3] = turn.as_matrix() * node.get("scale", 1)
        world[:, index, :3, 3] = keys.get((index, "translation"), node.get("translation", 0))
        if "matrix" in node:
            world[:, index] = np.reshape(node["matrix"], (4, 4)).T
    children = {child for node in nodes for child in node.get("children", [])}
    queue = [index for index in range(len(nodes)) if index not in children]
    for parent in queue:
        for child in nodes[parent].get("children", []):
            world[:, child] = world[:, parent] @ world[:, child]
            queue.append(child)
    return world


def skin(path, world):
    """The first mesh's vertices [V, 3], for its nodes' `world` matrices [R, 4, 4]."""
    tree, binary = read_glb(path)
    attributes = tree["meshes"][0]["primitives"][0]["attributes"]
    points, joints, weights = (
        values(tree, binary, attributes[name]) for name in ("POSITION", "JOINTS_0", "WEIGHTS_0")
    )
    unbind = values(tree, binary, tree["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4).mT
    moves = (world[tree["skins"][0]["joints"]] @ unbind)[joints, :3]
    return np.einsum("vk,vkab,vb->va", weights, moves, np.c_[points, np.ones(len(points))])


def write_character(
    path,
    skeleton=FINGERED,
    *,
    rest=None,
    saved=None,
    axes=None,
    turn=(0, 0, 0),
    scale=1.0,
    rename=(),
    rehang=(),
    morphs=(),
    matrices=False,
):
    """A green mannequin whose first nodes are the joints of `skeleton`.

    It is bound in the pose `rest` and left in the pose `saved`, both world rotations. `axes` turn
    the joints' own. It hangs from a node that has `turn` and `scale`. `rehang` gives some joints
    other parents, -1 being that node. Each of `morphs` lifts the whole mesh by a centimetre.
    """
    count, figure = len(skeleton), Mannequin.of(skeleton)
    upright = np.tile(np.eye(3), (count, 1, 1))
    rest, axes = (upright if given is None else given for given in (rest, axes))

    def placed(pose):
        world = np.tile(np.eye(4), (count + 1, 1, 1))
        world[:count, :3, :3] = pose @ axes
        world[:count, :3, 3] = skeleton.joints(figure.rest[0], pose)
        return world

    bound, left = placed(rest), placed(rest if saved is None else saved)
    vertices, normals = figure.pose(bound[:count, :3, 3], rest)
    parents = dict(enumerate(skeleton.parents.tolist())) | dict(rehang)
    nodes = []
    for joint, name in enumerate(skeleton.names):
        local = np.linalg.inv(left[parents[joint]]) @ left[joint]
        turned = Rotation.from_matrix(local[:3, :3]).as_quat().tolist()
        parts = {"translation": local[:3, 3].tolist(), "rotation": turned}
        place = {"matrix": local.T.ravel().tolist()} if matrices else parts
        nodes.append({"name": dict(rename).get(name, name)} | place)
    whole = Rotation.from_rotvec(turn).as_quat().tolist()
    nodes.append({"name": "Armature", "rotation": whole, "scale": [scale] * 3})
    for joint, parent in parents.items():
        nodes[parent].setdefault("children", []).append(joint)
    nodes.append({"name": "Head", "mesh": 0, "skin": 0})

    binary, views, accessors = bytearray(), [], []

    def store(data):
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": len(data)})
        binary.extend(data + bytes(-len(data) % 4))
        return len(views) - 1

    def add(array, component=5126):
        rows = np.asarray(array).reshape(len(array), -1).astype(_DTYPES[component])
        kind = next(name for name, width in _WIDTHS.items() if width == rows.shape[1])
        accessor = {"componentType": component, "type": kind, "count": len(rows)}
        accessors.append(accessor | {"bufferView": store(rows.tobytes())})
        return len(accessors) - 1

    joints = np.argsort(-figure.weights, 1)[:, :4]
    attributes = {
        "POSITION": add(vertices),
        "NORMAL": add(normals),
        "TEXCOORD_0": add(vertices[:, :2] % 1),
        "JOINTS_0": add(joints, 5121),
        "WEIGHTS_0": add(np.take_along_axis(figure.weights, joints, 1)),
    }
    primitive = {
        "attributes": attributes,
        "indices": add(figure.faces.ravel(), 5123),
        "material": 0,
    }
    if morphs:
        primitive["targets"] = [{"POSITION": add(0 * vertices + [0, 0.01, 0])} for _ in morphs]
    picture = cv2.imencode(".png", np.full((4, 4, 3), GREEN, np.uint8))[1].tobytes()
    tree = {
        "asset": {"version": "2.0", "copyright": "nobody"},
        "scenes": [{"nodes": [count, count + 1]}],
        "nodes": nodes,
        "meshes": [{"primitives": [primitive], "extras": {"targetNames": list(morphs)}}],
        "skins": [
            {"joints": [*range(count)], "inverseBindMatrices": add(np.linalg.inv(bound[:count]).mT)}
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": store(picture), "mimeType": "image/png"}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(binary)}],
    }
    return write_glb(path, tree, bytes(binary))

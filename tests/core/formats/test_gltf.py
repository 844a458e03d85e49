"""The Khronos validator, Blender and three.js read the file too: see benchmarks/importers."""

import json
import struct

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix.core.body.mannequin import Mannequin
from kinemix.core.formats.export import ExportOptions, export
from tests.tracks import make_track

TRACK = make_track(600, height=1.6)


@pytest.fixture(scope="module")
def glb(tmp_path_factory):
    """The document, and its accessors as arrays."""
    path = tmp_path_factory.mktemp("gltf") / "take.glb"
    export(TRACK, path, ExportOptions(units="cm"))
    data = path.read_bytes()
    magic, version, size, length = struct.unpack_from("<4sIII", data)
    assert (magic, version, size) == (b"glTF", 2, len(data))
    document, arrays = json.loads(data[20 : 20 + length]), []
    for accessor in document["accessors"]:
        view = document["bufferViews"][accessor["bufferView"]]
        start = 28 + length + view["byteOffset"]
        dtype = {5123: "<u2", 5126: "<f4"}[accessor["componentType"]]
        values = np.frombuffer(data[start : start + view["byteLength"]], dtype)
        arrays.append(values.reshape(accessor["count"], -1).copy())
    return document, arrays


def play(document, arrays):
    """The world matrices [N, J, 4, 4] of the skin's joints."""
    nodes, (animation,) = document["nodes"], document["animations"]
    matrices = np.tile(np.eye(4), (len(TRACK), len(nodes), 1, 1))
    matrices[..., :3, 3] = [node.get("translation", [0, 0, 0]) for node in nodes]
    for channel in animation["channels"]:
        values = arrays[animation["samplers"][channel["sampler"]]["output"]]
        matrix = matrices[:, channel["target"]["node"]]
        if channel["target"]["path"] == "rotation":
            matrix[:, :3, :3] = Rotation.from_quat(values).as_matrix()
        else:
            matrix[:, :3, 3] = values
    queue = list(document["scenes"][0]["nodes"])
    for parent in queue:
        for child in nodes[parent].get("children", []):
            matrices[:, child] = matrices[:, parent] @ matrices[:, child]
            queue.append(child)
    return matrices[:, document["skins"][0]["joints"]]


def test_the_joints_follow_the_track_in_metres(glb):
    document, arrays = glb
    assert np.allclose(arrays[document["animations"][0]["samplers"][0]["input"]].T, TRACK.time)
    assert np.abs(play(*glb)[..., :3, 3] - TRACK.joints).max() < 1e-4


def test_the_skin_is_the_one_that_the_window_shows(glb):
    document, arrays = glb
    primitive = document["meshes"][0]["primitives"][0]
    mesh = {name: arrays[index] for name, index in primitive["attributes"].items()}
    unbind = arrays[document["skins"][0]["inverseBindMatrices"]].reshape(-1, 4, 4).swapaxes(1, 2)
    moves = (play(*glb)[555] @ unbind)[mesh["JOINTS_0"], :3]
    points = np.column_stack([mesh["POSITION"], np.ones(len(moves))])
    vertices = np.einsum("vk,vkab,vb->va", mesh["WEIGHTS_0"], moves, points)
    expected, _ = Mannequin.of(TRACK.skeleton).pose(TRACK.joints[555], TRACK.poses.rotations[555])
    assert np.abs(vertices - expected).max() < 1e-4


def test_no_curve_jumps_as_the_figure_turns_round(glb):
    document, arrays = glb
    for sampler in document["animations"][0]["samplers"]:
        assert np.abs(np.diff(arrays[sampler["output"]], axis=0)).max() < 0.1

"""Read here with a parser of its own. Blender, three.js and ufbx do too: benchmarks/importers."""

import io
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix import ExportOptions, export
from kinemix.core.body import expressions
from kinemix.core.body.hand import FINGERED
from kinemix.core.body.mannequin import Mannequin
from tests.characters import play, with_expressions, write_character
from tests.tracks import make_track, with_hands

TRACK = with_expressions(with_hands(make_track(40, 5.0, height=1.8)))
SCALARS = {b"C": "?", b"I": "<i", b"L": "<q", b"D": "<d"}
ARRAYS = {b"f": "<f4", b"d": "<f8", b"i": "<i4", b"l": "<i8"}


def unpack(file, layout):
    return struct.unpack(layout, file.read(struct.calcsize(layout)))


def value(file):
    if (kind := file.read(1)) in SCALARS:
        return unpack(file, SCALARS[kind])[0]
    if kind in ARRAYS:
        count, _, size = unpack(file, "<III")
        return np.frombuffer(zlib.decompress(file.read(size)), ARRAYS[kind]).reshape(count)
    data = file.read(*unpack(file, "<I"))
    return data.decode() if kind == b"S" else data


def records(file):
    """Each is a name, values and children."""
    while (head := unpack(file, "<IIIB"))[0]:
        name, values = file.read(head[3]).decode(), [value(file) for _ in range(head[1])]
        yield name, values, list(records(file)) if file.tell() < head[0] else []
        assert file.tell() == head[0]


def fields(children):
    """The first value of each child, and the values of each property, by name."""
    table = [row for name, _, rows in children if name == "Properties70" for _, row, _ in rows]
    return {name: v[0] for name, v, _ in children if v} | {row[0]: row[4:] for row in table}


class Fbx:
    def __init__(self, path):
        data = path.read_bytes()
        assert data.startswith(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400))
        (file := io.BytesIO(data)).seek(27)
        top = {name: children for name, _, children in records(file)}
        self.settings = fields(top["GlobalSettings"])
        self.objects = {
            key: fields(children) | {"kind": kind, "name": name.split("\0")[0], "variant": variant}
            for kind, (key, name, variant), children in top["Objects"]
        }
        self.links = [(*row[1:], "")[:3] for _, row, _ in top["Connections"]]

    def all(self, variant):
        return [k for k, each in self.objects.items() if variant in (each["kind"], each["variant"])]

    def inputs(self, key, to=""):
        return [child for child, parent, where in self.links if (parent, where) == (key, to)]

    def keys(self, key, attribute, channels):
        for node in self.inputs(key, attribute)[:1]:
            found = [self.objects[self.inputs(node, f"d|{channel}")[0]] for channel in channels]
            return np.stack([curve["KeyValueFloat"] for curve in found], 1)
        return np.array([self.objects[key][attribute]])

    def world(self, parent=0, above=None):
        """Matrices [N, 4, 4] by the id of each model below `parent`."""
        found = {}
        for key in set(self.inputs(parent)).intersection(self.all("Model")):
            angles, place = (self.keys(key, f"Lcl {n}", "XYZ") for n in ("Rotation", "Translation"))
            local = np.tile(np.eye(4), (max(len(angles), len(place)), 1, 1))
            turn = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
            local[:, :3, :3], local[:, :3, 3] = turn * self.objects[key]["Lcl Scaling"], place
            found[key] = local if above is None else above @ local
            found |= self.world(key, found[key])
        return found

    def metres(self, names):
        places = {self.objects[key]["name"]: m[:, :3, 3] for key, m in self.world().items()}
        return (
            np.stack([places[name] for name in names], 1) * self.settings["UnitScaleFactor"] / 100
        )


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    export(TRACK, path := tmp_path_factory.mktemp("fbx") / "take.fbx")
    return Fbx(path)


def test_the_joints_follow_the_track_in_centimetres_with_y_up(take):
    assert take.settings["UpAxis"] == take.settings["UnitScaleFactor"] == [1]
    assert np.abs(take.metres(FINGERED.names) - TRACK.motion.joints()).max() < 1e-4


def test_the_skin_and_its_shapes_are_the_mannequins(take):
    (mesh,) = (each for each in take.objects.values() if "PolygonVertexIndex" in each)
    rest = mesh["Vertices"].reshape(-1, 3).copy()
    for name, channel in zip(expressions.NAMES, take.all("BlendShapeChannel"), strict=True):
        shape = take.objects[take.inputs(channel)[0]]
        weight = take.keys(channel, "DeformPercent", ["DeformPercent"])[30] / 100
        rest[shape["Indexes"]] += weight * shape["Vertices"].reshape(-1, 3)
        assert take.objects[channel]["name"] == name
    posed, world = np.zeros_like(rest), take.world()
    for key in take.all("Cluster"):
        if "Indexes" in (cluster := take.objects[key]):
            move = world[take.inputs(key)[0]][30] @ cluster["Transform"].reshape(4, 4).T
            moved = rest[cluster["Indexes"]] @ move[:3, :3].T + move[:3, 3]
            posed[cluster["Indexes"]] += cluster["Weights"][:, None] * moved
    motion = TRACK.motion
    figure = Mannequin.of(motion.skeleton, face=True)
    expected, _ = figure.pose(motion.joints()[30], motion.rotations[30], motion.face[30])
    assert np.abs(posed / 100 - expected).max() < 1e-4


@pytest.mark.parametrize(
    ("filmed", "asked", "rate", "mode"),
    [(30 / 1.001, None, 30, 6), (27.3, None, 27, 14), (30, 24 / 1.001, 24 / 1.001, 13)],
)
def test_the_rate_is_whole_unless_asked_for(tmp_path, filmed, asked, rate, mode):
    export(make_track(30, filmed), tmp_path / "take.fbx", ExportOptions(fps=asked))
    fbx = Fbx(tmp_path / "take.fbx")
    ticks = fbx.objects[fbx.all("AnimationCurve")[0]]["KeyTime"]
    assert (fbx.settings["TimeMode"], fbx.settings["CustomFrameRate"]) == ([mode], [rate])
    assert np.allclose(ticks / 46_186_158_000, np.arange(round(30 / filmed * rate)) / rate)
    assert fbx.objects[fbx.all("AnimationStack")[0]]["LocalStop"] == [ticks[-1]]


def test_a_character_keeps_its_skeleton_and_moves_as_in_gltf(tmp_path):
    axes = Rotation.random(len(FINGERED), 0).as_matrix()
    names = {name: f"rig:{name}" for name in FINGERED.names}
    hero = write_character(
        tmp_path / "hero.glb", axes=axes, turn=(1.57, 0, 0), scale=0.5, rename=names
    )
    for suffix in ("glb", "fbx"):
        export(TRACK, tmp_path / f"out.{suffix}", ExportOptions(character=hero))
    fbx, expected = Fbx(tmp_path / "out.fbx"), play(tmp_path / "out.glb")[:, :52, :3, 3]
    assert np.abs(fbx.metres(names.values()) - expected).max() < 1e-4
    assert fbx.objects[fbx.all("Video")[0]]["Content"].startswith(b"\x89PNG")


def test_several_people_have_names_of_their_own(tmp_path):
    tracks = [TRACK, replace(TRACK, poses=TRACK.poses[::-1])]
    export(tracks, tmp_path / "two.fbx", ExportOptions(together=True))
    hips = Fbx(tmp_path / "two.fbx").metres(["Person1:Hips", "Person2:Hips"])
    assert np.abs(hips - np.stack([track.joints[:, 0] for track in tracks], 1)).max() < 1e-4

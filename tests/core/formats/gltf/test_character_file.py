import base64
import copy
import struct
import zlib

import numpy as np
import pytest

from kinemix import ExportOptions, KinemixError, export, load_character
from kinemix.app.cli import main
from kinemix.core.body.character_skin import CharacterSkin
from kinemix.core.body.skeleton import BODY
from kinemix.core.formats.gltf import document
from kinemix.core.formats.textures import decode_textures
from tests.characters import GREEN, read_glb, with_expressions, write_character, write_glb
from tests.damage import damage_json
from tests.tracks import make_track

TRACK = with_expressions(make_track(3))


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """Writes a character with the values at some places in its JSON replaced."""
    path = tmp_path_factory.mktemp("characters") / "hero.glb"
    original, binary = read_glb(write_character(path, BODY, morphs=["jawOpen"]))

    def changed(*changes):
        tree = copy.deepcopy(original)
        for *keys, last, value in changes:
            parent = tree
            for key in keys:
                parent = parent[key]
            parent[last] = value
        return write_glb(path, tree, binary)

    return changed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("nodes", 16, "name", "Paw"), "Cannot place LeftFoot in"),
        (("nodes", 5, "children", [0]), "damaged"),
        (("nodes", 22, "scale", [0, 0, 0]), "Cannot place"),
        (("nodes", [{}] * 4001), "more than 4,000 nodes"),
        (("accessors", 0, "count", 10**12), "more than 1,000,000 triangles or vertices"),
        (("accessors", 1, "count", 10**12), "numbers"),
        (("bufferViews", 0, "byteOffset", -64), "damaged"),
        (("meshes", 0, "weights", [float("nan")]), "damaged"),
        (("scenes", 0, "nodes", "all"), "damaged"),
        (("buffers", 0, "uri", "other.bin"), "in another file"),
        (("extensionsRequired", ["KHR_draco_mesh_compression"]), "without Draco"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_the_file_and_the_cause(changed, change, message):
    with pytest.raises(KinemixError, match=rf"hero\.glb.*{message}"):
        load_character(changed(change))


def test_a_prop_is_refused_with_the_joints_that_it_lacks(tmp_path):
    path = write_glb(tmp_path / "cube.glb", {"asset": {}, "nodes": [{"name": "Cube"}]}, b"")
    with pytest.raises(KinemixError, match=r"Neck, LeftArm, .* RightFoot in the rig"):
        load_character(path)


def test_a_wrong_short_or_huge_file_is_refused(changed, tmp_path, monkeypatch):
    whole, path = changed().read_bytes(), tmp_path / "other.glb"
    for data, cause in ((b"", "not a binary"), (b'{"asset"', "not a binary"), (whole[:-9], "cut")):
        path.write_bytes(data)
        with pytest.raises(KinemixError, match=cause):
            load_character(path)
    monkeypatch.setattr(document, "MAX_BYTES", 100)
    with pytest.raises(KinemixError, match="larger than"):
        load_character(changed())


def test_only_images_inside_the_file_are_read(changed, tmp_path):
    image = load_character(changed()).model.materials[0].image
    assert (decode_textures([image])[image] == [*GREEN, 255]).all()
    (picture := tmp_path / "skin.png").write_bytes(image)
    for link in (str(picture), picture.as_uri()):
        assert not load_character(changed(("images", [{"uri": link}]))).model.materials[0].image
    inline = {"uri": "data:image/png;base64," + base64.b64encode(image).decode()}
    assert load_character(changed(("images", [inline]))).model.materials[0].image == image


def test_a_huge_or_broken_texture_is_left_out(changed):
    image = load_character(changed()).model.materials[0].image
    header = b"IHDR" + struct.pack(">II", 15000, 15000) + image[24:29]
    huge = image[:12] + header + struct.pack(">I", zlib.crc32(header)) + image[33:]
    assert list(decode_textures([huge, image[:40], b"not a picture", image])) == [image]


def test_sparse_morphs_are_read(changed):
    faces = {"bufferView": 5, "componentType": 5123}
    sparse = {"count": 1, "indices": faces, "values": {"bufferView": 6}}
    count = read_glb(changed())[0]["accessors"][0]["count"]
    accessor = {"count": count, "type": "VEC3", "componentType": 5126, "sparse": sparse}
    (mesh,) = load_character(changed(("accessors", 6, accessor))).model.meshes
    assert mesh.morphs[0].rows == [mesh.faces[0, 0]]
    assert np.allclose(mesh.morphs[0].shifts, [0, 0.01, 0])


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_character_is_refused_or_usable(changed, seed):
    (tree, binary), rng, used = read_glb(path := changed()), np.random.default_rng(seed), 0
    for _ in range(20):
        damaged, change = damage_json(tree, rng)
        try:
            character = load_character(write_glb(path, damaged, binary))
        except KinemixError:
            continue
        used += 1
        assert np.isfinite(CharacterSkin(character).pose(TRACK.motion)[0]).all(), change
        for name in ("out.glb", "out.fbx"):
            export(TRACK, path.with_name(name), ExportOptions(character=path))
    assert 0 < used < 20


def test_morphs_count_towards_the_length_that_a_format_takes(tmp_path, monkeypatch):
    path = write_character(tmp_path / "hero.glb", BODY, morphs=["jawOpen"] * 40)
    monkeypatch.setattr("kinemix.core.formats.animation.MAX_KEYS", 2 * (22 + 10))
    with pytest.raises(KinemixError, match="at most 2 frames"):
        export(TRACK, tmp_path / "out.glb", ExportOptions(character=path))


def test_hips_that_are_named_in_the_head_are_refused(tmp_path):
    path = write_character(tmp_path / "hero.glb", BODY)
    tree, binary = read_glb(path)
    tree["nodes"][BODY.index["Head"]]["children"] = [len(tree["nodes"])]
    tree["nodes"].append({"name": "Hat", "translation": [0, 0.2, 0]})
    (names := tmp_path / "map.txt").write_text("Hips = Hat")
    with pytest.raises(KinemixError, match="Cannot place Hips"):
        load_character(write_glb(path, tree, binary), names)


def test_a_number_too_large_for_a_float_is_not_written_back_as_infinity(changed):
    path = changed(("asset", "extras", 1e300))
    path.write_bytes(path.read_bytes().replace(b"1e+300", b"1e+999"))
    with pytest.raises(KinemixError, match="damaged"):
        load_character(path)


@pytest.mark.parametrize(
    ("output", "message"), [("out.glb", "Cannot place LeftFoot"), ("out.bvh", "only into .glb")]
)
def test_the_command_line_refuses_before_it_tracks(changed, tmp_path, capsys, output, message):
    character = changed(("nodes", 16, "name", "Paw"))
    (video := tmp_path / "not-even-a-video.mp4").touch()
    assert main(["track", str(video), f"--character={character}", f"-o{tmp_path / output}"]) == 1
    assert message in capsys.readouterr().err

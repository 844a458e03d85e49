"""The Khronos validator, Blender and three.js read these files too: see benchmarks/importers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix import ExportOptions, KinemixError, export
from kinemix.core.body import expressions
from kinemix.core.body.mannequin import Mannequin
from tests.characters import (
    curves,
    play,
    read_glb,
    skin,
    values,
    with_expressions,
    write_character,
    write_glb,
)
from tests.tracks import make_track, with_hands

TRACK = make_track(600, height=1.6)
DETAILED = with_expressions(with_hands(make_track(40)))


@pytest.fixture(scope="module")
def glb(tmp_path_factory):
    path = tmp_path_factory.mktemp("gltf") / "take.glb"
    export(TRACK, path, ExportOptions(units="cm"))
    return path


def test_the_joints_follow_the_track_in_metres(glb):
    tree, binary = read_glb(glb)
    times = values(tree, binary, tree["animations"][0]["samplers"][0]["input"])
    assert np.allclose(times.T, TRACK.time)
    assert np.abs(play(glb)[:, :22, :3, 3] - TRACK.joints).max() < 1e-4


def test_the_skin_is_the_one_that_the_window_shows(glb):
    expected, _ = Mannequin.of(TRACK.skeleton).pose(TRACK.joints[555], TRACK.poses.rotations[555])
    assert np.abs(skin(glb, play(glb)[555]) - expected).max() < 1e-4


def test_no_curve_jumps_as_the_figure_turns_round(glb):
    for keys in curves(glb).values():
        assert np.abs(np.diff(keys, axis=0)).max() < 0.1


def test_fingers_and_expressions_are_written(tmp_path):
    export(DETAILED, path := tmp_path / "take.glb")
    assert np.abs(play(path)[:, :52, :3, 3] - DETAILED.motion.joints()).max() < 1e-4
    assert read_glb(path)[0]["meshes"][0]["extras"]["targetNames"] == list(expressions.NAMES)
    assert np.allclose(curves(path)[53, "weights"].reshape(40, -1), DETAILED.face, atol=1e-6)


@pytest.mark.parametrize("on_character", [False, True])
def test_everybody_gets_a_skin_of_their_own(tmp_path, on_character):
    first = make_track(10)
    tracks = [first, replace(first, poses=first.poses[::-1])]
    character = write_character(tmp_path / "hero.glb") if on_character else None
    export(tracks, path := tmp_path / "two.glb", ExportOptions(together=True, character=character))
    tree, world = read_glb(path)[0], play(path)
    skins = [tree["skins"][node["skin"]] for node in tree["nodes"] if "mesh" in node]
    for track, each in zip(tracks, skins, strict=True):
        level = world[..., :3, 3][:, each["joints"][:14], ::2]  # a character lifts its toes clear
        assert np.abs(level - track.joints[:, :14, ::2]).max() < 1e-4


def test_each_clip_is_a_named_animation(tmp_path):
    track = make_track(90)
    track.shot[55:] = 1
    options = ExportOptions(clips=True, character=write_character(tmp_path / "hero.glb"))
    export(track, path := tmp_path / "clips.glb", options)
    names = [animation["name"] for animation in read_glb(path)[0]["animations"]]
    assert [name.split("-")[1] for name in names] == ["1", "2"]
    assert np.allclose(play(path, 1)[:, 0, 0, 3], track.joints[55:, 0, 0], atol=1e-4)


def test_a_character_keeps_all_that_it_had(tmp_path):
    export(
        make_track(5),
        once := tmp_path / "once.glb",
        ExportOptions(character=write_character(tmp_path / "hero.glb")),
    )
    tree, binary = read_glb(once)
    tree["extensions"] = {"ACME_unknown": {"deep": [1, None, "ü"]}}
    tree["nodes"][3]["extras"] = {"mine": True}
    write_glb(once, tree, binary)
    export(make_track(9), twice := tmp_path / "twice.glb", ExportOptions(character=once))
    after, longer = read_glb(twice)
    assert longer.startswith(binary)
    assert [animation["name"] for animation in after["animations"]] == ["Take 2", "Take"]
    assert after["animations"][1:] == tree["animations"] and len(play(twice)) == 9
    for key in tree.keys() - {"animations", "buffers"}:
        kept = after[key][: len(tree[key])] if key in ("accessors", "bufferViews") else after[key]
        assert kept == tree[key]


def test_a_character_is_never_overwritten_and_only_a_vrm_makes_a_vrm(tmp_path):
    options = ExportOptions(character=str(hero := write_character(tmp_path / "hero.glb")))
    with pytest.raises(KinemixError, match="overwrite"):
        export(TRACK, hero, options, force=True)
    with pytest.raises(KinemixError, match=r"needs a \.vrm character"):
        export(TRACK, tmp_path / "out.vrm", options)


def test_arkit_morphs_are_driven_in_place_of_presets(tmp_path):
    morphs = ["Wrinkles", "blendShape1.jawOpen", "eyeBlink_L", "aa", "blink"]
    options = ExportOptions(character=write_character(tmp_path / "hero.glb", morphs=morphs))
    export(DETAILED, path := tmp_path / "out.glb", options)
    weights = curves(path)[53, "weights"].reshape(40, -1)
    driven = [expressions.INDEX[name] for name in ("jawOpen", "eyeBlinkLeft")]
    assert np.allclose(weights[:, 1:3], DETAILED.face[:, driven], atol=1e-6)
    assert not weights[:, [0, 3, 4]].any()


@pytest.mark.parametrize("name", ["cool_loops_vrm0", "cool_loops_vrm1_converted"])
def test_an_avatars_vowels_follow_the_mouth(data, tmp_path, name):
    options = ExportOptions(character=data / f"characters/{name}.vrm")
    export(DETAILED, path := tmp_path / "out.vrm", options)
    weights = curves(path)[65, "weights"].reshape(40, -1)
    presets = expressions.vrm_presets(DETAILED.face)
    assert np.allclose(weights[:, [15, 7]].T, [presets["aa"], presets["oh"]], atol=1e-6)


def test_a_vrm_animation_has_bones_expressions_and_gaze(tmp_path):
    export(DETAILED, path := tmp_path / "take.vrma")
    vrm, keys = read_glb(path)[0]["extensions"]["VRMC_vrm_animation"], curves(path)
    bones = {name: bone["node"] for name, bone in vrm["humanoid"]["humanBones"].items()}
    for theirs, ours in (
        ("rightLowerArm", "RightForeArm"),
        ("leftThumbProximal", "LeftHandThumb2"),
    ):
        expected = DETAILED.motion.joints()[:, DETAILED.motion.skeleton.index[ours]]
        assert np.abs(play(path)[:, bones[theirs], :3, 3] - expected).max() < 1e-4
    blink = keys[vrm["expressions"]["preset"]["blink"]["node"], "translation"][:, 0]
    assert np.allclose(blink, DETAILED.face[:, expressions.sides("eyeBlink")].min(1), atol=1e-6)
    looking = Rotation.from_quat(keys[vrm["lookAt"]["node"], "rotation"]).apply([0, 0, 1])
    left, up = expressions.gaze_angles(DETAILED.face)[:, 0].T
    assert np.allclose(looking[:, :2].T, [np.sin(left) * np.cos(up), np.sin(up)], atol=1e-5)

"""Each test exports onto a character, and plays the file as any glTF player would."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinemix import ExportOptions, export, load_character
from kinemix.core.body.hand import FINGERED, with_fingers
from kinemix.core.body.mannequin import Mannequin
from kinemix.core.body.motion import Motion
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import ANKLES, BODY, ELBOWS, HIPS, KNEES, SHOULDERS, TOES, WRISTS
from tests.characters import play, read_glb, skin, write_character, write_glb
from tests.tracks import make_track, posed, track_of, with_hands

WALK = with_hands(make_track(12, 4.0))
LIMBS = np.concatenate([SHOULDERS, ELBOWS, HIPS, KNEES])
TIME = np.arange(31) / 30
RAMP = np.sin(TIME * np.pi / 2) ** 2


def fingered(rotations):
    return np.concatenate([rotations, rotations[np.repeat(WRISTS, 15)]])


def stretched(**factors):
    """Our skeleton with the bones that end at these joints, on both sides, made longer."""
    longer = [
        factors.get(name.removeprefix("Left").removeprefix("Right"), 1) for name in BODY.names
    ]
    return with_fingers(BODY.with_offsets(BODY.offsets * np.array(longer)[:, None]))


CARTOON = stretched(UpLeg=2, Leg=0.8, Foot=0.45, ToeBase=1.5, Arm=1.6, ForeArm=0.8, Hand=1.2)


@pytest.fixture(scope="module")
def onto(tmp_path_factory):
    folder = tmp_path_factory.mktemp("onto")

    def onto(track, character=None, options=(), **built):
        character = character or write_character(folder / "character.glb", **built)
        export(track, folder / "out.glb", ExportOptions(character=character, **dict(options)))
        return play(folder / "out.glb"), folder / "out.glb"

    return onto


def degrees(first, second):
    return np.degrees(np.arccos(np.clip((unit(first) * unit(second)).sum(-1), -1, 1)))


def bones(joints, starts):
    return joints[:, starts + 1] - joints[:, starts]


def planted(rotations, joint, places):
    """A track in which the `joint` pair's middle stays at `places`, with both feet planted."""
    root = places - BODY.joints(np.zeros(3), rotations)[:, joint].mean(1)
    track = track_of(Motion(TIME, root, rotations, BODY))
    return replace(track, poses=replace(track.poses, contacts=np.ones((len(TIME), 2), "f")))


def both(**turns):
    return {side + name: turn for side in ("Left", "Right") for name, turn in turns.items()}


@settings(max_examples=8)
@given(
    st.integers(0, 1000),
    st.sampled_from([0.01, 1.0, 100.0]),
    st.sampled_from([(0, 0, 0), (0, np.pi, 0), (0, 0.6, 0), (np.pi / 2, 0, 0)]),
    st.booleans(),
    st.booleans(),
)
def test_the_persons_double_moves_exactly_as_they_do(onto, seed, scale, turn, matrices, loose):
    """Whatever its bone axes, scale, facing, rest pose and hierarchy."""
    a_pose = posed(LeftArm=(0, 0, -0.8), RightArm=(0, 0, 0.8), LeftForeArm=(0, -0.4, 0))[0]
    lifted = replace(WALK.poses, hypotheses=WALK.poses.hypotheses + np.float32([0, 0.3, 0]))
    world, path = onto(
        track := replace(WALK, poses=lifted),
        rest=fingered(a_pose),
        axes=Rotation.random(len(FINGERED), seed).as_matrix(),
        turn=turn,
        scale=scale,
        matrices=matrices,
        rehang=dict.fromkeys([*ANKLES, *SHOULDERS, 1], -1) if loose else {},
    )
    joints = track.motion.joints()
    assert np.abs(world[:, : len(FINGERED), :3, 3] / scale - joints).max() < 1e-4
    expected, _ = Mannequin.of(FINGERED).pose(joints[7], track.motion.rotations[7])
    assert np.abs(skin(path, world[7]) / scale - expected).max() < 1e-4


def test_a_file_saved_in_the_middle_of_a_motion_is_read_as_it_was_bound(onto):
    saved = fingered(posed(Hips=(0.3, 1, 0), Spine=(0.5, 0, 0), LeftFoot=(0.6, 0, 0))[0])
    expected = onto(WALK)[0][:, : len(FINGERED)]
    assert np.abs(onto(WALK, saved=saved)[0][:, : len(FINGERED)] - expected).max() < 1e-4


def test_strides_fit_the_legs(onto):
    travel = np.ptp(onto(WALK, skeleton=CARTOON)[0][:, 0, :3, 3], axis=0)[::2]
    legs = (0.8 * 0.41 + 0.45 * 0.405) / 0.815
    assert np.allclose(travel, legs * np.ptp(WALK.joints[:, 0], axis=0)[::2], atol=0.005)


@pytest.mark.parametrize("move", ["squat", "rise onto the toes", "turn on one spot"])
def test_planted_feet_stay_still_on_the_floor(onto, move):
    if move == "squat":
        turns = both(UpLeg=(-1.6 * RAMP, 0, 0), Leg=(2.1 * RAMP, 0, 0), Foot=(-0.5 * RAMP, 0, 0))
    elif move == "rise onto the toes":
        turns = both(Foot=(0.7 * RAMP, 0, 0), ToeBase=(-0.7 * RAMP, 0, 0))
    else:
        turns = {"Spine": (0, RAMP, 0)} | both(Foot=(0, 0.6 * RAMP, 0))
    pivot = TOES if move == "rise onto the toes" else ANKLES
    track = planted(posed(len(TIME), **turns), pivot, BODY.standing()[pivot].mean(0))
    world, path = onto(track, skeleton=CARTOON)
    assert np.ptp(world[..., :3, 3][:, pivot], axis=0)[:, ::2].max() < 0.003
    assert max(abs(skin(path, frame)[:, 1].min()) for frame in world[::5]) < 0.003


@pytest.mark.parametrize(("speed", "travel"), [(0.03, 0), (0.6, 0.6)])
def test_a_slow_slide_is_held_and_a_glide_is_not(onto, speed, travel):
    turns = both(UpLeg=(-0.3, 0, 0), Leg=(0.6, 0, 0), Foot=(-0.3, 0, 0))
    places = np.c_[speed * TIME, 0 * TIME + 0.07, 0 * TIME]
    track = planted(posed(len(TIME), **turns), ANKLES, places)
    ankles = onto(track)[0][:, ANKLES[0], 0, 3]
    assert np.ptp(ankles) == pytest.approx(travel, abs=0.002)


def test_in_place_the_feet_move_under_the_hips(onto):
    turns = both(UpLeg=(-0.3 - 0.06 * TIME, 0, 0), Leg=(0.6, 0, 0), Foot=(0.06 * TIME - 0.3, 0, 0))
    track = planted(posed(len(TIME), **turns), ANKLES, [0, 0.07, 0])
    ankles = onto(track, options={"in_place": True})[0][:, ANKLES[0], 2, 3]
    assert np.ptp(ankles) == pytest.approx(np.ptp(track.joints[:, 0, 2]), abs=0.002)


def test_hands_that_touch_still_touch(onto):
    reach = np.arcsin((0.175 - 0.015) / 0.53) + np.pi / 2
    arms = {"LeftArm": (0, -reach * RAMP, 0), "RightArm": (0, reach * RAMP, 0)}
    track = planted(posed(len(TIME), **arms), ANKLES, [0, 0.07, 0])
    joints = onto(track, skeleton=CARTOON)[0][..., :3, 3]
    assert np.linalg.norm(np.subtract(*track.joints[-1, WRISTS])) == pytest.approx(0.03, abs=1e-3)
    assert np.linalg.norm(np.subtract(*joints[-1, WRISTS])) < 0.035  # 0.20 by directions alone
    assert degrees(bones(joints, SHOULDERS), bones(track.joints, SHOULDERS))[:15].max() < 0.1


def test_a_longer_spine_and_twist_bones_share_the_turn(onto, tmp_path):
    tree, binary = read_glb(write_character(tmp_path / "more.glb"))
    nodes, extra, twist = tree["nodes"], len(tree["nodes"]), FINGERED.index["LeftHandThumb1"]
    nodes.append({"name": "spine_x", "children": nodes[1].pop("children")})
    nodes[1]["children"] = [extra]
    nodes[WRISTS[0]]["children"].remove(twist)  # it has skin, as a twist bone does
    nodes[ELBOWS[0]]["children"].append(twist)
    nodes[twist] = {"name": "lowerarm_twist_01_l", "translation": [0.245 * 0.75, 0, 0]}
    for joint in (twist + 1, twist + 2):
        nodes[joint]["name"] = ""
    nodes[twist]["children"], tree["skins"][0] = [twist + 1], {"joints": tree["skins"][0]["joints"]}
    turns = {"Spine1": (0, 0.3, 0), "Spine2": (0, 0.3, 0), "LeftHand": (0.8, 0, 0)}
    track = planted(posed(len(TIME), **turns), ANKLES, [0, 0.07, 0])
    world = onto(track, write_glb(tmp_path / "more.glb", tree, binary))[0][0, :, :3, :3]
    spine = Rotation.from_matrix(world[[1, extra, 2, 3]]).as_rotvec()[:, 1]
    assert np.allclose(spine, [0, 0.2, 0.4, 0.6], atol=1e-3)
    twisted = Rotation.from_matrix(world[ELBOWS[0]].T @ world[twist]).as_rotvec()
    assert np.allclose(twisted, [0.6, 0, 0], atol=1e-3)


def test_a_loop_closes_on_a_character_too(onto):
    track = make_track(75)
    lowest = track.joints[:, ANKLES, 1].argmin(1)
    track = replace(track, poses=replace(track.poses, contacts=np.eye(2, dtype="f")[lowest]))
    world = onto(track, options={"loop": True}, skeleton=CARTOON)[0]
    about_hips = (np.linalg.inv(world[:, :1]) @ world)[:, : len(BODY), :3, 3]
    assert np.abs(about_hips[-1] - about_hips[0]).max() < 0.005


@pytest.mark.parametrize(
    "name",
    [
        "cool_loops_vrm0.vrm",
        "cool_loops_vrm1_converted.vrm",
        "godette_vrm0.vrm",
        "human_male_vrm1beta.vrm",
        "quaternius_male_apose_derived.glb",
        "quaternius_male_unreal_names.glb",
    ],
)
def test_real_characters_point_their_limbs_as_the_take_does(onto, data, name):
    humanoid = load_character(path := data / "characters" / name).humanoid
    world = onto(WALK, path)[0][:, humanoid.nodes[humanoid.match]]
    joints = world[..., :3, 3]
    errors = degrees(bones(joints, LIMBS), bones(WALK.joints, LIMBS))
    assert errors[:, :4].max() < 0.1 and errors.mean() < 5
    # Toes point forwards: a limb's direction alone would not show a half turn.
    turns = world[:, ANKLES][..., :3, :3]
    rest = humanoid.placement[:3, :3] @ load_character(path).model.rest[:, :3, :3]
    ahead = (turns @ np.linalg.inv(rest[humanoid.nodes[humanoid.match[ANKLES]]]))[..., 2]
    assert degrees(ahead, WALK.poses.rotations[:, ANKLES][..., 2]).max() < 25  # rest feet splay

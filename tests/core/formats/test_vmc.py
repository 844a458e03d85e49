"""A receiver on loopback that poses a Unity avatar as the protocol's sample receiver does."""

import socket
from dataclasses import replace

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from kinemix import load_character
from kinemix.core.body.expressions import NAMES
from kinemix.core.body.skeleton import BODY
from kinemix.core.errors import KinemixError
from kinemix.core.formats.vmc import VmcSender
from kinemix.core.formats.vmc_names import BONES, FINGERS
from tests.characters import write_character
from tests.tracks import make_track, with_face, with_hands

# Unity's HumanBodyBones, as chains from parent to child.
CHAINS = [["root", "Hips", "Spine", "Chest", "UpperChest", "Neck", "Head"]] + [
    [parent, *(side + name for name in names.split())]
    for side in ("Left", "Right")
    for parent, names in [
        ("UpperChest", "Shoulder UpperArm LowerArm Hand"),
        ("Hips", "UpperLeg LowerLeg Foot"),
    ]
]
DIGITS = [
    [side + "Hand", *(side + digit + bone for bone in ("Proximal", "Intermediate", "Distal"))]
    for side in ("Left", "Right")
    for digit in ("Thumb", "Index", "Middle", "Ring", "Little")
]
TRACK = make_track(120)
DETAILED = with_face(with_hands(TRACK))


@pytest.fixture
def link():
    """A sender, and a function that sends one frame and returns what arrived, by name."""
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(5)
        with VmcSender(f"127.0.0.1:{receiver.getsockname()[1]}") as sender:

            def exchange(time, poses):
                sender.send(time, poses)
                frame = {}
                while "/VMC/Ext/T" not in frame:
                    packet = receiver.recv(65536)
                    assert len(packet) <= 1472
                    for message in (timed.message for timed in OscPacket(packet).messages):
                        if message.address.endswith("Pos"):
                            assert b",sfffffff" in message.dgram
                            name, *values = message.params
                            kind = "Root" if name == "root" else "Bone"
                            assert message.address == f"/VMC/Ext/{kind}/Pos"
                            frame[name] = values
                        elif message.address == "/VMC/Ext/Blend/Val":
                            assert b",sf\0" in message.dgram
                            assert "/VMC/Ext/Blend/Apply" not in frame
                            frame.setdefault("shapes", {}).update([message.params])
                        else:
                            frame[message.address] = message.params
                return frame

            yield sender, exchange


def avatar(frame, chains=CHAINS):
    """Each bone's place in Unity's world, where an avatar that faces +Z has its right at +X."""
    places, turns = {"root": np.array(frame["root"][:3])}, {}
    turns["root"] = Rotation.from_quat(frame["root"][3:])
    for chain in chains:
        for parent, bone in zip(chain, chain[1:], strict=False):  # noqa: RUF007
            places[bone] = places[parent] + turns[parent].apply(frame[bone][:3])
            turns[bone] = turns[parent] * Rotation.from_quat(frame[bone][3:])
    return places


def test_only_the_body_is_sent(link):
    frame = link[1](1.5, TRACK.poses[0])
    assert (frame.pop("/VMC/Ext/OK"), frame.pop("/VMC/Ext/T")) == ([1], [1.5])
    assert set(frame) == {bone for chain in CHAINS for bone in chain}


def test_the_avatar_waves_its_left_hand_and_lowers_its_right(link):
    frame = link[1](0, TRACK.poses[0])
    places = avatar(frame)
    assert places["LeftHand"][0] < -0.3
    assert places["LeftHand"][1] > places["Neck"][1] > places["RightHand"][1] + 0.4
    # Rotations alone must do it too, on an avatar with its own bones.
    arm = Rotation.from_quat(frame["RightUpperArm"][3:]).apply([1, 0, 0])
    assert arm[1] < -0.9


def test_every_bone_is_where_the_track_has_it(link):
    for row in (0, 50, 110):
        places = avatar(link[1](TRACK.time[row], TRACK.poses[row]))
        expected = (TRACK.joints[row] - TRACK.joints[0, 0] * [1, 0, 1]) * [-1, 1, 1]
        expected[BODY.index["Spine1"]] = expected[BODY.index["Spine2"]]
        for ours, theirs in BONES.items():
            assert np.allclose(places[theirs], expected[BODY.index[ours]], atol=1e-4)


@pytest.mark.parametrize("poses", [None, TRACK.poses[50]])
def test_an_avatar_without_an_upper_chest_loses_nothing(link, poses):
    frame = link[1](0, poses)
    whole, without = avatar(frame), avatar(frame | {"UpperChest": [0, 0, 0, 0, 0, 0, 1]})
    for bone in ("Head", "LeftHand", "RightHand"):
        assert np.allclose(without[bone], whole[bone], atol=1e-5)
    true = (poses.joints if poses else BODY.standing())[BODY.index["Head"]]
    assert without["Head"][1] == pytest.approx(true[1], abs=1e-4)


def test_mirroring_swaps_the_sides(link):
    sender, exchange = link
    exchange(0, TRACK.poses[0])
    plain = avatar(exchange(1, TRACK.poses[40]))
    sender.mirror = True
    mirrored = avatar(exchange(2, TRACK.poses[40]))
    for a, b in [("LeftHand", "RightHand"), ("RightFoot", "LeftFoot"), ("Head", "Head")]:
        assert np.allclose(mirrored[a], plain[b] * [-1, 1, 1], atol=1e-4)


def test_recentring_brings_it_to_the_origin_facing_forward(link):
    sender, exchange = link
    exchange(0, TRACK.poses[0])
    sender.recentre()
    frame = exchange(3, TRACK.poses[90])
    assert np.allclose(avatar(frame)["Hips"], [0, TRACK.joints[90, 0, 1], 0], atol=1e-4)
    assert np.allclose(np.abs(frame["Hips"][3:]), [0, 0, 0, 1], atol=1e-4)


def test_it_holds_eases_to_idle_and_eases_back(link):
    seen = [True] * 5 + [False] * 60 + [True] * 20
    frames = [link[1](i / 30, TRACK.poses[0] if here else None) for i, here in enumerate(seen)]
    hand = np.array([avatar(frame)["LeftHand"] for frame in frames])
    assert np.allclose(hand[[12, -1]], hand[0], atol=1e-4)
    assert hand[64, 1] < 1.0 < 1.4 < hand[0, 1]
    assert np.linalg.norm(np.diff(hand, axis=0), axis=1).max() < 0.15


def test_it_idles_until_somebody_comes(link):
    places = avatar(link[1](0, None))
    assert places["LeftFoot"][1] == pytest.approx(0.07, abs=1e-4)
    assert places["RightHand"][1] < places["Spine"][1]


def making(**weights):
    face = np.array([weights.get(name, 0.0) for name in NAMES])
    return replace(DETAILED.poses[0], face=face)


def test_every_finger_bone_is_where_the_track_has_it(link):
    poses = DETAILED.poses[0]
    places = avatar(link[1](0, poses), CHAINS + DIGITS)
    skeleton, joints, _ = poses.figure(DETAILED.skeleton)
    expected = (joints - joints[0] * [1, 0, 1]) * [-1, 1, 1]
    assert set(FINGERS.values()) == {bone for chain in DIGITS for bone in chain[1:]}
    for ours, theirs in FINGERS.items():
        assert np.allclose(places[theirs], expected[skeleton.index[ours]], atol=1e-3)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("vrm0", {"Blink": 0.25, "Blink_L": 0.75, "A": 0.5, "LookUp": 0.25}),
        ("vrm1", {"blink": 0.25, "blinkLeft": 0.75, "aa": 0.5, "lookUp": 0.25}),
        (
            "perfect-sync",
            {"EyeBlinkLeft": 1, "EyeBlinkRight": 0.25, "JawOpen": 0.5, "EyeLookUpLeft": 0.5},
        ),
    ],
)
def test_blend_shapes_have_the_chosen_names_and_are_applied(link, names, expected):
    link[0].names = names
    frame = link[1](0, making(eyeBlinkLeft=1, eyeBlinkRight=0.25, jawOpen=0.5, eyeLookUpLeft=0.5))
    assert {name: value for name, value in frame["shapes"].items() if value} == expected
    assert frame["/VMC/Ext/Blend/Apply"] == []


@pytest.mark.parametrize(("mirror", "side", "x"), [(False, "Left", -1), (True, "Right", 1)])
def test_a_wink_and_a_look_to_the_left_change_sides_in_a_mirror(link, mirror, side, x):
    link[0].mirror = mirror
    frame = link[1](0, making(eyeBlinkLeft=1, eyeLookOutLeft=1, eyeLookInRight=1))
    assert frame["shapes"]["Blink_" + side[0]] == frame["shapes"]["Look" + side] == 1
    for eye in ("LeftEye", "RightEye"):
        ahead = Rotation.from_quat(frame[eye][3:]).apply([0, 0, 1])
        assert ahead[0] == pytest.approx(x * np.sin(np.radians(10)), abs=1e-4)


@pytest.mark.parametrize(
    ("part", "gone"),
    [
        ("body", {bone for chain in CHAINS for bone in chain} - {"Neck", "Head"}),
        ("head", {"Neck", "Head"}),
        ("fingers", {bone for chain in DIGITS for bone in chain[1:]}),
        ("eyes", {"LeftEye", "RightEye", "LookLeft", "LookRight", "LookUp", "LookDown"}),
        ("mouth", set("AIUEO")),
    ],
)
def test_a_part_can_be_left_to_another_program(link, part, gone):
    sender, exchange = link
    whole = exchange(0, making())
    sender.skip = [part]
    rest = exchange(1, making())
    assert {*whole, *whole["shapes"]} - {*rest, *rest["shapes"]} == gone


def test_without_expressions_no_blend_shape_is_sent_or_applied(link):
    link[0].skip = ["expressions"]
    assert not {"shapes", "/VMC/Ext/Blend/Apply"} & set(link[1](0, making(jawOpen=1)))


def test_the_eyes_open_when_the_person_is_lost(link):
    assert link[1](0, making(eyeBlinkLeft=1, eyeBlinkRight=1))["shapes"]["Blink"] == 1
    link[1](0.1, None)
    assert link[1](2, None)["shapes"]["Blink"] == 0


@pytest.mark.parametrize("choice", [{"names": "arkit"}, {"skip": ["toes"]}])
def test_unknown_names_and_parts_are_refused(choice):
    with pytest.raises(KinemixError, match="Choose from"):
        VmcSender("127.0.0.1", **choice)


def test_a_failed_send_is_reported_and_not_raised(link):
    sender, _ = link
    sender.close()
    sender.send(0, None)
    assert sender.error.startswith("Cannot send VMC to 127.0.0.1")


@pytest.mark.parametrize("address", ["", "39539", ":1", "127.0.0.1:0", "127.0.0.1:x", "a:99999"])
def test_malformed_addresses_are_refused(address):
    with pytest.raises(KinemixError, match="HOST:PORT"):
        VmcSender(address)


def test_a_character_is_sent_its_own_bones(link, tmp_path):
    """A receiver that sets them on the file's nodes, as they are, gets the person's pose."""
    sender, exchange = link
    axes = Rotation.random(len(BODY), 0).as_matrix()
    sender.character = load_character(write_character(tmp_path / "hero.glb", BODY, axes=axes))
    frame, world = exchange(0, DETAILED.poses[40]), {-1: np.eye(3)}
    for joint, name in enumerate(BODY.names):
        if name in BONES:
            local = Rotation.from_quat(np.multiply(frame[BONES[name]][3:], [1, -1, -1, 1]))
            world[joint] = world[BODY.parents[joint]] @ local.as_matrix()
            expected = TRACK.poses.rotations[40, joint + (name == "Spine1")] @ axes[joint]
            assert np.abs(world[joint] - expected).max() < 1e-4
    assert frame.keys().isdisjoint(FINGERS.values())

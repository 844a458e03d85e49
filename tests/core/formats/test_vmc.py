"""A receiver on loopback that poses a Unity avatar as the protocol's sample receiver does."""

import socket

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from kinemix.core.body.skeleton import BODY
from kinemix.core.errors import KinemixError
from kinemix.core.formats.vmc import BONES, VmcSender
from tests.tracks import make_track

# Unity's HumanBodyBones, as chains from parent to child.
CHAINS = [["root", "Hips", "Spine", "Chest", "UpperChest", "Neck", "Head"]] + [
    [parent, *(side + name for name in names.split())]
    for side in ("Left", "Right")
    for parent, names in [
        ("UpperChest", "Shoulder UpperArm LowerArm Hand"),
        ("Hips", "UpperLeg LowerLeg Foot"),
    ]
]
TRACK = make_track(120)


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
                        else:
                            frame[message.address] = message.params
                return frame

            yield sender, exchange


def avatar(frame):
    """Each bone's place in Unity's world, where an avatar that faces +Z has its right at +X."""
    places, turns = {"root": np.array(frame["root"][:3])}, {}
    turns["root"] = Rotation.from_quat(frame["root"][3:])
    for chain in CHAINS:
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


def test_a_failed_send_is_reported_and_not_raised(link):
    sender, _ = link
    sender.close()
    sender.send(0, None)
    assert sender.error.startswith("Cannot send VMC to 127.0.0.1")


@pytest.mark.parametrize("address", ["", "39539", ":1", "127.0.0.1:0", "127.0.0.1:x", "a:99999"])
def test_malformed_addresses_are_refused(address):
    with pytest.raises(KinemixError, match="HOST:PORT"):
        VmcSender(address)

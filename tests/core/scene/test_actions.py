"""The shipped action model on scripted motion, which it was not trained on."""

import json
import struct
from dataclasses import replace

import numpy as np
import pytest

from kinemix import ExportOptions, export, load_track
from kinemix.core.body.heading import turned
from kinemix.core.scene.actions import segments, without_blips
from kinemix.training.synthesis.demo_motion import hop, walk
from tests.tracks import track_of

ROUTE = [(0, 0, 0, 0), (2, 0, 0, 0), (6, 0, 4.4, 0), (8, 0, 4.4, 0)]


def names(track):
    return [segment.action for segment in segments(track.actions, track.shot)]


@pytest.fixture(scope="module")
def stroll():
    return track_of(walk(ROUTE))


def test_a_walk_and_a_jump_are_found_where_they_are(stroll):
    assert names(stroll) == ["idle", "walk", "idle"]
    walked = stroll.time[stroll.actions == stroll.action_names.index("walk")]
    assert walked[[0, -1]] == pytest.approx([2, 6], abs=0.6)
    assert names(track_of(hop(0.3))) == ["idle", "jump", "idle"]


def test_heading_size_and_frame_rate_change_little(stroll):
    motion = turned(stroll.motion, 2.0)
    scale = 1.2 / motion.skeleton.stature
    child = replace(motion, root=motion.root * scale, skeleton=motion.skeleton.with_stature(1.2))
    assert np.array_equal(track_of(child).actions, stroll.actions)
    rows = slice(None, None, 3)
    slow = type(motion)(
        motion.time[rows], motion.root[rows], motion.rotations[rows], motion.skeleton
    )
    assert (track_of(slow).actions == stroll.actions[rows]).mean() > 0.9


def test_a_long_gap_and_a_cut_part_segments_and_a_blink_does_not():
    track = track_of(walk([(0, 0, 0, 90), (8, 9, 0, 90)]), untracked=np.r_[40:43, 90:120])
    track.shot[180:] = 1
    found = [(each.first, each.last) for each in segments(track.actions, track.shot)]
    assert found == [(0, 89), (120, 179), (180, 239)]
    assert track.action_names[track.actions[100]] == "unseen"


def test_blips_go_to_their_nearest_neighbour():
    assert without_blips(np.array([0] * 5 + [1, 2] + [3] * 4)).tolist() == [0] * 6 + [3] * 5
    assert without_blips(np.array([4])).tolist() == [4]


def test_clips_are_named_animations_or_files_and_the_track_keeps_the_labels(stroll, tmp_path):
    clips = ExportOptions(clips=True)
    files = export(stroll, tmp_path / "a.bvh", clips)
    assert [file.name for file in files] == ["a-idle-1.bvh", "a-walk-2.bvh", "a-idle-3.bvh"]
    counts = [int(file.read_text().split("Frames: ")[1].split()[0]) for file in files]
    assert sum(counts) == len(stroll)
    (glb,) = export(stroll, tmp_path / "a.glb", replace(clips, loop=True, span=(2.5, 8)))
    (size,) = struct.unpack_from("<I", data := glb.read_bytes(), 12)
    first, second = (each["name"] for each in json.loads(data[20 : 20 + size])["animations"])
    assert first == "walk-1-loop" and second.startswith("idle-2")
    (npz,) = export(stroll, tmp_path / "a.npz", clips)
    with np.load(npz) as file:
        assert file["action_names"][file["actions"][120]] == "walk"
    assert np.array_equal(load_track(npz).actions, stroll.actions)

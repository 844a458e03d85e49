from dataclasses import replace

import numpy as np
import pybvh
import pytest
from scipy.spatial.transform import Rotation

from kinemix.core.body.skeleton import BODY
from kinemix.core.formats.export import ExportOptions, export
from tests.tracks import make_track, posed, track_of, walk, with_hands


@pytest.fixture
def through_pybvh(tmp_path):
    """The file as an independent parser reads it, and its joints in our order."""

    def read(track, **options):
        export(track, tmp_path / "take.bvh", ExportOptions(**options))
        bvh = pybvh.read_bvh_file(tmp_path / "take.bvh")
        return bvh, bvh.joint_positions()[:, [bvh.joint_names.index(n) for n in BODY.names]]

    return read


def test_any_rotations_come_back_within_a_millimetre(through_pybvh):
    motion = walk(np.arange(600) / 30, height=1.9)
    rotations = Rotation.random(600 * 22, 0).as_matrix().reshape(600, 22, 3, 3)
    track = track_of(replace(motion, rotations=rotations))
    bvh, joints = through_pybvh(track)
    assert bvh.frame_time == pytest.approx(1 / 30)
    assert np.linalg.norm(joints - track.joints, axis=-1).max() < 0.001


def test_fingers_come_back_where_the_track_has_them(through_pybvh):
    track = with_hands(make_track(600, height=1.9))
    bvh, joints = through_pybvh(track)
    assert len(bvh.joint_names) == 52
    np.testing.assert_allclose(joints, track.joints, atol=0.001)
    names = [node.name for node in bvh.nodes]
    for side, name in enumerate(("Left", "Right")):
        first = names.index(f"{name}HandThumb1")  # each digit's three joints, then its End Site
        assert names[first + 4 : first + 7] == [f"{name}HandIndex{n}" for n in (1, 2, 3)]
        points = bvh.node_positions()[:, first : first + 20]
        np.testing.assert_allclose(points, track.hands[:, side, 1:], atol=0.001)


def test_at_rest_it_is_a_t_pose_of_the_right_height_facing_z(through_pybvh):
    bvh, _ = through_pybvh(make_track(2, height=1.75))
    rest = dict(zip((node.name for node in bvh.nodes), bvh.rest_pose_positions(), strict=True))
    crown = max(point[1] for point in rest.values())
    assert crown - rest["LeftFoot"][1] + 0.07 * 1.75 / 1.7 == pytest.approx(1.75, abs=0.001)
    assert rest["LeftHand"][0] > 0.6
    assert rest["LeftHand"][1] == pytest.approx(rest["LeftArm"][1])
    assert rest["LeftToeBase"][2] > rest["LeftFoot"][2] + 0.1


def test_the_text_is_what_importers_need(tmp_path):
    export(make_track(7), tmp_path / "take.bvh")
    lines = [line.strip() for line in (tmp_path / "take.bvh").read_text().splitlines()]
    assert lines[:4] == ["HIERARCHY", "ROOT Hips", "{", "OFFSET 0 0 0"]
    assert [i for i, line in enumerate(lines) if "position" in line] == [4]
    assert lines.count("OFFSET 0 0 0") == 1
    assert lines.count("End Site") == 5
    orders = {tuple(line.split()[-3:]) for line in lines if line.startswith("CHANNELS")}
    assert orders == {("Zrotation", "Xrotation", "Yrotation")}
    assert lines.count("{") == lines.count("}") == 27
    assert lines[-10:-8] == ["MOTION", "Frames: 7"]


def test_angles_never_jump_through_spins_flips_and_chunks(tmp_path):
    time = np.arange(1100) / 30
    rotations = posed(len(time), Hips=(0, 2 * time, 0), LeftUpLeg=(time, 0, 0), Head=(0, 0, time))
    export(track_of(replace(walk(time), rotations=rotations)), tmp_path / "take.bvh")
    rows = np.loadtxt((tmp_path / "take.bvh").read_text().splitlines()[-1100:])
    assert np.abs(np.diff(rows, axis=0)).max() < 5


def test_a_variable_rate_keeps_the_length_and_the_timing(through_pybvh):
    time = np.concatenate([np.arange(60) / 30, 2 + np.arange(30) / 15])
    bvh, joints = through_pybvh(make_track(time=time))
    assert (len(joints), bvh.frame_time) == pytest.approx((120, 1 / 30))
    assert np.abs(joints - walk(np.arange(120) / 30).joints())[:-1].max() < 0.03


def test_rate_units_and_span(through_pybvh):
    track = make_track(120, fps=60)
    bvh, joints = through_pybvh(track, fps=20, units="cm", span=(0.5, 1.49))
    assert bvh.frame_time == pytest.approx(1 / 20)
    assert np.allclose(joints, 100 * track.joints[30:90:3], atol=0.1)


def test_in_place_removes_only_the_travel(through_pybvh):
    track = make_track()
    _, joints = through_pybvh(track, in_place=True)
    assert np.allclose(joints, track.joints - track.joints[:, :1] * [1, 0, 1], atol=0.001)

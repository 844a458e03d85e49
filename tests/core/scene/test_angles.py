from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body.motion import Motion
from kinemix.core.body.skeleton import BODY
from kinemix.core.scene.angles import ANGLES, CORRELATION, joint_angle
from tests.tracks import make_track, posed, track_of

DOWN, BEND = np.pi / 2, np.radians(30)
HANGING = {"LeftArm": (0, 0, -DOWN), "RightArm": (0, 0, DOWN)}


def standing(**turns):
    rotations = posed(**HANGING | {"Hips": (0.2, 1.0, 0.1)} | turns)
    return track_of(Motion(np.zeros(1), np.array([[0, 1.0, 0]]), rotations, BODY)).poses


def certain(poses):
    return replace(poses, weights=np.eye(5)[[0] * len(poses.weights)])


@pytest.mark.parametrize("name", ANGLES)
def test_standing_straight_is_zero_but_not_certain(name):
    value, deviation = joint_angle(standing(), name)
    assert value == pytest.approx(0, abs=0.01)
    assert deviation > 1


@pytest.mark.parametrize(
    ("name", "turns"),
    [
        ("trunk_flexion", {"Spine": (BEND, 0, 0)}),
        ("trunk_bend", {"Spine": (0, 0, BEND)}),
        ("trunk_rotation", {"Spine2": (0, BEND, 0)}),
        ("left_shoulder_elevation", {"LeftArm": (0, 0, BEND - DOWN)}),
        ("right_shoulder_flexion", {"RightShoulder": (-BEND, 0, 0)}),
        ("left_elbow_flexion", {"LeftForeArm": (0, -BEND, 0)}),
        ("left_hip_flexion", {"LeftUpLeg": (-BEND, 0, 0)}),
        ("right_hip_flexion", {"RightUpLeg": (-BEND, 0, 0)}),
        ("left_hip_abduction", {"LeftUpLeg": (0, 0, BEND)}),
        ("right_hip_abduction", {"RightUpLeg": (0, 0, -BEND)}),
        ("right_knee_flexion", {"RightLeg": (BEND, 0, 0)}),
        ("left_ankle_dorsiflexion", {"LeftFoot": (-BEND, 0, 0)}),
    ],
)
def test_each_movement_is_positive_in_its_anatomical_sense(name, turns):
    assert joint_angle(standing(**turns), name)[0] == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize("name", ANGLES)
def test_the_deviation_matches_sampling(name):
    generator = np.random.default_rng(0)
    poses = certain(make_track(time=[1.4]).poses[[0] * 2500])
    poses = replace(poses, spread=poses.spread * generator.uniform(0.02, 0.1, (22, 3)))
    draws = np.linalg.cholesky(CORRELATION) @ generator.normal(size=poses.spread.shape)
    noise = draws * poses.spread @ poses.view[0].T
    sampled = joint_angle(replace(poses, hypotheses=poses.hypotheses + noise), name)[0]
    assert joint_angle(poses[:1], name)[1] == pytest.approx(sampled.std(), rel=0.06)


def test_hypotheses_that_disagree_widen_it():
    poses = standing(LeftLeg=(BEND, 0, 0))
    poses.hypotheses[:, 1] = standing(LeftLeg=(3 * BEND, 0, 0)).joints
    poses.spread[:], poses.weights[:] = 0, [0.75, 0.25, 0, 0, 0]
    assert np.allclose(joint_angle(poses, "left_knee_flexion"), [[30], [30]], atol=0.01)

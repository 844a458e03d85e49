from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix.core.body.expressions import INDEX, NAMES, gaze_angles
from kinemix.core.body.motion import Motion
from kinemix.core.body.skeleton import BODY
from kinemix.core.camera import ray_frame
from kinemix.core.cues.face import points
from kinemix.core.cues.face.points import MEASURES
from kinemix.core.solving.desk import pitch_error
from kinemix.core.solving.face import LiveFace, turn_heads, with_expressions
from kinemix.core.solving.neutral import USUAL
from tests.tracks import TO_CAMERA, make_track, posed, track_of

HEAD = BODY.index["Head"]
OWN = USUAL + [{"eye_left": -2, "eye_right": -2, "width": 5}.get(name, 0) for name in MEASURES]


def filmed(frames=90):
    """A track with the sightings of a neutral face that looks along its ray to the camera."""
    track = make_track(frames)
    face = np.ones((frames, points.COUNT, 3), np.float32)
    face[..., :2] = track.poses.pixels[:, None, HEAD]
    columns = {"face_turn": np.zeros((frames, 3)), "face_measures": np.tile(OWN, (frames, 1))}
    sightings = replace(track.evidence.sightings, face_points=face, **columns)
    return replace(track, evidence=replace(track.evidence, sightings=sightings)), sightings


def move(sightings, rows, **millimetres):
    for name, change in millimetres.items():
        sightings.face_measures[rows, [name in (m, m.rpartition("_")[0]) for m in MEASURES]] += (
            change
        )


def recorded(track):
    poses = with_expressions(track.poses[np.arange(len(track))], track.evidence.sightings)
    turn_heads(track, range(len(track)), poses)
    return poses


def live(track, reset_at=None):
    face, poses, rows = LiveFace(), track.poses[np.arange(len(track))], []
    for row in range(len(track)):
        if row == reset_at:
            face.reset()
        sighting = track.evidence.sightings[row : row + 1]
        rows.append(face.step(poses[row], sighting, track.evidence.camera)[None])
    return type(poses).join(rows)


both = pytest.mark.parametrize("solve", [recorded, live])


@both
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, set()),
        ({"eye": -5.5}, {"eyeBlinkLeft", "eyeBlinkRight"}),
        ({"eye_left": -5.5}, {"eyeBlinkLeft"}),
        ({"eye": 3}, {"eyeWideLeft", "eyeWideRight"}),
        ({"gap": 25, "width": -4}, {"jawOpen"}),
        ({"corner": 8, "width": 12}, {"mouthSmileLeft", "mouthSmileRight"}),
        ({"corner": -5}, {"mouthFrownLeft", "mouthFrownRight"}),
        ({"width": -10}, {"mouthPucker"}),
        ({"brow_right": 5, "inner_brows": 5}, {"browOuterUpRight", "browInnerUp"}),
        ({"brow": -4, "inner_brows": -4}, {"browDownLeft", "browDownRight"}),
    ],
)
def test_an_expression_gives_its_own_weights_and_no_others(solve, change, expected):
    track, sightings = filmed(50)
    move(sightings, slice(40, 42), **change)
    face = solve(track).face
    assert {NAMES[index] for index in np.flatnonzero(face[41] > 0.7)} == expected
    assert np.sort(face[41])[: len(NAMES) - len(expected)].max() < 0.15
    assert face[[30, 49]].max() < 0.05


@both
def test_the_iris_turns_both_eyes(solve):
    track, sightings = filmed(50)
    sightings.face_measures[40:, MEASURES.index("look_left")] += 3
    np.testing.assert_allclose(gaze_angles(solve(track).face[48]), [[0.3, 0]] * 2, atol=0.02)


@both
def test_a_smile_that_lasts_is_not_taken_for_the_neutral_face(solve):
    track, sightings = filmed()
    move(sightings, slice(None), corner=10, width=12, gap=12)
    assert solve(track).face[-1, INDEX["mouthSmileLeft"]] > 0.9


def test_a_reset_takes_the_present_face_as_neutral():
    track, sightings = filmed(110)
    move(sightings, slice(70, None), brow=4)
    brow = INDEX["browOuterUpLeft"]
    assert live(track).face[-1, brow] > 0.7
    assert live(track, reset_at=80).face[-1, brow] == 0


@both
def test_the_far_eye_of_a_turned_head_follows_the_near_one(solve):
    track, sightings = filmed(50)
    sightings.face_turn[40:, 1] = np.radians(50)  # to the left, which hides the left eye
    move(sightings, slice(40, 45), eye_left=-6)
    move(sightings, slice(45, 50), eye_right=-6)
    lids = solve(track).face[:, :2]
    assert lids[42].max() == 0
    assert lids[47].min() > 0.9


@both
def test_what_is_not_seen_fades_to_neutral(solve):
    track, sightings = filmed()
    move(sightings, slice(50, None), gap=25, eye=-6)
    sightings.face_points[55:, points.MOUTH, 2] = sightings.face_points[70:] = 0
    face = solve(track).face[:, [INDEX["jawOpen"], INDEX["eyeBlinkLeft"]]]
    np.testing.assert_allclose(face[[53, 68, 89]], [[1, 1], [0, 1], [0, 0]], atol=0.07)
    assert np.abs(np.diff(face[53:], axis=0)).max() < 0.2


@both
def test_the_head_turns_as_the_face_was_seen_and_no_joint_moves(solve):
    track, sightings = filmed(40)
    nod = Rotation.from_rotvec([0.3, 0.2, 0]).as_matrix()
    truth = track.poses.rotations[:, HEAD] @ nod
    rays = ray_frame(track.evidence.camera.normalise(track.poses.pixels[:, HEAD].astype(float)))
    turns = points.FACING @ rays.swapaxes(1, 2) @ TO_CAMERA @ truth
    sightings.face_turn[:] = Rotation.from_matrix(turns).as_rotvec()
    sightings.face_points[25:] = 0
    poses = solve(track)
    errors = Rotation.from_matrix(poses.rotations[:, HEAD].swapaxes(1, 2) @ truth).magnitude()
    assert np.degrees(errors[:25]).max() < 2
    np.testing.assert_allclose(poses.rotations[-1], track.poses.rotations[-1], atol=1e-6)
    joints = track.skeleton.joints(track.joints[:, 0], poses.rotations)
    np.testing.assert_allclose(joints, track.joints, atol=1e-5)


@pytest.mark.parametrize("usual", [-9, 3, 25])
def test_the_pitch_error_is_its_mean_among_people_who_seem_to_look_that_way(usual):
    rng, count = np.random.default_rng(0), 1_000_000
    habits = rng.normal(0, np.where(rng.random(count) < 0.8, 4, 35))
    errors = rng.normal(0, 8, count)
    expected = errors[np.abs(habits + errors - usual) < 0.5].mean()
    assert np.degrees(pitch_error(np.radians(usual), 0)) == pytest.approx(expected, abs=0.5)


@both
@pytest.mark.parametrize(("usual", "hips", "left"), [(9, 0, 2.3), (9, 1, 9), (-45, 0, -42.8)])
def test_only_a_nearly_level_head_at_a_desk_is_levelled_and_it_still_nods(solve, usual, hips, left):
    time = np.arange(120) / 30
    pitch = np.radians(usual + 5 * np.sin(2 * np.pi * time))
    root = np.tile(BODY.standing()[0], (len(time), 1))
    track = track_of(Motion(time, root, posed(len(time), Head=(-pitch, 0, 0)), BODY))
    track.evidence.sightings.points[:, [0, 23, 24], 2] = 1, hips, hips
    found = np.degrees(np.arcsin(solve(track).rotations[-30:, HEAD, 1, 2]))
    assert (found.mean(), np.ptp(found)) == pytest.approx((left, 10), abs=0.6)

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix import export, load_track
from kinemix.core.body import hand
from kinemix.core.body.arms import ARMS, arm_joints, reach
from kinemix.core.body.motion import Motion
from kinemix.core.body.skeleton import BODY, ELBOWS, SHOULDERS, WRISTS
from kinemix.core.scene.evidence import PointKind, ViewEvidence
from kinemix.core.solving.again import reopen
from kinemix.core.solving.arms import ArmSolver, finish_arms
from kinemix.core.solving.solve import solve
from tests.tracks import EYE, make_track, posed, track_of, with_hands

HEAD = BODY.index["Head"]
live_or_not = pytest.mark.parametrize("live", [False, True])


def standing(count=60, root=(0, 0.95, 2.5), **turns):
    """Two metres from the camera, facing it, with the forearms raised."""
    raised = {"LeftArm": (0, -0.5, -1.1), "LeftForeArm": (0, -1.9, 0)}
    raised |= {"RightArm": (0, 0.5, 1.1), "RightForeArm": (0, 1.9, 0)}
    root = np.broadcast_to(np.array(root, float), (count, 3))
    return track_of(Motion(np.arange(count) / 30, root, posed(count, **raised | turns), BODY))


def reaching(track, wrists):
    """With the wrists at those places, and hands on them."""
    rotations = track.poses.rotations.astype(float)
    rotations[:, ARMS] = reach(rotations[:, ARMS], wrists - track.joints[:, SHOULDERS], BODY)
    return with_hands(track_of(Motion(track.time, track.joints[:, 0], rotations, BODY)))


def finished(body, seen=None, live=False, kind=PointKind.NONE):
    """The track `body` after the arms' step, given the sightings of `seen`."""
    sightings, solver = (seen or body).evidence.sightings, ArmSolver(body.evidence.camera, kind)
    poses = deepcopy((with_hands(body) if sightings.hand_weights.size else body).poses)
    poses.fingers[:] = 0
    if live:
        for row in range(len(body)):
            poses.put(row, solver.step(poses[row], sightings[row : row + 1], BODY))
    else:
        solver.finish(poses, sightings, BODY)
    return replace(body, poses=poses)


def degrees(a, b):
    return np.degrees(Rotation.from_matrix((a @ b.swapaxes(-1, -2)).reshape(-1, 3, 3)).magnitude())


@live_or_not
def test_seen_hands_set_the_wrists_the_forearms_twist_and_the_fingers(live):
    truth = with_hands(standing(LeftHand=(1.2, 0, 0.5), RightHand=(-0.8, 0.3, 0)))
    body = standing(LeftForeArm=(0, -1.7, 0))
    track = finished(body, truth, live)
    assert track.hands_seen.all()
    assert np.median(degrees(*(t.poses.rotations[:, WRISTS] for t in (track, truth)))) < 8
    assert np.median(np.linalg.norm(track.hand_pixels - truth.hand_pixels, axis=-1)) < 2
    miss = track.hands - truth.hands
    assert np.abs(miss - miss[:, :, :1]).max() < 0.03  # the wrist's depth is the body's
    twist = degrees(*(t.poses.rotations[30, ELBOWS[0]] for t in (track, truth)))
    assert twist == pytest.approx(np.degrees(1.2) / 2, abs=12)
    np.testing.assert_allclose(track.motion.joints()[:, : len(BODY)], track.joints, atol=1e-4)


@live_or_not
def test_a_hand_that_is_lost_eases_to_rest_and_is_marked(live):
    truth = with_hands(standing(90))
    truth.evidence.sightings.hand_weights[30:, 1] = 0
    track = finished(standing(90), truth, live)
    np.testing.assert_array_equal(track.hands_seen[:, 1], np.arange(90) < 30)
    np.testing.assert_allclose(track.poses.fingers[-1, 1], hand.RELAXED, atol=0.01)
    assert np.abs(track.poses.fingers[29, 1] - hand.RELAXED).max() > 0.5
    assert np.abs(np.diff(track.poses.fingers[:, 1], axis=0)).max() < 0.15


def pushed(track, metres):
    """The same picture of the wrists, with each that much nearer to the camera."""
    wrists = track.joints[:, WRISTS]
    rays = (wrists - EYE) / np.linalg.norm(wrists - EYE, axis=-1, keepdims=True)
    return reaching(track, wrists - rays * np.array(metres)[:, None])


def test_hands_that_meet_in_the_picture_meet_in_depth():
    truth = reaching(standing(), np.array([[0.11, 1.2, 2.8], [-0.11, 1.2, 2.8]]))
    body = pushed(truth, [0.08, -0.08])

    def gap(track):
        return np.linalg.norm(track.hands[30, 0, :, None] - track.hands[30, 1], axis=-1).min()

    assert gap(truth) < 0.03
    assert gap(body) > 0.07
    assert gap(finished(body, truth)) < 0.035


@pytest.mark.parametrize("error", [0.1, -0.08])
def test_a_hand_at_the_chin_is_neither_before_it_nor_in_it(error):
    body = standing()
    chin = body.joints[0, HEAD] + [0, -0.05, 0.085]
    wrists = body.joints[0, WRISTS].astype(float)
    for _ in range(4):  # the hand turns with the arm
        truth = reaching(body, wrists)
        wrists[0] += chin - truth.hands[30, 0, 12]
    track = finished(pushed(truth, [error, 0]), truth)
    assert np.linalg.norm(track.hands[30, 0, 12] - chin) < 0.035


def at_a_desk(count=90, drift=0.0):
    """Head and shoulders fill the picture. The body turns, and the unseen arms flail."""
    wave = np.sin(np.arange(count) / 8)
    root = np.array([0, 0.55, 3.95]) + np.outer(np.arange(count) / count, [drift, 0, 0])
    turns = {"Hips": (0, 0.3 * wave, 0), "LeftArm": (0, 0, -1.4), "RightArm": (0, 0, 1.4)}
    flail = {"LeftForeArm": (0, -0.5 - 0.4 * wave, 0), "RightForeArm": (0, 0.5 + 0.4 * wave, 0)}
    return standing(count, root, **turns, **flail)


@live_or_not
@pytest.mark.parametrize("kind", [PointKind.NONE, PointKind.JOINTS])
def test_arms_out_of_the_picture_hang_still(live, kind):
    body = at_a_desk()
    track = finished(body, live=live, kind=kind)
    assert np.ptp(body.joints[:, WRISTS], axis=0).max() > 0.2
    assert np.ptp(track.joints[:, WRISTS], axis=0).max() < 0.03
    assert (track.joints[:, SHOULDERS, 1] - track.joints[:, WRISTS, 1]).min() > 0.4
    joints = arm_joints(track.joints[:, SHOULDERS], track.poses.rotations[:, ARMS], BODY)
    np.testing.assert_allclose(joints, track.joints[:, ARMS], atol=1e-4)


def test_arms_that_another_camera_sees_do_not_rest():
    body = at_a_desk()
    view = ViewEvidence(body.evidence, 0.0, 500.0, np.eye(3), np.zeros(3))
    poses = deepcopy(body.poses)
    finish_arms(
        replace(body, evidence=replace(body.evidence, views=(view, view))), range(90), poses
    )
    np.testing.assert_allclose(poses.joints, body.joints, atol=0.002)


def test_resting_hands_go_along_with_the_body():
    wrists = finished(at_a_desk(drift=0.6)).joints[:, WRISTS, 0]
    np.testing.assert_allclose(wrists[-1] - wrists[0], 0.6, atol=0.1)


def test_arms_that_are_hidden_within_the_picture_are_left_alone():
    body = make_track()  # none of its landmarks is visible
    np.testing.assert_array_equal(finished(body, kind=PointKind.JOINTS).joints, body.joints)


def test_hands_survive_saving_solving_and_solving_a_stretch(tmp_path):
    truth = with_hands(standing(90, LeftHand=(0.8, 0, 0.4)))
    truth.evidence.sightings.status[-5:] = 1
    export(truth, tmp_path / "take.npz")
    np.testing.assert_allclose(np.load(tmp_path / "take.npz")["hands"], truth.hands)
    track = solve(load_track(tmp_path / "take.npz").evidence)
    np.testing.assert_array_equal(track.hands_seen.all(1), truth.tracked)
    assert np.median(np.linalg.norm(track.hand_pixels - truth.hand_pixels, axis=-1)) < 3
    (piece,) = reopen(track, 30, 60)
    again = piece.poses(piece.problem().solve())
    np.testing.assert_allclose(again.hands(track.skeleton), track.hands[30:60], atol=0.03)
    np.testing.assert_allclose(again.fingers[[0, -1]], track.poses.fingers[[30, 59]], atol=1e-5)

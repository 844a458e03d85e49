import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from kinemix.core.body import hand
from kinemix.core.body.arms import ARMS, WRIST_LIMIT, arm_joints, reach, turn_hands
from kinemix.core.body.hand_fit import LIMITS, HandPrior, fit_hands
from kinemix.core.body.mannequin import Mannequin
from kinemix.core.body.motion import Motion
from kinemix.core.body.skeleton import BODY, SHOULDERS
from kinemix.training.hand_prior import finger_angles
from tests.tracks import make_track, with_hands

FLAT = np.zeros(20)
FIST = np.radians([20, 25, 35, 35, *[0, 80, 95, 55] * 4])
POINT = np.where(np.arange(20) // 4 == 1, 0, FIST)
NOISE = np.array([0.004, 0.004, 0.016])
seeds = st.integers(0, 2**32 - 1)


def test_a_fist_curls_into_the_palm():
    flat, fist = hand.own_points(np.array([FLAT, FIST]))[:, hand.TIPS[1:]]
    assert flat[:, 0].min() > 0.14
    assert (fist[:, 0] < 0.08).all()
    assert (fist[:, 1] < -0.01).all()


def test_the_mannequins_fingers_end_at_the_hands_tips():
    track = with_hands(make_track(5, height=1.9))
    skeleton, joints, rotations = track.poses[1].figure(track.skeleton)
    vertices = Mannequin.of(skeleton).pose(joints, rotations)[0]
    tips = track.hands[1][:, hand.TIPS].reshape(-1, 1, 3)
    assert np.linalg.norm(vertices - tips, axis=-1).min(1).max() < 0.003


@pytest.mark.parametrize("shape", [FLAT, FIST, POINT])
def test_a_shape_is_found_through_noise_from_any_side(shape):
    turns = Rotation.random(60, 0).as_matrix()
    noise = np.random.default_rng(0).normal(0, NOISE / 2, (60, 21, 3))
    points = 700 * (hand.own_points(shape) @ turns.swapaxes(1, 2) + noise) + 300
    fit = fit_hands(points, NOISE, HandPrior.shipped())
    errors = Rotation.from_matrix(fit.rotation @ turns.swapaxes(1, 2)).magnitude()
    assert np.degrees(np.median(errors)) < 8
    tips = np.linalg.norm(hand.own_points(fit.angles) - hand.own_points(shape), axis=-1)
    assert np.median(tips[:, hand.TIPS], 0).max() < 0.02  # a fist's are 0.1 from a flat hand's


def test_the_fit_is_the_minimum_that_a_general_solver_finds():
    prior, turn, first = HandPrior.shipped(), Rotation.from_rotvec([1, -2, 0.5]), (0.01, 0, 0.005)

    def model(x):
        own = hand.own_points(x[7:])
        own[0] = first
        return x[6] * Rotation.from_rotvec(x[:3]).apply(own) + x[3:6]

    truth = np.r_[turn.as_rotvec(), 0.1, 0.2, 0.3, 1, POINT]
    points = model(truth) + np.random.default_rng(1).normal(0, NOISE / 2, (21, 3))

    def residuals(x):
        squares = (((model(x) - points) / NOISE) ** 2).sum(1)
        bends = np.linalg.cholesky(prior.precision).T @ (x[7:] - prior.mean)
        shrink = np.sqrt(9 * np.log1p(squares / 9) / squares)[:, None]
        return np.r_[(shrink * (model(x) - points) / NOISE).ravel(), bends]

    best = least_squares(residuals, truth, bounds=np.c_[[[-9] * 7, [9] * 7], LIMITS]).x
    fit = fit_hands(points[None], NOISE, prior, first)[0]
    np.testing.assert_allclose(fit.angles, best[7:], atol=0.04)
    np.testing.assert_allclose(fit.rotation, Rotation.from_rotvec(best[:3]).as_matrix(), atol=0.02)
    np.testing.assert_allclose(fit.wrist, best[3:6], atol=0.002)


@given(seeds, st.sampled_from([0, 1e-9, 1, 1e5]))
def test_any_points_give_a_hand_within_its_limits(seed, spread):
    points = np.random.default_rng(seed).normal(0, spread, (1, 21, 3))
    fit = fit_hands(points, NOISE, HandPrior.shipped())[0]
    assert ((LIMITS[0] <= fit.angles) & (fit.angles <= LIMITS[1])).all()
    assert np.linalg.det(fit.rotation) == pytest.approx(1)


def test_the_prior_is_learned_from_the_angles_that_were_animated():
    track = with_hands(make_track(4))
    fingers = track.poses.fingers * 0.7
    rotations = hand.fingered_rotations(track.poses.rotations, fingers)
    motion = Motion(track.time, track.joints[:, 0], rotations, hand.FINGERED)
    np.testing.assert_allclose(finger_angles(motion), fingers, atol=0.05)


@given(seeds)
def test_an_arm_reaches_any_place_in_range_with_any_hand(seed):
    rng, poses = np.random.default_rng(seed), make_track(8).poses
    spans = Rotation.random(16, rng).apply([1, 0, 0]) * rng.uniform(0.15, 0.529, (16, 1))
    spans, hands = spans.reshape(8, 2, 3), Rotation.random(16, rng).as_matrix().reshape(8, 2, 3, 3)
    arms = turn_hands(reach(poses.rotations[:, ARMS], spans, BODY), hands)
    joints = arm_joints(poses.joints[:, SHOULDERS], arms, BODY)
    np.testing.assert_allclose(joints[:, :, 2] - joints[:, :, 0], spans, atol=1e-4)
    np.testing.assert_allclose(np.linalg.det(arms), 1, atol=1e-4)
    # The elbow still bends about its hinge.
    np.testing.assert_allclose((arms[:, :, 0, :, 1] * arms[:, :, 1, :, 0]).sum(-1), 0, atol=1e-3)
    wanted, given_ = ((arms[:, :, 1, :, 0] * h[..., 0]).sum(-1) for h in (hands, arms[:, :, 2]))
    np.testing.assert_allclose(given_, np.maximum(wanted, np.cos(WRIST_LIMIT)), atol=1e-4)

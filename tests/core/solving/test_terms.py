from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body.skeleton import BODY, ELBOWS, WRISTS
from kinemix.core.solving import anatomy
from kinemix.core.solving.again import reopen
from kinemix.core.solving.minima import _kinematic_jumps, search_minima
from kinemix.core.solving.outline import Outline
from kinemix.core.solving.points import CHEST, PELVIS
from kinemix.core.solving.problem import Linearised
from kinemix.core.solving.solve import solve
from tests.takes import evidence_of, performance

WRIST = WRISTS[0]


def poses_with(*names):
    """Three true poses with exact landmarks, and only the named terms."""
    track = solve(evidence_of(performance(), slice(110, 113), noise=0, marks=True))
    problem = reopen(track, 0, 3, knots=[1])[0].problem().frames(np.arange(3))
    return replace(problem, terms={name: problem.terms[name] for name in names})


def small_outline():
    angles = np.linspace(0, 2 * np.pi, 33, endpoint=False)
    circle = np.c_[0.3 * np.cos(angles), 0.4 + 0.3 * np.sin(angles)]
    view = np.tile(np.diag([1.0, -1, -1]), (3, 1, 1))
    return Outline(np.tile(circle, (3, 1, 1)), view, np.full(3, 3.0), np.ones((3, 1)))


@pytest.mark.parametrize("name", ["bones", "penetration", "outline"])
def test_slopes_match_finite_differences(name):
    problem, rng = poses_with(*{name} - {"outline"}), np.random.default_rng(0)
    problem.terms.setdefault(name, small_outline())
    joints = problem.joints * 0.6 + problem.link @ rng.normal(0, 0.02, (3, 12, 3))
    nudge = rng.normal(0, 1e-6, (3, 12, 3))
    up, down = (problem.costs(joints + problem.link @ n) for n in (nudge, -nudge))
    predicted = (Linearised(problem, joints).gradient * nudge).sum((1, 2))
    assert np.abs(predicted).max() > 1e-7
    assert np.abs((up - down) / 4 - predicted).max() < 0.05 * np.abs(predicted).max()


def test_reprojection_draws_a_stray_wrist_back():
    problem = poses_with("mixture", "image")
    true = problem.joints.copy()
    problem.joints[:, WRIST, 0] += 0.06
    problem.terms["mixture"].targets[:, 6, 0] += 0.06
    problem.terms["mixture"].axes[:, 6] /= 10
    assert np.abs(problem.solve() - true)[:, WRIST, 0].max() < 0.015


def test_a_hand_inside_the_trunk_is_pushed_out():
    problem = poses_with("penetration")
    problem.joints[:, WRIST] = (CHEST + PELVIS) / 2 @ problem.joints + 0.01
    before, after = problem.costs(problem.joints), problem.costs(problem.solve())
    assert (before > 5).all() and (after < 0.05 * before).all()


def test_an_elbow_that_bends_backwards_is_straightened():
    problem = poses_with("limits")
    assert not problem.costs(problem.joints).any()
    shoulder, elbow, wrist = (problem.joints[:, WRIST - n] for n in (2, 1, 0))
    way = (elbow - shoulder) / np.linalg.norm(elbow - shoulder, axis=1, keepdims=True)
    straight = elbow + way * ((wrist - elbow) * way).sum(1, keepdims=True)
    problem.joints[:, WRIST] = straight - 3 * (wrist - straight)
    before, after = problem.costs(problem.joints), problem.costs(problem.solve())
    assert (before > 5).all() and (after < 0.05 * before).all()


def test_bones_take_the_skeleton_s_lengths():
    problem = poses_with("bones")
    problem.joints[:, WRIST] += 0.4 * (problem.joints[:, WRIST] - problem.joints[:, ELBOWS[0]])
    lengths = np.linalg.norm(anatomy.BONES @ problem.solve(), axis=-1)
    assert lengths[:, 6] == pytest.approx(np.linalg.norm(BODY.offsets[WRIST]), abs=0.005)


def test_a_kinematic_jump_undoes_a_forearm_that_points_the_wrong_way():
    problem = poses_with("mixture", "bones", "image")
    true = problem.joints.copy()
    flipped = _kinematic_jumps(true)[6]
    worst = problem.costs(flipped).argmax()
    assert np.linalg.norm(flipped - true, axis=-1)[worst, WRIST] > 0.03
    found = search_minima(problem, flipped, ["jumps", "sampling"])
    assert np.linalg.norm(found - true, axis=-1)[worst, WRIST] < 0.01

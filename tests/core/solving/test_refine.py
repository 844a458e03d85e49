from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY
from kinemix.core.solving import refine, terms
from kinemix.core.solving.fit import _MARKS, JOINTS
from kinemix.core.solving.minima import _kinematic_jumps, search_minima
from kinemix.core.solving.smoothing import smooth_take
from tests.takes import CAMERA, evidence_of, performance

WRIST = 11  # the left one, among the fit's points


def fit_of(cue, *steps):
    """A fit whose prior is the true pose, with exact landmarks."""
    evidence = replace(evidence_of(performance(), slice(110, 113), noise=0), cue=cue)
    take = smooth_take(evidence.sightings, CAMERA, ())
    pixels = CAMERA.project(state.camera_joints(take.states))[:, terms.LIMBS]
    evidence.sightings.points[:, _MARKS] = np.dstack([pixels, np.ones((3, 12))])
    return refine._pose_fit(take, np.arange(3), evidence, BODY.offsets, steps)


def circle(radius):
    angles = np.linspace(0, 2 * np.pi, 33, endpoint=False)
    return np.tile(
        np.c_[radius * np.cos(angles), 0.5 + radius * np.sin(angles), angles * 0 + 1], (3, 1, 1)
    )


@pytest.mark.parametrize("name", ["bone_lengths", "penetration", "explanation", "attraction"])
def test_slopes_match_finite_differences(name, monkeypatch):
    monkeypatch.setattr(terms, "_robust", lambda miss, scale: 1.0)
    rng = np.random.default_rng(0)
    joints = JOINTS @ fit_of("hog").prior * 0.6 + rng.normal(0, 0.02, (3, 12, 3))
    more = {"bone_lengths": [np.ones(8)], "penetration": []}.get(
        name, [np.full(3, 3.0), circle(0.4)]
    )
    term, nudge = getattr(terms, name)(joints, *more), rng.normal(0, 1e-6, joints.shape)
    change = getattr(terms, name)(joints + nudge, *more).residuals - term.residuals
    predicted = ((term.weights @ nudge) * term.slopes).sum(-1)
    assert np.abs(change).max() > 1e-6
    assert np.abs(predicted - change).mean() < 0.1 * np.abs(change).mean()


def test_reprojection_draws_a_stray_wrist_back():
    true = fit_of("landmarks", "image")
    stray = true.prior.copy()
    stray[:, WRIST, 0] += 0.06
    fitted = replace(true, prior=stray, deviations=true.deviations * 0 + 0.1).descend(stray)
    assert np.abs(fitted - true.prior)[:, WRIST, 0].max() < 0.02


def test_a_hand_inside_the_trunk_is_pushed_out():
    fit = fit_of("hog", "penetration")
    inside = fit.prior.copy()
    inside[:, WRIST] = -0.5 * inside[:, 0] + 0.01
    fitted = replace(fit, prior=inside, deviations=fit.deviations * 4).descend(inside)
    before, after = (terms.penetration(JOINTS @ p).residuals.min() for p in (inside, fitted))
    assert before < -4
    assert after > 0.3 * before


def test_a_kinematic_jump_undoes_a_forearm_that_points_the_wrong_way():
    fit = fit_of("landmarks", "bones", "limits", "image", "jumps")
    fit = replace(fit, deviations=fit.deviations * [1, 1, 30])
    points = _kinematic_jumps(fit.prior)[6]
    before = fit.cost(points)
    search_minima(fit, points)
    assert fit.cost(points)[before.argmax()] < 0.5 * before.max()

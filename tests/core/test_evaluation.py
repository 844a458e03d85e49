from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix.core.body.skeleton import BODY, HIPS
from kinemix.core.errors import KinemixError
from kinemix.core.evaluation import LIMBS, Reference, evaluate, extensions, limb_errors, score
from kinemix.core.formats.export import export
from tests.tracks import make_track, walk

TIME = np.arange(120) / 30
TRUTH = walk(TIME).joints()[:, LIMBS]
REFERENCE = Reference(TRUTH, np.ones(120, bool), 30.0)


def test_a_turned_and_scaled_copy_has_only_tilt():
    scores = score(
        TIME, 1.3 * TRUTH @ Rotation.from_euler("yx", [70, 5], True).as_matrix() + 2, REFERENCE
    )
    assert [scores.pose, scores.clip, scores.path, scores.jitter, scores.lag] == pytest.approx(
        [0] * 5, abs=1e-6
    )
    assert [scores.tilt, scores.agility] == pytest.approx([5, 1])


def test_a_flip_counts_in_the_clip_error_only():
    flipped = TRUTH.copy()
    flipped[90:] *= [-1, 1, -1]
    scores = score(TIME, flipped, REFERENCE)
    assert scores.pose == pytest.approx(0, abs=1e-6)
    assert scores.clip > 50


def test_lag_is_the_delay():
    assert score(TIME, walk(TIME - 0.06).joints(), REFERENCE).lag == 60


def test_slide_is_the_speed_of_planted_feet():
    waving = np.repeat(TRUTH[:1], 120, 0)
    waving[:, 10, 1] += 0.1 * np.sin(TIME)
    gliding = waving + np.outer(TIME, [0.2, 0, 0])[:, None]
    assert score(TIME, gliding, replace(REFERENCE, joints=waving)).slide == pytest.approx(20)


def test_travel_is_the_share_of_the_distance_whatever_the_size():
    far = TRUTH[:1] + np.outer(TIME, [0.6, 0, 0.8])[:, None]
    short = 1.2 * (TRUTH[:1] + np.outer(TIME, [0.75, 0, 0])[:, None])
    short[1:-1, 10, 1] += 0.01  # so that something moves about the hips
    far[1:-1, 10, 1] += 0.01
    assert score(TIME, short, replace(REFERENCE, joints=far)).travel == pytest.approx(0.75)
    far -= np.outer(TIME, [0.6, 0, 0.8])[:, None]
    assert np.isnan(score(TIME, short, replace(REFERENCE, joints=far)).travel)


def test_a_turned_forearm_is_half_its_limb_s_error():
    straight = BODY.standing()[None, LIMBS]
    bent = straight.copy()
    bent[0, 10] = bent[0, 8] + 0.245 * np.array([np.cos(0.7), 0, np.sin(0.7)])
    assert extensions(bent)[0] == pytest.approx([180 - np.degrees(0.7), 180, 180, 180], abs=0.01)
    errors = limb_errors(bent @ Rotation.from_euler("x", 1).as_matrix(), straight)[0]
    assert errors[0] == pytest.approx(np.degrees(0.7) / 2, abs=0.5)
    assert errors[1:].max() < 6  # the fit shares a little of it out


def test_coverage_is_ninety_percent_for_honest_spread():
    track = make_track(400)
    track.poses.weights[:] = [1, 0, 0, 0, 0]
    noise = np.random.default_rng(0).normal(size=(400, 12, 3)) * track.poses.spread[:, 0, LIMBS]
    noise[:, 1] = -noise[:, 0]  # which keeps the hips' centre
    assert LIMBS[:2].tolist() == HIPS.tolist()
    truth = track.joints[:, LIMBS] + noise @ track.poses.view.swapaxes(1, 2)
    assert evaluate(track, Reference(truth, np.ones(400, bool), 30.0)).coverage == pytest.approx(
        90, abs=4
    )


def test_a_bvh_scores_like_its_track(tmp_path):
    export(make_track(120), tmp_path / "a.bvh")
    assert evaluate(tmp_path / "a.bvh", REFERENCE).clip < 0.5


def test_the_wrong_reference_is_refused(tmp_path):
    with pytest.raises(KinemixError, match=r"lasts 1\.0 s"):
        evaluate(make_track(31), REFERENCE)
    np.savez(tmp_path / "r.npz", joints=TRUTH)
    with pytest.raises(KinemixError, match="not a kinemix reference: it has no names"):
        evaluate(make_track(), tmp_path / "r.npz")

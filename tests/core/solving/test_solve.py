from dataclasses import replace

import numpy as np
import pytest

from kinemix import choose
from kinemix.core.body import legs, state
from kinemix.core.body.skeleton import ANKLES, BODY, KNEES, TOES, WRISTS
from kinemix.core.errors import KinemixError
from kinemix.core.evaluation import evaluate
from kinemix.core.scene.status import Status
from kinemix.core.solving import runs
from kinemix.core.solving.solve import solve, solve_scene
from kinemix.core.solving.weights import learned
from tests.takes import CAMERA, evidence_of, performance, reference_of

ROWS = slice(50, 500)


def test_noisy_evidence_becomes_clean_motion_on_the_floor():
    track = solve(evidence_of(performance(), ROWS, marks=True))
    scores = evaluate(track, reference_of(performance(), ROWS))
    assert scores.clip < 20
    assert scores.path < 35
    assert scores.tilt < 1
    assert scores.jitter < 3
    assert scores.slide < 3
    assert scores.agility > 0.9
    soles = legs.sole_heights(track.joints, 1).min(1)
    assert soles.min() > -0.006
    assert np.median(soles) < 0.01


def test_height_scales_everything():
    evidence = evidence_of(performance(), slice(50, 150))
    small, tall = solve(evidence), solve(evidence, height=1.87)
    assert tall.skeleton.stature == pytest.approx(1.87)
    assert tall.joints == pytest.approx(1.1 * small.joints, abs=0.02)


def test_a_jump_leaves_the_floor():
    motion = performance()
    flight = np.maximum(0.3 - 4.9 * (motion.time - motion.time[400]) ** 2, 0)
    still = replace(
        motion,
        root=motion.root[[400] * len(flight)] + np.outer(flight, [0, 1, 0]),
        rotations=motion.rotations[[400] * len(flight)],
    )
    evidence = evidence_of(still, slice(350, 450), noise=0.3)
    evidence.sightings.means[flight[350:450] > 0, :, state.CONTACTS] = 0
    soles = legs.sole_heights(solve(evidence).joints, 1).min(1)
    assert soles[50] == pytest.approx(0.3, abs=0.04)
    assert soles[[20, 80]] == pytest.approx(0, abs=0.015)


def test_a_camera_that_follows_and_stops_keeps_the_walk():
    motion, rows = performance(), slice(0, 200)
    followed = motion.root[np.clip(np.arange(len(motion.time)), 20, 110)] * [1, 0, 0]
    evidence = evidence_of(replace(motion, root=motion.root - followed), rows, contacts_of=motion)
    evidence.sightings.turn[20:110:2, 1] = 0.002
    assert evaluate(solve(evidence), reference_of(motion, rows)).path < 0.15 * 1000 * np.ptp(
        followed
    )


def test_a_treadmill_goes_nowhere():
    motion = performance()
    on_the_spot = replace(motion, root=motion.root * [0, 1, 0])
    track = solve(evidence_of(on_the_spot, slice(15, 105), contacts_of=motion))
    assert np.ptp(motion.root[15:105, 0]) > 1.5
    assert np.ptp(track.joints[:, 0], axis=0).max() < 0.25


def test_a_box_is_not_the_floor():
    motion = performance()
    rise = np.clip((motion.time - 4) / 0.3, 0, 1)
    climbed = replace(motion, root=motion.root + np.outer(0.4 * rise, [0, 1, 0]))
    evidence = evidence_of(climbed, slice(60, 700), contacts_of=motion)
    evidence.sightings.means[57:73, :, state.CONTACTS] = 0  # the hop up
    soles = legs.sole_heights(solve(evidence).joints, 1)
    assert np.median(soles[:50].min(1)) == pytest.approx(0, abs=0.03)
    assert np.median(soles[100:].min(1)) == pytest.approx(0.4, abs=0.05)


def test_one_person_does_not_glide_into_the_next():
    evidence = evidence_of(performance(), np.r_[100:130, 500:530])
    evidence.sightings.time[:] = np.arange(60) / 30
    evidence.sightings.status[29] = Status.SOMEBODY_ELSE
    steps = np.linalg.norm(np.diff(solve(evidence).joints[:, 0], axis=0), axis=1)
    assert steps[29] > 5 * np.delete(steps, 29).max()


def test_a_moving_camera_does_not_pass_for_the_person():
    rows = slice(100, 400)
    track = solve(evidence_of(performance(), rows, pan=0.04, travel=0.2))
    scores = evaluate(track, reference_of(performance(), rows))
    assert scores.path < 80  # the camera's own 2 m would give 500
    assert scores.clip < 22


@pytest.mark.parametrize("zoom", [0.7, 1.4])
def test_walking_in_depth_shows_the_focal_length(zoom):
    motion = performance()
    turn = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0.0]])
    towards = replace(
        motion, root=motion.root @ turn.T * [1, 1, 1] - [0, 0, 1], rotations=turn @ motion.rotations
    )
    # These strides and contacts are exact, as no real ones are.
    exact = replace(learned(), stride=0.05, shortfall=0.0, pose_along=0.5, planted=1e-3)
    (track,) = solve_scene([evidence_of(towards, zoom=zoom, noise=0.3)], weights=exact)
    assert abs(np.log(track.focal / CAMERA.focal / zoom)) < 0.4 * abs(np.log(zoom))


def test_short_strides_are_allowed_for_only_in_a_walk_in_depth():
    motion, turn = performance(), np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0.0]])
    towards = replace(motion, root=motion.root @ turn.T, rotations=turn @ motion.rotations)
    evidence = evidence_of(towards, slice(15, 105), noise=0.3)
    plain, allowed = (
        solve_scene([evidence], weights=replace(learned(), shortfall=short))[0].focal
        for short in (0.0, 0.2)
    )
    assert 0.02 < np.log(allowed / plain) < 0.2
    standing = solve(evidence_of(motion, slice(200, 260), noise=0.3))
    assert standing.focal == pytest.approx(CAMERA.focal, rel=0.005)


def test_short_gaps_are_bridged_and_long_ones_hold_still():
    evidence = evidence_of(performance(), slice(50, 300))
    whole = solve(evidence)
    evidence.sightings.status[np.r_[:5, 40:46, 120:180]] = Status.NOBODY
    evidence.sightings.means[~evidence.sightings.tracked] = 0
    track = solve(evidence)
    assert not track.tracked[np.r_[:5, 40:46, 120:180]].any()
    centred = [t.joints[40:46] - t.joints[40:46, :1] for t in (track, whole)]
    assert np.linalg.norm(centred[0] - centred[1], axis=-1).mean() < 0.03
    assert (track.joints[120:180] == track.joints[119]).all()
    assert (track.joints[:5] == track.joints[5]).all()


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_shortest_takes_solve(count):
    track = solve(evidence_of(performance(), slice(200, 200 + count)))
    assert all(np.isfinite(array).all() for array in vars(track.poses).values())
    assert 1.3 < track.joints[0, BODY.index["Head"], 1] < 1.7


def test_nobody_is_an_error():
    evidence = evidence_of(performance(), slice(10))
    evidence.sightings.status[:] = Status.NOBODY
    with pytest.raises(KinemixError, match="Nobody"):
        solve(evidence)


def test_chunks_leave_no_seam(monkeypatch):
    evidence = evidence_of(performance(), ROWS)
    whole = solve(evidence)
    monkeypatch.setattr(runs.parts, "__defaults__", (4.0,))
    apart = solve(evidence).joints - whole.joints
    assert np.abs(apart).max() < 0.03  # the distance is a little unsure, over seconds
    assert np.abs(np.diff(apart, 2, axis=0)).max() < 0.005


def test_choosing_a_hypothesis_solves_the_take_through_it():
    evidence = evidence_of(performance(), slice(200, 260), noise=0.2)
    wrist = 3 * WRISTS[0] + 2
    evidence.sightings.means[:, 3, [wrist, wrist - 3]] -= np.float16([0.3, 0.2])
    evidence.sightings.gates[:] = [0.13, 0.13, 0.13, 0.48, 0.13]
    track = solve(evidence)
    other = int(np.abs(track.hypotheses[30] - track.joints[30]).sum((1, 2)).argmax())
    chosen = choose(track, 30, other)
    for frame in (10, 30, 50):
        before, after = (
            np.abs(t.joints[frame] - track.hypotheses[frame, other]).max() for t in (track, chosen)
        )
        assert after < 0.4 * before


def test_the_number_of_threads_changes_nothing(monkeypatch):
    evidence, found = evidence_of(performance(), ROWS, marks=True), []
    monkeypatch.setattr(runs.parts, "__defaults__", (2.0,))
    for threads in (1, 4):
        monkeypatch.setattr("kinemix.core.solving.solve._THREADS", threads)
        found.append(solve(evidence).hypotheses)
    assert np.array_equal(*found)


def test_feet_stay_planted_where_strides_are_seen_short():
    motion, turn = performance(), np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0.0]])
    towards = replace(motion, root=motion.root @ turn.T, rotations=turn @ motion.rotations)
    evidence = evidence_of(towards, slice(15, 105), noise=0.3, marks=True)
    legs_in_depth = np.s_[:, :, np.r_[KNEES, ANKLES, TOES], 2]
    state.vectors(evidence.sightings.means, state.POINTS)[legs_in_depth] *= 0.6
    state.vectors(evidence.sightings.deviations, state.POINTS)[legs_in_depth] = 0.08
    scores = evaluate(solve(evidence, focal=CAMERA.focal), reference_of(towards, slice(15, 105)))
    assert scores.slide < 9  # 7.2 cm/s, and 10.6 if the legs are trusted as usual
    assert scores.travel == pytest.approx(1, abs=0.1)

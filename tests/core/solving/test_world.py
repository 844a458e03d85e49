from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.body import legs, state
from kinemix.core.body.heading import heading
from kinemix.core.body.rotations import from_vector
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.status import Status
from kinemix.core.solving.floor import floor_plane, level
from kinemix.core.solving.solve import solve, solve_scene
from kinemix.training.synthesis.demo_motion import walk
from kinemix.training.synthesis.filming import Actor
from tests.takes import evidence_of, performance


def soles(track):
    return legs.sole_heights(track.joints, track.skeleton.scale).min(1)


def gap(first, second):
    return np.linalg.norm((first - second)[:, 0, ::2], axis=1)


@pytest.mark.parametrize("statures", [(1.85, 1.6), (1.7, 1.2)])
def test_people_of_different_heights_meet(statures):
    motion = walk([(0, -1.8, 0, 90), (2, -0.4, 0, 90), (3, -0.4, 0, 90)])
    true = [
        Actor.of(motion, 0, s, heading=h).motion for s, h in zip(statures, (40, 220), strict=True)
    ]
    first, second = solve_scene(
        [evidence_of(one, noise=0.5, marks=True) for one in true], height=statures[0]
    )
    assert first.views is second.views
    assert second.skeleton.stature == pytest.approx(statures[1], abs=0.04)
    assert gap(first.joints, second.joints) == pytest.approx(
        gap(*(m.joints() for m in true)), abs=0.12
    )
    assert np.abs(soles(second)).max() < 0.04


def test_a_person_solved_again_stays_in_the_held_world():
    evidence = evidence_of(performance(), slice(50, 200), noise=0.5)
    track = solve(evidence)
    again, taller = (solve(evidence, height=h, views=track.views) for h in (1.7, 1.9))
    assert again.joints == pytest.approx(track.joints, abs=0.02)
    assert taller.views[0] is track.views[0]
    assert np.abs(soles(taller)).max() < 0.04


def test_each_shot_has_its_own_camera_and_the_person_goes_on():
    motion = performance()
    shots = [
        evidence_of(motion, slice(60, 110), noise=0.3),
        evidence_of(
            Actor.of(motion, heading=120).motion,
            slice(110, 170),
            pitch=0.5,
            eye=(1, 2.6, 4),
            noise=0.3,
        ),
    ]
    sightings = Sightings.join(shot.sightings for shot in shots)
    sightings.time[:], sightings.shot[50:] = np.arange(110) / 30, 1
    track = solve(replace(shots[0], sightings=sightings))
    assert [shot.position[1] for shot in track.views[0].shots] == pytest.approx([1.5, 2.6], abs=0.1)
    assert np.abs(soles(track)).max() < 0.04
    assert track.joints[50, 0] == pytest.approx(track.joints[49, 0], abs=0.03)
    assert np.ptp(np.unwrap(heading(track.poses.rotations[49:51, 0]))) < 0.01


@given(st.integers(0, 2**16), st.sampled_from([2, 10, 30, 240]))
def test_any_pattern_of_gaps_cuts_and_people_gives_finite_poses_on_the_floor(seed, rate):
    rng = np.random.default_rng(seed)
    count, pan = rng.integers(1, 60), rng.choice([0, 0.1])
    shot = np.cumsum(rng.random(count) < 0.04) * rng.integers(1, 3)
    evidences = []
    for start in rng.integers(600, size=rng.integers(1, 3)):
        evidence = evidence_of(performance(), slice(start, start + count), pan=pan, marks=seed % 2)
        sightings, lost = (
            evidence.sightings,
            np.sin(np.cumsum(rng.random(count) / 2)) > rng.random(),
        )
        lost[rng.integers(count)] = False
        sightings.time[:], sightings.shot[:] = np.arange(count) / rate, shot
        sightings.status[lost], sightings.means[lost] = Status.NOBODY, 0
        sightings.means[..., state.CONTACTS] *= rng.random() < 0.8
        evidences.append(evidence)
    for track in solve_scene(evidences):
        assert all(np.isfinite(array).all() for array in vars(track.poses).values())
        assert len(track.views[0].shots) == shot[-1] + 1
        assert -0.01 < soles(track).min() <= soles(track).max() < 0.5


def seen_from_the_side(evidence, angle):
    """As the model has people far below the camera: turned by `angle`, and further away."""
    means = evidence.sightings.means.astype(float)
    vectors = state.vectors(means, slice(0, state.UP.stop))
    below = np.arcsin(-vectors[..., -1, 2].clip(-1, 1))
    means[..., -1] += np.log(np.cos(below - angle) / np.cos(below))
    means[..., : state.UP.stop] = (vectors @ from_vector(np.array([angle, 0, 0]))).reshape(
        *below.shape, -1
    )
    evidence.sightings.means[:] = means
    return evidence


@pytest.mark.parametrize("mistake", [0, 12, 35])
def test_footprints_give_the_floor_under_a_high_camera(mistake):
    motion = walk([(0, -2, 0, 90), (4, 2, 0, 90)])
    true = [Actor.of(motion, at=at, heading=h).motion for at, h in (((0, 0), 20), ((1, -2), 110))]
    seen = [evidence_of(one, pitch=0.8, eye=(0, 8, 7), noise=0.5) for one in true]
    tracks = solve_scene([seen_from_the_side(one, np.radians(mistake)) for one in seen])
    assert -tracks[0].views[0].shots[0].rotation[1, 2] == pytest.approx(np.sin(0.8), abs=0.04)
    for track in tracks:
        assert np.abs(soles(track)).max() < 0.1
        trunk = track.joints[:, 4] - track.joints[:, 0]
        assert (trunk[:, 1] / np.linalg.norm(trunk, axis=1)).min() > np.cos(np.radians(15))


def test_a_brief_landing_far_below_is_the_floor():
    motion = walk([(0, -2, 0, 90), (3, 0, 0, 90), (5, 2, 0, 90)])
    wall = 2 - np.clip(4.9 * (motion.time - 3.9).clip(0) ** 2, 0, 2)
    leaping = replace(motion, root=motion.root + np.outer(wall, [0, 1, 0]))
    evidence = evidence_of(leaping, pitch=0, noise=0.5, contacts_of=motion, marks=True)
    evidence.sightings.means[(wall > 0) & (wall < 2), :, state.CONTACTS] = 0
    track = solve(evidence)
    assert soles(track)[[30, -3]] == pytest.approx([2, 0], abs=0.15)
    assert track.views[0].shots[0].rotation[1] == pytest.approx([0, -1, 0], abs=0.04)


def test_stairs_are_not_a_tilted_floor():
    motion = walk([(0, 0, 1, 180), (1.5, 0, 1, 180), (5, 0, -2, 180), (6, 0, -2, 180)])
    way = (1 - motion.root[:, 2]).clip(0)
    rise = 0.15 * np.minimum(way / 0.15, 1) + 0.45 * way  # a first riser, and then the flight
    climbing = replace(motion, root=motion.root + np.outer(rise, [0, 1, 0]))
    track = solve(evidence_of(climbing, pitch=0.05, noise=0.5, contacts_of=motion))
    assert soles(track)[[10, -1]] == pytest.approx([0, 1.5], abs=0.15)


def test_footprints_give_the_floor_despite_a_box():
    rng = np.random.default_rng(0)
    tilt = from_vector(np.radians([3.0, 0, -2]))
    places = rng.uniform(-2, 2, (60, 3)) * [1, 0.004, 1] - [0, 1, 0]
    places[:8, 1] += 0.4
    plane = floor_plane(places @ tilt.T, np.ones(60), np.zeros(60), 0.05)
    assert plane.normal == pytest.approx(tilt[:, 1], abs=0.004)


@pytest.mark.parametrize("up", [(0, -1, 0), (0.3, -0.8, -0.4), (0, 0, -1)])
def test_levelling_makes_up_the_y_axis(up):
    turn = level(np.array(up, float))
    assert turn @ up == pytest.approx([0, np.linalg.norm(up), 0])
    assert np.linalg.det(turn) == pytest.approx(1)
    assert turn[0, 0] > 0.9

from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import legs, state
from kinemix.core.body.skeleton import LIMBS
from kinemix.core.evaluation import hip_rise, score
from kinemix.core.solving.live import LiveGrounding, LiveWorld
from kinemix.models.filter import Dynamics, MixtureFilter
from kinemix.training.synthesis.demo_motion import hop, walk
from kinemix.training.synthesis.filming import Actor
from tests.takes import CAMERA, evidence_of, performance, reference_of


def follow(*evidences):
    """Each person's joints [N, J, 3], frame by frame in one world."""
    world, found = LiveWorld(CAMERA), [[] for _ in evidences]
    people = [
        (
            evidence.sightings.mixtures(CAMERA),
            MixtureFilter(state.scales(), state.TEMPERATURE, Dynamics()),
            LiveGrounding(world, 1.7),
        )
        for evidence in evidences
    ]
    sightings = evidences[0].sightings
    for n, time in enumerate(sightings.time):
        for joints, (mixtures, tracker, grounding) in zip(found, people, strict=True):
            posterior = tracker.step(time, mixtures[n])
            joints.append(grounding.step(time, posterior, sightings.turn[n]).joints)
    return np.array(found)


@pytest.mark.parametrize("camera", [{}, {"pan": 0.04, "travel": 0.2}])
def test_live_poses_walk_on_the_floor(camera):
    rows = slice(100, 400)
    evidence = evidence_of(performance(), rows, noise=0.3, **camera)
    (joints,) = follow(evidence)
    scores = score(evidence.sightings.time, joints, reference_of(performance(), rows))
    assert scores.path < (150 if camera else 60)
    assert scores.tilt < 2
    assert scores.slide < 8
    assert np.abs(legs.sole_heights(joints, 1).min(1)).mean() < 0.015


def test_a_hop_rises_though_the_model_calls_the_feet_planted():
    evidence = evidence_of(hop(0.3), noise=0.3)
    evidence.sightings.means[..., state.CONTACTS] = 0.8
    (joints,) = follow(evidence)
    assert hip_rise(joints[:, LIMBS]) == pytest.approx(0.3, abs=0.06)
    assert legs.sole_heights(joints[-1], 1) == pytest.approx(0, abs=0.02)


def test_a_box_keeps_its_height():
    motion = performance()
    rise = np.clip((motion.time - 6) / 0.3, 0, 1)
    climbed = replace(motion, root=motion.root + np.outer(0.4 * rise, [0, 1, 0]))
    evidence = evidence_of(climbed, slice(150, 270), noise=0.3, contacts_of=motion)
    evidence.sightings.means[28:42, :, state.CONTACTS] = 0
    assert legs.sole_heights(follow(evidence)[0, -1], 1) == pytest.approx(0.4, abs=0.06)


def test_a_shorter_person_comes_to_stand_on_the_same_floor_and_in_their_place():
    motion = walk([(0, -1.8, 0, 90), (2, -0.4, 0, 90), (4, -0.4, 0, 90)])
    true = motion, Actor.of(motion, stature=1.45, heading=180).motion
    ours = follow(*(evidence_of(one, noise=0.3) for one in true))[:, -1]
    wanted = true[1].joints()[-1] - true[0].root[-1] * [1, 0, 1]
    assert ours[1, 0] - ours[0, 0] * [1, 0, 1] == pytest.approx(wanted[0], abs=0.15)
    assert ours[1, :, 1] == pytest.approx(wanted[:, 1], abs=0.04)

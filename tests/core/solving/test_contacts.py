from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.motion import Motion
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import BODY, LIMBS
from kinemix.core.evaluation import hip_rise
from kinemix.core.solving.again import reopen
from kinemix.core.solving.contacts import MASS, _unslipping, underside
from kinemix.core.solving.levels import episodes
from kinemix.core.solving.solve import solve
from kinemix.core.solving.term import EYE
from kinemix.training.synthesis.demo_motion import hop
from tests.takes import evidence_of


@pytest.mark.parametrize("height", [0.15, 0.26, 0.6])
def test_the_picture_refutes_feet_that_the_model_calls_planted(height):
    evidence = evidence_of(hop(height), noise=0.3, marks=True)
    evidence.sightings.means[..., state.CONTACTS] = 0.8
    assert hip_rise(solve(evidence).joints[:, LIMBS]) == pytest.approx(height, abs=0.03)


def test_flight_is_ballistic_though_the_distance_wavers():
    motion = hop(0.6, 0.5)
    evidence = evidence_of(motion, noise=0.3)
    air = motion.root[:, 1] > motion.root[0, 1] + 0.2
    evidence.sightings.means[air, :, -1] += 0.05 * np.sin(np.linspace(0, 6.28, air.sum()))[:, None]
    centre = MASS[:EYE] @ solve(evidence).joints[air]
    curve, misses = np.polyfit(motion.time[air], centre, 2, full=True)[:2]
    assert 2 * curve[0] == pytest.approx([0, -9.81, 0], abs=1.2)
    assert np.sqrt(misses.sum() / air.sum()) < 0.01


def test_a_hang_is_not_a_fall_and_a_pan_does_not_flatten_a_hop():
    motion = hop(0.5)
    top = motion.root[:, 1].argmax()
    rows = np.r_[:top, [top] * 40, top : len(motion.time)]
    hanging = Motion(np.arange(len(rows)) / 30, motion.root[rows], motion.rotations[rows], BODY)
    evidence = evidence_of(hanging, noise=0.3, pan=0.05)
    evidence.sightings.means[top - 8 : top + 48, :, state.CONTACTS] = 0
    hips = solve(evidence).joints[:, 0, 1]
    assert hips[top + 3 : top + 37] - hips[0] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("error", [-0.12, 0.12])
def test_seat_and_back_bring_somebody_who_lies_down_to_the_floor(error):
    """The distance of a lying body is `error` out, which would sink or lift it by 15 cm."""
    time = np.arange(150) / 30
    share = np.clip((time - 1.5) / 1.5, 0, 1)
    share = share**2 * (3 - 2 * share)
    rotations = np.repeat(from_vector(np.outer(share, [-np.pi / 2, 0, 0]))[:, None], len(BODY), 1)
    body = Motion(time, np.zeros((150, 3)), rotations, BODY)
    joints = np.concatenate([body.joints(), np.zeros((150, 1, 3))], 1)
    root = -joints[:, 16] * [1, 0, 1] - np.outer(underside(joints, 1.0).min(1), [0, 1, 0])
    evidence = evidence_of(replace(body, root=root), noise=0.3)
    evidence.sightings.means[..., state.CONTACTS] = (share < 0.5)[:, None, None]
    evidence.sightings.means[..., -1] += error * share[:, None]
    evidence.sightings.deviations[..., -1] += 0.04 * share[:, None]
    track = solve(evidence)
    assert track.joints[120:, 0, 1] == pytest.approx(root[120:, 1], abs=0.05)
    assert reopen(track, 120, 150)[0].contacts.touching[-3:, 8:10].min() > 0.7


def test_contacts_are_numbered_in_order_and_long_ones_are_split():
    touching = np.array([[1, 1, 0, 1, 1, 1], [0, 1, 1, 1, 0, 0]], bool).T
    numbers = episodes(np.array([0, 0.2, 0.4, 0.6, 0.8, 1.1]), touching)
    assert numbers.T.tolist() == [[0, 0, -1, 2, 2, 3], [-1, 1, 1, 1, -1, -1]]


@pytest.mark.parametrize(("pace", "planted"), [(1.6, 1), (0, 0)], ids=["a walk", "a treadmill"])
def test_a_slip_is_forgiven_in_proportion_to_the_pace(pace, planted):
    time, ankles = np.arange(90) / 30, np.zeros((90, 2, 3))
    ankles[..., 2] = np.outer(time, [0.7, 2 * pace - 0.7])  # the left one passes for planted
    found = _unslipping(time, ankles, np.tile([1.0, 0.0], (90, 1)))
    assert found[45] == pytest.approx(planted, abs=0.01)

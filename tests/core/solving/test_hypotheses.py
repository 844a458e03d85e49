from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.limbs import CHAINS
from kinemix.core.body.skeleton import BODY
from kinemix.core.formats.export import export
from kinemix.core.formats.track_file import load_track
from kinemix.core.solving.solve import solve
from tests.takes import evidence_of, performance

SQUAT = slice(300, 320)  # the arms point at the camera


def with_flipped_wrists(left, right):
    """Evidence in which each wrist may as well lie behind its elbow, with these chances."""
    evidence = evidence_of(performance(), SQUAT, noise=0.0)
    sightings = evidence.sightings
    points = state.vectors(sightings.means, state.POINTS)
    elbows, wrists = CHAINS[:2, 1], CHAINS[:2, 2]
    points[:, 1, wrists, 2] = 2 * points[:, 1, elbows, 2] - points[:, 1, wrists, 2]
    gates = np.zeros((len(sightings), 4, 5, 5), np.float16)
    flipped = np.array([left, right, 0, 0])[:, None]
    gates[..., 0], gates[..., 1] = 1 - flipped, flipped
    return replace(evidence, sightings=replace(sightings, limb_gates=gates))


def test_one_answer_is_one_hypothesis():
    poses = solve(evidence_of(performance(), SQUAT)).poses
    assert (poses.weights == [1, 0, 0, 0, 0]).all()
    assert (poses.hypotheses == poses.hypotheses[:, :1]).all()


def test_two_open_limbs_give_their_four_combinations():
    poses = solve(with_flipped_wrists(0.42, 0.35)).poses[10]
    moved = np.linalg.norm(poses.hypotheses - poses.joints, axis=-1)
    wrists = CHAINS[:2, 2]
    assert (moved[:, wrists] > 0.25).tolist() == [[0, 0], [1, 0], [0, 1], [1, 1], [0, 0]]
    assert np.delete(moved, [*CHAINS[:2, 1:].ravel()], 1).max() < 1e-5

    neither, left, right, both, unused = poses.weights
    assert neither > left > right > both > unused == 0
    assert neither * both == pytest.approx(left * right, rel=0.02), "the limbs are independent"
    lengths = np.linalg.norm(poses.hypotheses - poses.hypotheses[:, BODY.parents], axis=-1)[:, 1:]
    assert np.ptp(lengths, axis=0).max() < 1e-4


def test_the_limbs_modes_survive_a_file(tmp_path):
    track = solve(with_flipped_wrists(0.4, 0.0))
    export(track, tmp_path / "take.npz")
    again = solve(load_track(tmp_path / "take.npz").evidence)
    assert again.poses.weights[10, 1] > 0.1
    assert again.poses.weights == pytest.approx(track.poses.weights, abs=1e-3)

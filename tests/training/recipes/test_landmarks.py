import numpy as np
import pytest

from kinemix.core.body.skeleton import ANKLE_HEIGHT, ANKLES
from kinemix.core.cues.landmarks.blazepose import Landmarker
from kinemix.core.descriptors import landmarks
from kinemix.training.mocap.bank import Bank, foot_contacts
from kinemix.training.mocap.clips import Clip
from kinemix.training.recipes.landmarks import sites
from kinemix.training.recipes.landmarks.faults import Faults
from kinemix.training.recipes.landmarks.readings import Readings, take_readings
from kinemix.training.synthesis.demo_motion import hop
from kinemix.training.synthesis.shots import Staging, draw_shots
from tests.takes import performance

BANK = Bank.of([Clip("a", "a", "", performance())])
WRIST = list(landmarks.USED).index(landmarks.WRISTS[0])


def sites_of(joints, rotations):
    return sites.place_sites(joints, rotations, sites.OFFSET[None])[:, 0]


@pytest.mark.parametrize("height", [0.15, 0.26, 0.6])
def test_feet_are_not_planted_at_the_top_of_a_hop(height):
    joints = hop(height).joints()
    contacts, flying = foot_contacts(joints), joints[:, ANKLES[0], 1] > ANKLE_HEIGHT + 0.1
    assert flying.any()
    assert not contacts[flying].any()
    assert contacts[:25].min() == contacts[-20:].min() == 1


def test_a_fault_is_lent_to_like_poses_with_its_confidence():
    """This network puts a raised left wrist too far down the trunk, and knows it."""
    rng, staging = np.random.default_rng(0), Staging(any_roll=1, variation=0)
    shots, fresh = (draw_shots(BANK, 2000, np.zeros(1), rng, staging) for _ in range(2))

    def looked_at(shots):
        body = sites_of(shots.joints, shots.rotations)
        down = (body[:, sites.HIPS] - body[:, sites.SHOULDERS]).mean(1)
        raised = ((body[:, WRIST] - body[:, sites.SHOULDERS[0]]) * down).sum(1) < -0.1
        return body, down[:, :2] / np.linalg.norm(down[:, :2], axis=1)[:, None], raised

    body, down, raised = looked_at(shots)
    points = np.ones((*body.shape[:2], 5), np.float32)
    points[..., :2] = body[..., :2] / body[..., 2:]
    points[raised, WRIST, :2] += (0.2 * down / body[:, 1, 2:])[raised]
    points[raised, WRIST, landmarks.CONFIDENCE] = 0.3
    faults = Faults.measure(Readings(shots.joints[:, 0], shots.rotations[:, 0], shots.up, points))

    body, down, raised = looked_at(fresh)
    errors, _, confidence, legs, sides = faults.draw(body, np.zeros((2000, 1), np.float32), rng)
    along, doubted = (errors[:, 0, WRIST] * down).sum(1), confidence[:, 0, WRIST] < 0.6
    assert doubted[raised].mean() > 0.6 > 0.05 > doubted[~raised].mean()
    assert along[doubted].mean() == pytest.approx(0.65 * 0.2, abs=0.02)  # at the mean severity
    assert np.abs(along[~doubted]).mean() < 0.01
    assert not (legs | sides).any()


def test_the_real_network_finds_the_rendered_people(networks):
    photos = np.full((1, 240, 320, 3), 170, np.uint8)
    found = take_readings(BANK, 20, Landmarker(networks), photos, np.random.default_rng(0))
    body = sites_of(found.joints[:, None], found.rotations[:, None])
    errors = np.linalg.norm(found.points[..., :2] * body[..., 2:] - body[..., :2], axis=-1)
    assert np.median(errors) < 0.06  # metres


def test_an_unknown_confidence_leaves_the_descriptors_new_entries_empty():
    points = np.random.default_rng(0).random((2, len(landmarks.MOMENTS), len(landmarks.USED), 5))
    points[0, ..., landmarks.CONFIDENCE] = 0
    full, bare = (landmarks.describe(p.astype(np.float32))[0] for p in (points, points[..., :3]))
    assert (full[:, : landmarks.FIRST_SIZE] == bare[:, : landmarks.FIRST_SIZE]).all()
    assert full[:, landmarks.FIRST_SIZE :].any(1).tolist() == [False, True]
    assert not bare[:, landmarks.FIRST_SIZE :].any()

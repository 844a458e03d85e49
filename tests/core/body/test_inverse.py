import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinemix.core.body import state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.planting import plant
from kinemix.core.body.rotations import from_vector, rotate, swing, unit
from kinemix.core.body.skeleton import ANKLE_HEIGHT, ANKLES, BODY, HIPS, pair
from kinemix.models.mixture import Mixture
from tests.tracks import TO_CAMERA, posed, walk

seeds = st.integers(0, 10**6)


def filmed(seed):
    """A pose anywhere in the picture, and its placed state."""
    rng = np.random.default_rng(seed)
    rotations = Rotation.random(rng=rng).as_matrix() @ walk(rng.uniform(0, 8, 1)).rotations
    joints = BODY.joints(rng.normal([0, 0, 4], 0.7, (1, 3)), rotations)
    window = rng.uniform(0.1, 0.5, (1, 3))
    states = state.encode(joints, rotations, TO_CAMERA[1:2], np.zeros((1, 2)), window)
    one = Mixture(np.ones((len(states), 1)), states[:, None], states[:, None])
    return joints, rotations, state.placed(one, window).means[:, 0]


def test_the_rest_pose_is_a_t_pose_of_the_stated_height():
    joints = BODY.joints(np.zeros(3), posed()[0])
    crown = joints[BODY.index["Head"], 1] + BODY.tips["Head"][1]
    assert crown - joints[ANKLES[0], 1] + ANKLE_HEIGHT == pytest.approx(1.70)
    assert BODY.with_offsets(BODY.offsets * 1.1).stature == pytest.approx(1.87)
    assert joints[pair("Hand"), 0] == pytest.approx([0.705, -0.705])


@given(seeds)
def test_a_state_gives_back_its_joints(seed):
    joints, _, states = filmed(seed)
    assert state.camera_joints(states)[:, 1:] == pytest.approx(joints[:, 1:], abs=1e-4)


@given(seeds)
def test_a_state_gives_back_its_rotations_with_their_twist(seed):
    joints, rotations, states = filmed(seed)
    found = state.view(states)[:, None] @ pose_rotations(states)
    exact = [
        BODY.index["Head"],
        *np.ravel([pair(n) for n in ("Arm", "Hand", "UpLeg", "Leg", "Foot")]),
    ]
    assert found[:, exact] == pytest.approx(rotations[:, exact], abs=1e-3)
    assert BODY.joints(joints[:, 0], found) == pytest.approx(joints, abs=0.012)


@given(seeds)
def test_swing_turns_one_direction_to_another(seed):
    source, target = unit(np.random.default_rng(seed).normal(size=(2, 3)))
    for end in (target, source, -source):
        turn = swing(source, end)
        assert rotate(turn, source) == pytest.approx(end, abs=1e-6)
        assert np.linalg.det(turn) == pytest.approx(1)
    assert from_vector(target * 2) == pytest.approx(Rotation.from_rotvec(target * 2).as_matrix())


def test_bent_legs_reach_their_places():
    bent = {
        f"{side}{name}": (x, 0, 0)
        for side in ("Left", "Right")
        for name, x in (("UpLeg", -0.6), ("Leg", 1.2))
    }
    rotations, root = posed(**bent), np.array([[0, 1.0, 0]])
    wanted = BODY.joints(root, rotations)[:, ANKLES] + np.array([0.03, 0.02, -0.04])
    assert plant(rotations, root, wanted, BODY)[:, ANKLES] == pytest.approx(wanted, abs=0.004)


def test_a_straight_knee_does_not_pop():
    knees = []
    for lift in np.linspace(-0.02, 0.02, 21):
        rotations, root = posed(LeftLeg=(0.08, 0, 0)), np.array([[0, 2.0, 0]])
        wanted = BODY.joints(root, rotations)[:, ANKLES] + np.array([0, lift, 0])
        knees.append(plant(rotations, root, wanted, BODY)[0, HIPS[0] + 1])
    assert np.abs(np.diff(knees, axis=0)).max() < 0.003

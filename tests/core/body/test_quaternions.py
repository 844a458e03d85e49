import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from kinemix.core.body.quaternions import (
    slerp,
    to_matrices,
    to_quaternions,
    to_vector,
    without_flips,
)

HALF_TURNS = Rotation.from_rotvec(np.pi * np.array([[1, 0, 0], [0, 1, 0], [0, 0.6, -0.8]]))
ROTATIONS = Rotation.concatenate([Rotation.random(200, 0), HALF_TURNS, Rotation.identity()])


def test_conversions_agree_with_scipy():
    quaternions = to_quaternions(ROTATIONS.as_matrix())
    assert np.allclose(np.abs((quaternions * ROTATIONS.as_quat()).sum(1)), 1)
    assert np.allclose(to_matrices(quaternions), ROTATIONS.as_matrix())


def test_slerp_agrees_with_scipy():
    keys = ROTATIONS[:200]
    got = slerp(keys.as_quat()[:-1], keys.as_quat()[1:], 0.3)
    expected = Slerp(np.arange(200), keys)(np.arange(199) + 0.3)
    assert np.allclose(to_matrices(got), expected.as_matrix(), atol=1e-5)


def test_slerp_between_equal_rotations_stays_put():
    quaternions = ROTATIONS.as_quat()
    assert np.allclose(slerp(quaternions, -quaternions, 0.5), quaternions, atol=1e-5)


def test_a_spin_has_no_flips():
    spin = Rotation.from_rotvec(np.outer(np.linspace(0, 20, 300), [0, 1, 0]))
    quaternions = without_flips(to_quaternions(spin.as_matrix()))
    assert np.abs(np.diff(quaternions, axis=0)).max() < 0.05


def test_rotation_vectors_agree_with_scipy():
    vectors = to_vector(ROTATIONS.as_matrix())
    assert np.allclose(Rotation.from_rotvec(vectors).as_matrix(), ROTATIONS.as_matrix())
    assert np.allclose(np.linalg.norm(vectors, axis=1), ROTATIONS.magnitude())

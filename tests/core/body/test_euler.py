import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix.core.body.euler import to_euler, without_jumps


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_scipy_rebuilds_the_rotations_even_in_gimbal_lock(order):
    angles = np.random.default_rng(0).uniform(-np.pi, np.pi, (300, 3))
    angles[:50, 1], angles[50:100, 1] = np.pi / 2, -np.pi / 2
    matrices = Rotation.from_euler(order, angles).as_matrix().astype(np.float32)
    rebuilt = Rotation.from_euler(order, to_euler(matrices, order)).as_matrix()
    assert np.allclose(rebuilt, matrices, atol=1e-5)


def test_angles_run_on_through_half_turns_and_past_gimbal_lock():
    angles = np.outer(np.linspace(0, 1, 400), [15, 8, -11])
    wrapped = to_euler(Rotation.from_euler("YZX", angles).as_matrix(), "YZX")
    assert np.allclose(without_jumps(wrapped), angles, atol=1e-6)

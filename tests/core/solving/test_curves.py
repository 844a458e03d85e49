import numpy as np
import pytest

from kinemix.core.body.rotations import from_vector
from kinemix.core.solving.curves import Curve
from kinemix.core.solving.world import floor_normal, level


def test_the_banded_solve_equals_dense_least_squares():
    rng, count, dt = np.random.default_rng(0), 12, 0.05
    points, shifts, roots = (
        rng.normal(size=(count, 3)),
        rng.normal(size=(count - 1, 3)),
        rng.normal(size=(count, 3, 3)),
    )
    curve = Curve(np.arange(count) * dt, np.ones(count - 1, bool))
    curve.near(points, roots.swapaxes(1, 2) @ roots)
    curve.move(shifts, np.full((count - 1, 1), 0.04))
    curve.coast(1e-4)

    def residuals(flat):
        x = flat.reshape(count, 3)
        parts = roots @ (x - points)[..., None], 0.2 * (np.diff(x, axis=0) - shifts) / dt
        return np.concatenate([*map(np.ravel, parts), 0.01 * np.diff(x, 2, axis=0).ravel() / dt**2])

    start = residuals(np.zeros(3 * count))
    design = np.array([residuals(column) - start for column in np.eye(3 * count)]).T
    assert curve.solve().ravel() == pytest.approx(np.linalg.lstsq(design, -start)[0])


def test_footprints_give_the_floor_despite_a_box():
    rng = np.random.default_rng(0)
    tilt = from_vector(np.radians([3.0, 0, -2]))
    soles = rng.uniform(-2, 2, (60, 3)) * [1, 0.004, 1]
    soles[:8, 1] += 0.4
    assert floor_normal(soles @ tilt.T, np.ones(60)) == pytest.approx(tilt[:, 1], abs=0.004)


@pytest.mark.parametrize("up", [(0, -1, 0), (0.3, -0.8, -0.4), (0, 0, -1)])
def test_levelling_makes_up_the_y_axis(up):
    turn = level(np.array(up, float))
    assert turn @ up == pytest.approx([0, np.linalg.norm(up), 0])
    assert np.linalg.det(turn) == pytest.approx(1)
    assert turn[0, 0] > 0.9

import numpy as np
import pytest
from scipy.optimize import least_squares

from kinemix.core.views.calibration import _gauss_newton


def test_gauss_newton_ends_where_scipy_does():
    time = np.linspace(0, 2, 30)
    seen = 1.5 * np.exp(-0.8 * time) + np.random.default_rng(0).normal(0, 0.05, 30)

    def residuals(point):
        return (1 + point[0]) * np.exp(point[1] * time) - seen

    expected = least_squares(residuals, np.zeros(2)).x
    assert _gauss_newton(residuals, 2, 1e-9) == pytest.approx(expected, abs=1e-4)

import numpy as np
from sklearn.mixture import GaussianMixture

from kinemix.models.joint_density import JointDensityMixtureOfExperts
from tests.models.test_bme import BRANCHES, toy


def test_finds_all_three_branches():
    model = JointDensityMixtureOfExperts(3).fit(*toy())
    mixture = model.from_arrays(model.to_arrays()).predict_mixture(np.array([0.5]))
    np.testing.assert_allclose(np.sort(mixture.means[:, 0]), BRANCHES, atol=0.04)
    assert mixture.weights.min() > 0.1


def test_equals_a_conditioned_gaussian_mixture():
    rng = np.random.default_rng(0)
    first = rng.multivariate_normal([0, 0, 0], [[1, 0.3, 0.6], [0.3, 1, 0], [0.6, 0, 1]], 3000)
    second = rng.multivariate_normal([1, 0, 9], [[2, 0, -0.9], [0, 0.5, 0.3], [-0.9, 0.3, 1]], 1500)
    points, x = np.vstack([first, second]), np.array([0.8, -0.4])
    joint = GaussianMixture(2, random_state=0).fit(points)
    expected = []
    for weight, mean, cov in zip(joint.weights_, joint.means_, joint.covariances_, strict=True):
        gain, offset = np.linalg.solve(cov[:2, :2], cov[:2, 2]), x - mean[:2]
        density = np.exp(-offset @ np.linalg.solve(cov[:2, :2], offset) / 2)
        density *= weight / np.sqrt(np.linalg.det(cov[:2, :2]))
        expected.append((mean[2] + gain @ offset, cov[2, 2] - gain @ cov[:2, 2], density))
    means, variances, densities = np.transpose(sorted(expected))
    mixture = JointDensityMixtureOfExperts(2).fit(points[:, :2], points[:, 2:]).predict_mixture(x)
    order = mixture.means[:, 0].argsort()
    np.testing.assert_allclose(mixture.means[order, 0], means, atol=0.01)
    np.testing.assert_allclose(mixture.variances[order, 0], variances, rtol=0.01)
    np.testing.assert_allclose(mixture.weights[order], densities / densities.sum(), atol=0.005)

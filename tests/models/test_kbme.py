import numpy as np

from kinemix.models.kbme import KernelBME, KernelPCABasis, load_experts
from kinemix.models.spaces import KernelPCASpace


def test_keeps_both_depths_of_a_projected_limb():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0.3, 2.8, 600) * rng.choice([-1, 1], 600)
    limb = np.column_stack([np.cos(angle), np.sin(angle)])
    Y = np.tile(limb, 3) + rng.normal(0, 0.02, (600, 6))
    X = np.outer(limb[:, 0], [1, 2, -1]) + rng.normal(0, 0.01, (600, 3))
    space = KernelPCASpace(np.ones(6, np.float32), 0, 2, n_centres=40).fit(Y)
    model = KernelBME(2, KernelPCABasis(4, n_centres=40, width=1))
    start = np.eye(2)[(angle > 0).astype(int)]
    restored = load_experts(model.fit(X, space.encode(Y), start).to_arrays())
    mixture = space.decode(restored.predict_mixture(0.6 * np.array([1, 2, -1])))
    np.testing.assert_allclose(mixture.means, np.tile([[0.6, -0.8], [0.6, 0.8]], 3), atol=0.04)
    np.testing.assert_allclose(mixture.weights, 0.5, atol=0.1)
    mixtures = space.decode(restored.predict_mixture(X))
    squares = (mixtures.means - Y[:, None]) ** 2 / mixtures.variances
    assert 0.5 < squares[start > 0].mean() < 1.5

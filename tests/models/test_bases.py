import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from kinemix.models.bases import RBFBasis


def test_rbf_basis_is_the_gaussian_kernel_even_far_from_the_origin():
    X = (np.random.default_rng(0).standard_normal((50, 4)) + 1000).astype(np.float32)
    basis = RBFBasis(10).fit(X)
    expected = rbf_kernel(X.astype(float), basis.centres_.astype(float), basis.gamma_)
    np.testing.assert_allclose(basis.transform(X), expected, atol=1e-5)
    assert 0.1 < expected.mean() < 0.5

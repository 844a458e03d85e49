import numpy as np
from sklearn.decomposition import PCA, KernelPCA

from kinemix.models.bases import RBFBasis
from kinemix.models.kernel_map import fit_kernel_pca, fit_pca, fit_sparse_map

X, FRESH = np.random.default_rng(0).standard_normal((2, 150, 4)) * [3, 2, 1, 0.5]


def test_pca_matches_scikit_learn():
    expected = PCA(2).fit(X).transform(FRESH)
    np.testing.assert_allclose(np.abs(fit_pca(X, 2).transform(FRESH)), np.abs(expected), atol=1e-5)


def test_nystroem_is_exact_with_every_centre_and_close_with_few():
    for centres, tolerance in ((150, 1e-3), (50, 0.05)):
        ours = fit_kernel_pca(X, 3, RBFBasis(centres, width=1))
        expected = KernelPCA(3, kernel="rbf", gamma=ours.kernels.gamma_).fit(X).transform(FRESH)
        np.testing.assert_allclose(np.abs(ours.transform(FRESH)), np.abs(expected), atol=tolerance)


def test_sparse_map_fits_a_curve_with_few_kernels():
    x = np.linspace(-3, 3, 200)[:, None]
    noisy = np.sinc(x) + np.random.default_rng(0).normal(0, 0.05, x.shape)
    fitted = fit_sparse_map(x, noisy, RBFBasis(200, width=0.2))
    assert np.abs(fitted.transform(x) - np.sinc(x)).mean() < 0.015
    assert len(fitted.weights) < 40


def test_jacobian_matches_finite_differences():
    fitted = fit_sparse_map(X, np.sin(X[:, :2] / 2) + X[:, 2:], RBFBasis(20))
    steps = 1e-4 * np.eye(4)
    rises = fitted.transform(FRESH[:, None] + steps) - fitted.transform(FRESH[:, None] - steps)
    np.testing.assert_allclose(fitted.jacobian(FRESH), rises / 2e-4, atol=1e-4)

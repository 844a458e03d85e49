import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.linear_model import Ridge

from kinemix.models.ard import fit_log_variances, fit_regression, weighted_product


def sparse_problem(seed, rows=60):
    rng = np.random.default_rng(seed)
    design = rng.standard_normal((rows, 12))
    truth = np.zeros((12, 3))
    truth[:3] = 1 + rng.random((3, 3))
    return design, design @ truth + rng.normal(0, [0.1, 0.2, 0.4], (rows, 3)), truth


@pytest.mark.parametrize("penalised", [False, True])
def test_evidence_is_the_marginal_likelihood(penalised):
    design, Y, _ = sparse_problem(0)
    penalty = np.cov(design[:20].T) * penalised
    fit = fit_regression(design, Y, penalty=penalty if penalised else None)
    kept = np.isfinite(fit.precisions)
    prior = np.linalg.inv(np.diag(fit.precisions[kept]) + penalty[kept][:, kept])
    shape = np.eye(len(Y)) + design[:, kept] @ prior @ design[:, kept].T
    expected = sum(multivariate_normal(cov=fit.noise[d] * shape).logpdf(Y[:, d]) for d in range(3))
    assert fit.evidence == pytest.approx(expected)


def test_fixed_precisions_give_weighted_ridge():
    design, Y, _ = sparse_problem(1)
    weights = np.random.default_rng(1).random(len(Y))
    fit = fit_regression(design, Y, weights, precisions=np.full(12, 3.0), max_iter=0)
    ridge = Ridge(3.0, fit_intercept=False).fit(design, Y, weights)
    np.testing.assert_allclose(fit.weights, ridge.coef_.T)
    precision = design.T @ np.diag(weights) @ design + 3 * np.eye(12)
    np.testing.assert_allclose(fit.root @ fit.root.T @ precision, np.eye(12), atol=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_precisions_maximise_the_evidence(seed):
    design, Y, truth = sparse_problem(seed)
    fit = fit_regression(design, Y)
    np.testing.assert_allclose(fit.weights, truth, atol=0.2)
    assert fit.precisions[3:].min() > 100 * fit.precisions[:3].max()
    for change in np.exp(np.random.default_rng(seed).standard_normal((10, 12))):
        other = fit_regression(design, Y, precisions=fit.precisions * change, max_iter=0)
        assert other.evidence < fit.evidence


def test_empty_and_repeated_float32_columns_do_no_harm():
    design, Y, truth = sparse_problem(2, rows=5000)
    awkward = np.column_stack([design, design, 0 * design]).astype(np.float32)
    fit = fit_regression(awkward, Y)
    np.testing.assert_allclose(awkward @ fit.weights, design @ truth, atol=0.1)


def test_weighted_product_spans_chunks():
    left, right, weights = np.random.default_rng(0).random((3, 9000, 2))
    expected = np.einsum("ni,nj,n->ij", left, right, weights[:, 0])
    np.testing.assert_allclose(weighted_product(left, right, weights[:, 0]), expected)


@pytest.mark.parametrize(("outliers", "tolerance"), [(0, 0.1), (0.01, 0.25)])
def test_log_variances_are_recovered(outliers, tolerance):
    rng = np.random.default_rng(0)
    design = np.column_stack([rng.uniform(-1, 1, (8000, 2)), np.ones(8000)])
    truth = np.array([[2.0, 0], [0, -1], [-4, 1]])
    residuals = rng.normal(0, np.exp(design @ truth / 2))
    residuals[rng.random(8000) < outliers] *= 100
    slopes = fit_log_variances(design, residuals, np.ones(8000))
    np.testing.assert_allclose(slopes, truth, atol=tolerance)

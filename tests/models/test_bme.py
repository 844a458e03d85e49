import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.base import clone

from kinemix.models.bases import LinearBasis, RBFBasis
from kinemix.models.bme import BayesianMixtureOfExperts


def forward(x):
    return x + 0.3 * np.sin(2 * np.pi * x)


def toy(seed=0):
    """The inverse of a fold: three outputs explain an input near 0.5."""
    rng = np.random.default_rng(seed)
    x = rng.random((250, 1))
    return forward(x) + rng.normal(0, 0.05, x.shape), x


BRANCHES = [brentq(lambda x: forward(x) - 0.5, a, a + 0.3) for a in (0.05, 0.35, 0.65)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("basis", [LinearBasis(), RBFBasis(100)], ids=["linear", "rbf"])
def test_finds_all_three_branches(basis, seed):
    mixture = BayesianMixtureOfExperts(3, basis).fit(*toy(seed)).predict_mixture(np.array([0.5]))
    np.testing.assert_allclose(np.sort(mixture.means[:, 0]), BRANCHES, atol=0.04)
    assert mixture.weights.min() > 0.05


def test_prunes_most_of_its_basis():
    model = BayesianMixtureOfExperts(3, RBFBasis(100)).fit(*toy())
    for fitted in (*model.experts_, model.gates_):
        assert np.isinf(fitted.precisions).mean() > 0.7


def test_em_raises_the_likelihood_beyond_one_experts():
    model = BayesianMixtureOfExperts(3).fit(*toy())
    assert np.diff(model.log_likelihoods_).min() > -1e-3
    assert model.log_likelihoods_[-1] > model.log_likelihoods_[0] + 0.05
    single = clone(model).set_params(n_experts=1).fit(*toy())
    assert model.score(*toy(1)) > single.score(*toy(1)) + 0.5


def test_score_is_the_mean_log_density():
    X, Y = toy()
    model = BayesianMixtureOfExperts(3).fit(X, Y)
    mixture = model.predict_mixture(X)
    densities = norm.pdf(Y, mixture.means[..., 0], np.sqrt(mixture.variances[..., 0]))
    assert model.score(X, Y) == pytest.approx(np.log((mixture.weights * densities).sum(1)).mean())


def test_one_expert_predicts_as_a_gaussian_process():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20, 2))
    X = (X - X.mean(0)) / X.std(0)
    Y = X @ [[1.0, 2], [-1, 1]] + rng.normal(0, 0.3, (20, 2))
    model = BayesianMixtureOfExperts(1).fit(X, Y)
    expert, far = model.experts_[0], np.array([9.0, -5])
    prior = np.diag(1 / expert.precisions[:2])
    gain = np.linalg.solve(X @ prior @ X.T + np.eye(20), X @ prior @ far)
    doubt = far @ prior @ far - gain @ X @ prior @ far
    mixture = model.predict_mixture(far)
    np.testing.assert_allclose(mixture.means[0], Y.mean(0) + gain @ (Y - Y.mean(0)), rtol=1e-4)
    np.testing.assert_allclose(mixture.variances[0], expert.noise * (1 + doubt), rtol=1e-3)
    assert doubt > 1


def test_heteroscedastic_noise_follows_the_input():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (4000, 2)).astype(np.float32)
    deviations = 0.1 * np.exp(X * [1.5, 0])
    Y = X[:, ::-1] + rng.normal(0, deviations)
    model = BayesianMixtureOfExperts(1, heteroscedastic=True, max_iter=2)
    model.fit(X, Y, np.ones((4000, 1)), deviations[:, None] ** 2)
    mixture = model.predict_mixture(X)
    np.testing.assert_allclose(np.sqrt(mixture.variances[:, 0]), deviations, rtol=0.1)
    assert np.isfinite(model.predict_mixture(X * 1e4).variances).all()


def test_temperature_undoes_repeated_outputs():
    X, Y = toy()
    start = np.eye(3)[(Y[:, 0] * 3).astype(int)]
    once = BayesianMixtureOfExperts(3).fit(X, Y, start).predict_mixture(X)
    repeated = BayesianMixtureOfExperts(3, temperature=8).fit(X, np.tile(Y, 8), start)
    np.testing.assert_allclose(repeated.predict_mixture(X).weights, once.weights, atol=1e-3)


def test_an_expert_without_examples_stays_closed():
    X, Y = toy()
    model = BayesianMixtureOfExperts(2, max_iter=1).fit(X, Y, np.eye(2)[np.zeros(250, int)])
    mixture = model.predict_mixture(X)
    assert mixture.weights[:, 1].max() < 0.02
    assert mixture.variances[:, 1].min() > 0.5 * mixture.variances[:, 0].min()


def test_noise_can_be_rescaled():
    X, Y = toy()
    model = BayesianMixtureOfExperts(1).fit(X, Y)
    before = model.predict_mixture(X)
    model.scale_noise(np.array([4]))
    after = model.predict_mixture(X)
    np.testing.assert_allclose(after.variances, 4 * before.variances, rtol=0.03)
    np.testing.assert_array_equal(after.means, before.means)


def test_arrays_restore_the_predictions():
    X, Y = toy()
    model = BayesianMixtureOfExperts(3, RBFBasis(30), heteroscedastic=True, max_iter=5).fit(X, Y)
    restored = BayesianMixtureOfExperts.from_arrays(model.to_arrays(), model.basis)
    for name, expected in vars(model.predict_mixture(X)).items():
        actual = getattr(restored.predict_mixture(X), name)
        assert actual.dtype == np.float32
        np.testing.assert_allclose(actual, expected, rtol=0.01, atol=1e-3)


@pytest.mark.parametrize(
    ("X", "Y", "message"),
    [
        (np.ones((20, 1)), np.ones(20), "Expected inputs"),
        (np.ones((4, 1)), np.ones((4, 1)), "At least 10"),
        (np.full((20, 1), np.nan), np.ones((20, 1)), "NaN"),
    ],
)
def test_bad_examples_are_refused(X, Y, message):
    with pytest.raises(ValueError, match=message):
        BayesianMixtureOfExperts().fit(X, Y)


def test_importing_needs_neither_scikit_learn_nor_scipy():
    code = "import sys, kinemix.models.bme; sys.exit(bool({'sklearn', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

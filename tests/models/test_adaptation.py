import numpy as np
import pytest

from kinemix.models.adaptation import SHIFT_FREEDOM, adapt_experts
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.manifold import neighbour_graph

NO_GRAPH = np.zeros((0, 2), int), np.zeros(0)


def linear_model():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 3))
    return BayesianMixtureOfExperts(1).fit(
        X, 2 + X @ np.ones((3, 1)) + rng.normal(0, 0.1, (500, 1))
    )


def test_update_is_gaussian_process_regression_on_the_misses():
    model, rng = linear_model(), np.random.default_rng(1)
    X, Y = rng.standard_normal((6, 3)), rng.standard_normal((6, 1))
    before = model.predict(X)
    spread = model.design(X) @ model.experts_[0].root
    kernel = (spread @ spread.T / np.mean((spread**2).sum(1)) + SHIFT_FREEDOM**2) / 2
    expected = before + kernel @ np.linalg.solve(kernel + np.eye(6), Y - before)
    adapted = adapt_experts(model, X, Y, NO_GRAPH, stiffness=2)
    np.testing.assert_allclose(adapted.predict(X), expected, atol=1e-4)
    np.testing.assert_array_equal(model.predict(X), before)


def test_unlabelled_neighbours_teach_it_to_ignore_a_nuisance():
    model, rng = linear_model(), np.random.default_rng(1)
    clean = np.linspace(-2, 2, 400)[:, None] * [1, 1, 0]
    X = clean + rng.standard_normal((400, 1)) * [0, 0, 1]
    edges = np.column_stack([np.arange(399), np.arange(1, 400)])
    adapted = adapt_experts(model, X, np.full((400, 1), np.nan), (edges, np.ones(399)))
    misses = [np.std(m.predict(X) - model.predict(clean)) for m in (model, adapted)]
    assert misses[0] == pytest.approx(1, abs=0.15)
    assert misses[1] < 0.1


def test_labels_move_the_gates():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 2))
    Y = X[:, :1] + rng.choice([-5, 5], (600, 1)) + rng.normal(0, 0.1, (600, 1))
    model = BayesianMixtureOfExperts(2).fit(X, Y)
    for branch in (-5, 5):
        labels = np.where(np.arange(100)[:, None] < 20, X[:100, :1] + branch, np.nan)
        adapted = adapt_experts(model, X[:100], labels, neighbour_graph(X[:100], 3), smoothness=0.1)
        assert np.mean(np.abs(adapted.predict(X) - X[:, :1] - branch) < 0.5) > 0.95

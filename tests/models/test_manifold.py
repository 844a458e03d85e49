import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.datasets import make_moons

from kinemix.models.manifold import ManifoldClassifier, neighbour_graph, roughness


def test_roughness_is_the_laplacian_form():
    design = np.random.default_rng(0).standard_normal((30, 4))
    edges, weights = neighbour_graph(design, 3)
    adjacency = np.zeros((30, 30))
    adjacency[*edges.T] = weights
    expected = design.T @ laplacian(adjacency + adjacency.T) @ design
    np.testing.assert_allclose(roughness(design, edges, weights), expected)


def test_two_moons_from_one_label_each():
    scores = []
    for seed in range(10):
        X, y = make_moons(400, noise=0.06, random_state=seed)
        labels = np.full(400, -1)
        labels[[np.argmax(y == 0), np.argmax(y == 1)]] = 0, 1
        fresh, truth = make_moons(400, noise=0.06, random_state=100 + seed)
        models = ManifoldClassifier(), ManifoldClassifier(smoothness=0)
        scores.append([np.mean(model.fit(X, labels).predict(fresh) == truth) for model in models])
    regularised, supervised = np.transpose(scores)
    assert regularised.min() >= 0.95
    assert supervised.mean() < 0.9


def test_one_labelled_class_is_refused():
    with pytest.raises(ValueError, match="two classes"):
        ManifoldClassifier().fit(np.eye(4), np.array([0, -1, -1, 0]))

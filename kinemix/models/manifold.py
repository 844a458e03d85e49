"""Manifold regularisation: unlabelled examples ask a function to vary little between neighbours."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kinemix.models.ard import weighted_product
from kinemix.models.bases import Basis, RBFBasis
from kinemix.models.estimator import Estimator
from kinemix.models.gates import fit_gates
from kinemix.models.mixture import softmax


def neighbour_graph(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Edges [E, 2] from each of `points` [N, I] to its `count` nearest, and their weights [E]."""
    from sklearn.neighbors import NearestNeighbors

    count = min(count, len(points) - 1)
    distances, others = NearestNeighbors(n_neighbors=count).fit(points).kneighbors()
    edges = np.column_stack([np.repeat(np.arange(len(points)), count), others.ravel()])
    return edges, np.exp(-0.5 * distances.ravel() ** 2 / (np.mean(distances**2) + 1e-20))


def roughness(design: np.ndarray, edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`design.T @ laplacian @ design` [F, F], the prior precision that a graph gives to weights."""
    differences = design[edges[:, 0]] - design[edges[:, 1]]
    return weighted_product(differences, differences, weights)


@dataclass(eq=False)
class ManifoldClassifier(Estimator):
    """A softmax gate that learns from few labels and many unlabelled inputs.

    `smoothness` weighs the graph's prior against the unit ambient one. Both are fixed, as a
    handful of labels holds too little evidence to choose them.
    """

    basis: Basis = field(default_factory=lambda: RBFBasis(width=0.12))
    n_neighbours: int = 7
    smoothness: float = 1000.0

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Learn from inputs [N, I] and integer labels [N], with -1 for unlabelled."""
        design, labelled = self.basis.fit(X).transform(X), y >= 0
        self.classes_ = np.unique(y[labelled])
        if len(self.classes_) < 2:
            raise ValueError("At least two classes need a label.")
        penalty = self.smoothness * roughness(design, *neighbour_graph(X, self.n_neighbours))
        targets = (y[labelled, None] == self.classes_).astype(float)
        self.gates_ = fit_gates(design[labelled], targets, penalty=penalty, ard=False)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return softmax(self.basis.transform(X) @ self.gates_.weights)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(-1)]

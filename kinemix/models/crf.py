"""A chain-structured conditional random field that sees a window of observations.

After Sminchisescu, Kanaujia, Li and Metaxas, "Conditional Models for Contextual Human Motion
Recognition" (ICCV 2005). A sequence of labels y scores the sum over t of

    transitions[y[t-1], y[t]] + sum over blocks b of mean(x[t + b]) @ weights[:, b, y[t]]

and p(y | x) is proportional to the exponential of that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinemix.models.estimator import Estimator

NO_CONTEXT = ((0, 0),)


@dataclass(eq=False)
class ChainCRF(Estimator):
    """Each block of `context` gives the first and last offset of the steps that it averages."""

    context: Sequence[tuple[int, int]] = NO_CONTEXT
    alpha: float = 1.0  # the precision of the Gaussian prior on every parameter
    max_iter: int = 130

    def fit(self, X: Sequence[np.ndarray], y: Sequence[np.ndarray]) -> Self:
        """Maximise p(y | x) over sequences of inputs [T, I] and labels [T] counted from 0.

        They are padded to the longest, so cut them to similar lengths.
        """
        from scipy.optimize import minimize

        data = Sequences(X, y, self.context)
        start = np.zeros(np.prod(data.shape) + data.classes**2)
        options = {"maxiter": self.max_iter, "maxcor": 20}
        found = minimize(data.loss, start, (self.alpha,), "L-BFGS-B", jac=True, options=options)
        self.weights_, self.transitions_ = data.unpack(found.x)
        return self

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Each step's score [T, K] for each label, from inputs [T, I]."""
        bounds = _bounds(np.array([len(X)]), self.context)
        return _pooled(np.tensordot(X, self.weights_.astype(X.dtype), 1), *bounds)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The most probable labels [T]."""
        return viterbi(self.scores(X), self.transitions_)


def viterbi(scores: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The best path [T] for scores [T, K] and transitions [from K, to K], which add up."""
    came_from, best = np.zeros(scores.shape, np.intp), scores[0]
    for step in range(1, len(scores)):
        options = best[:, None] + transitions
        came_from[step], best = options.argmax(0), options.max(0) + scores[step]
    path = np.full(len(scores), best.argmax())
    for step in range(len(scores) - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
    return path


class Sequences:
    """Training sequences laid end to end."""

    def __init__(
        self, X: Sequence[np.ndarray], y: Sequence[np.ndarray], context: Sequence[tuple[int, int]]
    ) -> None:
        self._X, self._y, lengths = np.concatenate(X), np.concatenate(y), np.array([*map(len, y)])
        self.classes = int(self._y.max()) + 1
        self.shape = self._X.shape[1], len(context), self.classes
        self._bounds = _bounds(lengths, context)
        self._present = np.arange(lengths.max()) < lengths[:, None]  # [S, T]
        self._pairs = np.zeros((self.classes, self.classes))
        for labels in y:
            np.add.at(self._pairs, (labels[:-1], labels[1:]), 1)

    def unpack(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights, transitions = np.split(parameters, [np.prod(self.shape)])
        return weights.reshape(self.shape), transitions.reshape(self.classes, self.classes)

    def loss(self, parameters: np.ndarray, alpha: float) -> tuple[float, np.ndarray]:
        """The negative log posterior, and its gradient."""
        weights, transitions = self.unpack(parameters)
        X, rows = self._X, np.arange(len(self._y))
        scores = _pooled(np.tensordot(X, weights.astype(X.dtype), 1), *self._bounds)
        log_total, marginals, pairs = _forward_backward(scores, transitions, self._present)
        truth = scores[rows, self._y].sum() + (self._pairs * transitions).sum()
        marginals[rows, self._y] -= 1
        by_weight = np.tensordot(X, _unpooled(marginals, *self._bounds).astype(X.dtype), (0, 0))
        gradient = np.r_[by_weight.ravel(), (pairs - self._pairs).ravel()]
        prior = alpha / 2 * parameters @ parameters
        return float(log_total - truth + prior), gradient + alpha * parameters


def _bounds(
    lengths: np.ndarray, context: Sequence[tuple[int, int]]
) -> tuple[np.ndarray, np.ndarray]:
    """Each block's first row and one past its last [N, B], kept inside the row's own sequence."""
    stops = np.repeat(lengths.cumsum(), lengths)
    starts = stops - np.repeat(lengths, lengths)
    rows = np.arange(len(stops))[:, None, None] + np.array(context)
    rows = np.clip(rows, starts[:, None, None], stops[:, None, None] - 1)
    return rows[..., 0], rows[..., 1] + 1


def _pooled(values: np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The sum [N, K] over blocks of each block's mean of values [N, B, K]."""
    sums, blocks = np.zeros((len(values) + 1, *values.shape[1:])), np.arange(values.shape[1])
    np.cumsum(values, 0, float, sums[1:])
    return np.einsum("nbk,nb->nk", sums[stop, blocks] - sums[first, blocks], 1 / (stop - first))


def _unpooled(errors: np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The transpose of `_pooled`: [N, B, K] from [N, K]."""
    count = len(errors)
    steps = np.empty((first.shape[1], errors.shape[1], count + 1))
    for block, (starts, stops) in enumerate(zip(first.T, stop.T, strict=True)):
        for label, share in enumerate(errors.T / (stops - starts)):
            rise, fall = (np.bincount(rows, share, count + 1) for rows in (starts, stops))
            steps[block, label] = rise - fall
    return steps.cumsum(-1)[..., :-1].transpose(2, 0, 1)


def _forward_backward(
    scores: np.ndarray, transitions: np.ndarray, present: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed log normalisers, each row's marginals [N, K], and the expected pairs [K, K]."""
    peaks, moves = scores.max(1, keepdims=True), np.exp(transitions)
    factors = np.ones((*present.shape, scores.shape[1]))
    factors[present] = np.exp(scores - peaks)
    forward, totals = np.empty_like(factors), np.empty(present.shape)
    for step in range(present.shape[1]):
        belief = factors[:, step] * (forward[:, step - 1] @ moves if step else 1)
        totals[:, step] = belief.sum(1)
        forward[:, step] = belief / totals[:, step, None]
    backward, pairs = np.ones_like(factors[:, 0]), np.zeros_like(moves)
    for step in range(present.shape[1] - 1, 0, -1):
        message = factors[:, step] * backward * (present[:, step] / totals[:, step])[:, None]
        pairs += forward[:, step - 1].T @ message
        forward[:, step] *= backward
        backward = np.where(present[:, step, None], message @ moves.T, 1)
    forward[:, 0] *= backward
    return float(np.log(totals[present]).sum() + peaks.sum()), forward[present], pairs * moves

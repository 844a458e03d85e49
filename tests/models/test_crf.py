from itertools import product

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from kinemix.models.crf import ChainCRF, Sequences

CONTEXT = ((-2, -1), (0, 0), (1, 3))
RNG = np.random.default_rng(0)
X = [RNG.normal(size=(length, 2)) for length in (4, 1, 5)]
Y = [np.array(labels) for labels in ([0, 2, 2, 1], [1], [2, 0, 0, 1, 1])]
DATA = Sequences(X, Y, CONTEXT)
PARAMETERS = RNG.normal(size=2 * 3 * 3 + 9)


def path_scores(x):
    """Every labelling of `x` with its score, straight from the definition."""
    weights, transitions = DATA.unpack(PARAMETERS)
    scores = {}
    for path in product(range(3), repeat=len(x)):
        scores[path] = transitions[path[:-1], path[1:]].sum()
        for (t, label), (b, block) in product(enumerate(path), enumerate(CONTEXT)):
            first, last = np.clip(np.add(block, t), 0, len(x) - 1)
            scores[path] += x[first : last + 1].mean(0) @ weights[:, b, label]
    return scores


def test_the_loss_is_that_of_listing_every_path():
    tables = map(path_scores, X)
    loss = sum(logsumexp([*t.values()]) - t[tuple(y)] for t, y in zip(tables, Y, strict=True))
    assert DATA.loss(PARAMETERS, 0)[0] == pytest.approx(loss)


def test_the_gradient_matches_finite_differences():
    numeric = approx_fprime(PARAMETERS, lambda values: DATA.loss(values, 0.5)[0], 1e-7)
    assert DATA.loss(PARAMETERS, 0.5)[1] == pytest.approx(numeric, abs=1e-4)


def test_the_prediction_is_the_best_of_all_paths():
    crf = ChainCRF(CONTEXT)
    crf.weights_, crf.transitions_ = DATA.unpack(PARAMETERS)
    for x in X:
        scores = path_scores(x)
        assert tuple(crf.predict(x)) == max(scores, key=scores.get)


def test_only_context_finds_a_label_that_shows_a_step_later():
    inputs = np.random.default_rng(1).choice([-1.0, 1.0], (21, 50, 1))
    labels = (np.roll(inputs[..., 0], -1, 1) > 0).astype(int)
    right = [
        np.mean(crf.fit(inputs[1:], labels[1:]).predict(inputs[0])[:-1] == labels[0, :-1])
        for crf in (ChainCRF(), ChainCRF(((0, 0), (1, 1))))
    ]
    assert right[0] < 0.8 and right[1] == 1

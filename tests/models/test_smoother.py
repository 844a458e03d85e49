from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.models.factored import FactoredMixture, Parts
from kinemix.models.mixture import Mixture
from kinemix.models.smoother import choose_modes, decode, smooth, smooth_links


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_decoding_equals_listing_every_path(seed, count):
    rng = np.random.default_rng(seed)
    evidence, links = rng.normal(size=(count, 3)), rng.normal(size=(count, 3, 3))
    paths, rows = np.array(list(product(range(3), repeat=count))), np.arange(count)
    scores = evidence[rows, paths].sum(1) + links[rows[1:], paths[:, :-1], paths[:, 1:]].sum(1)
    chances = np.exp(scores) / np.exp(scores).sum()
    path, marginals = decode(evidence, links)
    assert path.tolist() == paths[scores.argmax()].tolist()
    assert marginals == pytest.approx(np.einsum("p,pnk->nk", chances, np.eye(3)[paths]))


def test_the_recursion_equals_one_dense_solve():
    rng, count = np.random.default_rng(1), 25
    time = np.cumsum(rng.uniform(0.02, 0.2, count))
    means, precisions, density = rng.uniform(0.5, 5, (3, count, 1))
    precisions[8:12] = 0
    matrix, pull = np.zeros((2 * count, 2 * count)), np.zeros(2 * count)
    matrix[0, 0], matrix[1, 1], pull[0] = 1 / 100, 1 / 4, means[0, 0] / 100
    matrix[::2, ::2] += np.diag(precisions[:, 0])
    pull[::2] += (precisions * means)[:, 0]
    for n, dt in enumerate(np.diff(time)):
        drift = density[n + 1] * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        step = np.array([[-1, -dt, 1, 0], [0, -1, 0, 1]])
        matrix[2 * n : 2 * n + 4, 2 * n : 2 * n + 4] += step.T @ np.linalg.solve(drift, step)
    expected = np.linalg.solve(matrix, pull).reshape(count, 2)
    assert np.hstack(smooth(time, means, precisions, density)) == pytest.approx(expected, abs=1e-6)


def front_or_back(front):
    means = np.tile(np.array([1.0, -1.0])[:, None], (len(front), 1, 30))
    mixtures = Mixture(np.c_[front, 1 - front], means, np.full(means.shape, 0.01))
    return np.arange(len(front)) / 30, mixtures, np.ones(30), 6.0


def test_later_frames_undo_an_early_mistake():
    path, weights = choose_modes(*front_or_back(np.r_[[0.3] * 20, [0.99] * 20]))
    assert not path.any()
    assert weights[0, 0] > 0.7  # against its own gate of 0.3


def test_a_pose_that_several_modes_share_counts_once():
    means = np.tile(np.array([1.0, 1, 1, -1])[:, None], (40, 1, 30))
    for shared, expected in ((0.2, 0), (0.1, 3)):
        gates = np.tile([shared] * 3 + [1 - 3 * shared], (40, 1))
        mixtures = Mixture(gates, means, np.full(means.shape, 0.01))
        path, weights = choose_modes(np.arange(40) / 30, mixtures, np.ones(30), 6.0)
        assert (path == expected).all()
        assert (weights[20, 3] > 0.5) == (expected == 3)


def one_limb(towards):
    """A sure trunk, and a limb that points towards the camera with the chances `towards` [N]."""
    count, parts = len(towards), Parts(np.array([0, 1, 1]), np.ones(3))
    means = np.tile(np.array([[0.0, 1, 1], [0, -1, -1]]), (count, 1, 1))
    links = np.c_[towards, 1 - towards][:, None, None].repeat(2, 2)
    mixtures = FactoredMixture(np.full((count, 2), 0.5), means, 0 * means + 0.01, links, parts)
    return smooth_links(np.arange(count) / 30, mixtures, np.ones(3))[:, 0, 0, 0]


def test_a_lasting_ambiguity_of_a_limb_stays_open():
    for seconds in (3, 30):
        chances = one_limb(np.full(30 * seconds, 0.6))
        assert 0.6 <= chances.min() < chances.max() < 0.8  # counting every frame would give 1


def test_sure_frames_settle_a_limb_in_the_frames_between():
    chances = one_limb(np.r_[[0.99] * 20, [0.3] * 3, [0.99] * 20])
    assert chances.min() > 0.75  # 0.82, against their own gate of 0.3

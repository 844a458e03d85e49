from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from kinemix.models.bases import LinearBasis
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.combinations import group_modes, likeliest
from kinemix.models.factored import FactoredMixture, Parts
from kinemix.models.factored_bme import FactoredBME
from kinemix.models.kbme import load_experts
from kinemix.models.mixture import Mixture

PARTS = Parts(np.array([0, 1, 2, 1, 0]), np.ones(5))
SEEDS = st.integers(0, 10**6)


def random_mixture(rng, modes=3):
    weights, links = rng.dirichlet(np.ones(modes)), rng.dirichlet(np.ones(modes), (2, modes))
    means, variances = rng.normal(size=(modes, 5)), rng.uniform(0.2, 1, (modes, 5))
    return FactoredMixture(weights, means, variances, links, PARTS)


def listed(mixture):
    """Every combination [C, 3] of the parts' modes, and the plain mixture of them all."""
    picks = np.array(list(product(range(len(mixture.weights)), repeat=3)))
    trunk, first, second = picks.T
    weights = mixture.weights[trunk] * mixture.links[0, trunk, first]
    weights *= mixture.links[1, trunk, second]
    at = picks[:, PARTS.owners], np.arange(5)
    return picks, Mixture(weights, mixture.means[at], mixture.variances[at])


@given(SEEDS)
def test_it_equals_listing_every_combination(seed):
    rng = np.random.default_rng(seed)
    mixture, point = random_mixture(rng), rng.normal(size=5)
    picks, plain = listed(mixture)
    joint = np.log(plain.weights) + plain.mode_log_densities(point)
    shares, density = mixture.given(point)
    assert density == pytest.approx(logsumexp(joint))
    expected = np.einsum("c,cpk->pk", np.exp(joint - density), np.eye(3)[picks])
    assert shares.marginals() == pytest.approx(expected)

    variance = plain.weights @ (plain.variances + (plain.means - plain.mean()) ** 2)
    assert np.array(mixture.blend(mixture.marginals())) == pytest.approx(
        np.array([plain.mean(), variance])
    )
    whole = mixture.collapsed()
    assert whole.mean() == pytest.approx(plain.mean())
    assert whole.weights @ (whole.variances + whole.means**2) == pytest.approx(
        variance + plain.mean() ** 2
    )


@given(SEEDS, st.sampled_from([0.0, 0.1]))
def test_the_likeliest_combinations_are_those_of_the_full_list(seed, least):
    rng = np.random.default_rng(seed)
    mixture, groups = random_mixture(rng, 4), rng.integers(0, 3, (3, 4))
    picks, plain = listed(mixture)
    table = np.zeros((3, 3, 3))
    np.add.at(table, tuple(groups[np.arange(3), picks].T), plain.weights)
    choices, chances = likeliest(mixture.weights, mixture.links, groups, least)
    others = np.sort(table.ravel()[1:])[::-1][:3]
    assert chances == pytest.approx([table[0, 0, 0], *others * (others > least)])
    assert table[tuple(choices[chances > 0].T)] == pytest.approx(chances[chances > 0])
    assert not choices[chances == 0].any()


def test_modes_group_about_the_selected_answer_and_then_the_heaviest():
    places = np.array([0.0, 0.9, 1.8, 2.7, 5.0])
    near = np.abs(np.append(places, 5.2)[:, None] - places) < 1
    assert group_modes(np.array([0.1, 0.2, 0.4, 0.2, 0.1]), near).tolist() == [2, 1, 1, 1, 0]


def test_two_experts_a_part_hold_what_two_for_the_whole_cannot():
    """The trunk's sign is open. One limb's sign is open too; the other's follows the trunk's."""
    rng = np.random.default_rng(0)
    X, signs = rng.uniform(1, 2, (1500, 1)), rng.choice([-1, 1], (1500, 2), p=[0.3, 0.7])
    Y = X * signs[:, [0, 1, 0, 1, 0]] + rng.normal(0, 0.05, (1500, 5))
    model = FactoredBME(2, LinearBasis(), parts=PARTS, max_iter=3).fit(X[:1000], Y[:1000])
    plain = BayesianMixtureOfExperts(2, max_iter=3).fit(X[:1000], Y[:1000])
    best = -2.5 * np.log(2 * np.pi * np.e * 0.05**2) + 2 * (0.3 * np.log(0.3) + 0.7 * np.log(0.7))
    assert model.score(X[1000:], Y[1000:]) == pytest.approx(best, abs=0.25)
    assert plain.score(X[1000:], Y[1000:]) < best - 3

    mixture = load_experts(model.to_arrays()).predict_mixture(np.array([1.5]))
    positive = mixture.means[:, :3].T > 0
    assert (mixture.marginals() * positive).sum(1) == pytest.approx([0.7] * 3, abs=0.05)
    assert mixture.links[1] @ positive[2] == pytest.approx(1.0 * positive[0], abs=0.02)

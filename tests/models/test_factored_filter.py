import numpy as np
import pytest

from kinemix.models.factored import FactoredMixture, Parts
from kinemix.models.factored_filter import FactoredFilter
from kinemix.models.filter import MixtureFilter
from kinemix.models.mixture import Mixture

PARTS = Parts(np.array([1, 2, 3, 0]), np.ones(4))
SIGNS = np.array([1.0, -1])[:, None] * np.ones(4)
VARIANCES = np.full((2, 4), 0.01)


def chances_of_plus(mixture):
    """[trunk and three limbs]"""
    return (mixture.marginals() * (mixture.means[:, [3, 0, 1, 2]].T > 0)).sum(1)


def test_two_modes_carry_independent_limbs_and_one_that_follows_the_trunk():
    links = np.array([[[0.6, 0.4]] * 2, [[0.4, 0.6]] * 2, np.eye(2)])
    experts = FactoredMixture(np.array([0.5, 0.5]), SIGNS, VARIANCES, links, PARTS)
    tracker = FactoredFilter(np.ones(4), 1.0)
    for frame in range(60):
        posterior = tracker.step(frame / 30, experts)
    assert np.abs(posterior.means) == pytest.approx(1, abs=0.02), "no mode is a blend"
    trunk, first, second, _ = chances_of_plus(posterior)
    assert trunk == pytest.approx(0.5, abs=0.01)
    assert 0.6 <= first < 0.98, "the weaker mode is still worth showing"
    assert second == pytest.approx(1 - first, abs=0.01)
    same = np.equal.outer(posterior.means[:, 3] > 0, posterior.means[:, 2] > 0)
    assert posterior.links[2] == pytest.approx(1.0 * same, abs=0.01)


def test_a_plain_mixture_is_filtered_as_a_whole():
    trackers = FactoredFilter(np.ones(4), 2.0), MixtureFilter(np.ones(4), 2.0)
    for frame in range(5):
        experts = Mixture(np.array([0.3, 0.7]), SIGNS + 0.1 * frame, VARIANCES)
        ours, plain = (tracker.step(frame / 30, experts) for tracker in trackers)
    assert ours.means == pytest.approx(plain.means)

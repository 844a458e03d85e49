import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.models.filter import Dynamics, MixtureFilter
from kinemix.models.mixture import MEMORY, Mixture, consensus


@pytest.mark.parametrize("steered", [0, 1, 2])
def test_one_linear_expert_gives_the_gaussian_recursion(steered):
    """With the speed and acceleration of the first `steered` entries given."""
    rng = np.random.default_rng(0)
    scales, dynamics = np.array([1.0, 3.0]), Dynamics(0.7, 0, 0.05, 0, 2.0, 0.4)
    tracker = MixtureFilter(scales, 6, dynamics)
    times = np.cumsum(rng.uniform(0.01, 0.1, 40))
    slope, noises = np.array([[1.0, -2.0], [0.5, 0.3]]), rng.uniform(0.1, 1, (40, 2))
    for n, (time, noise) in enumerate(zip(times, noises, strict=True)):
        seen, rates = slope @ rng.normal(size=2), rng.normal(0, 5, (2, steered))
        experts = Mixture(np.ones(1), seen[None], noise[None])
        result = tracker.step(time, experts, rates if steered else None)
        if n == 0:
            mean = np.c_[seen, [0, 0]]
            covariance = np.array([np.diag(v) for v in np.c_[0.05 / MEMORY * noise, scales**2]])
            continue
        dt = time - times[n - 1]
        move = np.array([[1, dt], [0, 1]])
        for d in range(2):
            speed, acceleration = rates[:, d] if d < steered else (0, 0)
            drift = 0.7 * scales[d] ** 2 * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
            prior = np.linalg.inv(move @ covariance[d] @ move.T + drift)
            expected = move @ mean[d] + acceleration * np.array([dt**2 / 2, dt])
            variances = np.array([noise[d], 4 * noises[n - 1, d] + (0.4 * speed) ** 2])
            precision = dt / (0.05 * variances) * [1, d < steered]
            covariance[d] = np.linalg.inv(prior + np.diag(precision))
            mean[d] = covariance[d] @ (prior @ expected + precision * [seen[d], speed])
        assert result.means[0] == pytest.approx(mean[:, 0])
        assert result.variances[0] == pytest.approx(covariance[:, 0, 0] + noise)


def two_branches(front):
    """Four experts near +1, and one at -1."""
    means = np.array([1, 1.01, 0.99, 1.02, -1])[:, None] * np.ones(30)
    return Mixture(np.array([front / 4] * 4 + [1 - front]), means, np.full((5, 30), 0.01))


def test_a_weak_distinct_mode_survives_and_takes_over():
    tracker = MixtureFilter(np.ones(30), 6, Dynamics())
    for n in range(60):
        result = tracker.step(n / 30, two_branches(0.9))
    assert result.means[0, 0] == pytest.approx(1, abs=0.03)
    assert result.means[:, 0].min() == pytest.approx(-1, abs=0.03)
    assert tracker.step(2, two_branches(0.1)).means[0, 0] > 0.9, "one frame must not flip it"
    for n in range(61, 80):
        result = tracker.step(n / 30, two_branches(0.1))
    assert result.means[0, 0] == pytest.approx(-1, abs=0.03)


def test_it_starts_afresh_after_a_loss():
    tracker = MixtureFilter(np.ones(30), 6, Dynamics())
    for n in range(30):
        tracker.step(n / 30, two_branches(0.99))
    assert tracker.step(3, two_branches(0.1)).means[0, 0] == pytest.approx(-1)


@given(st.integers(0, 10**6))
def test_the_posterior_is_always_a_sorted_mixture(seed):
    rng = np.random.default_rng(seed)
    tracker = MixtureFilter(np.ones(4), 6, Dynamics())
    for time in np.cumsum(10 ** rng.uniform(-4, 0, 12)):
        means = rng.normal(size=(5, 4)) * rng.choice([0, 1, 50])
        experts = Mixture(rng.dirichlet([0.05] * 5), means, 10 ** rng.uniform(-6, 1, (5, 4)))
        result = tracker.step(time, experts)
        assert result.weights.sum() == pytest.approx(1)
        assert (np.diff(result.weights) <= 0).all()
        assert np.isfinite(result.means).all()
        assert (result.variances > 0).all()


def test_consensus_averages_near_modes_and_ignores_far_ones():
    mixture = two_branches(0.6)
    assert consensus(mixture, mixture.means[0]) == pytest.approx([0.25] * 4 + [0], abs=1e-3)

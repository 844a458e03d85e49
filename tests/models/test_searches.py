"""The searches, on a surface that is known in closed form.

Along each of two sheared axes it is a tilted double well, so it has four minima, four saddles and
one peak at the roots of two cubics, and each basin's mass is a product of two integrals.
"""

import numpy as np
import pytest

from kinemix.models.saddles import either_side, sweep_hypersurfaces, track_eigenvectors
from kinemix.models.sampling import (
    bias_potential,
    sample_covariance_scaled,
    sample_darting,
    sample_hyperdynamics,
)
from kinemix.models.surfaces import Differenced, descend

WELLS = [np.poly1d([10, 0, -20, 0.5, 0]), np.poly1d([12, 0, -24, -0.3, 0])]
TO_AXES = np.array([[0.6, -0.7], [0.5, 1.2]])
ROOTS = [np.sort(well.deriv().roots) for well in WELLS]  # minimum, barrier, minimum


def costs(points):
    return sum(well(axis) for well, axis in zip(WELLS, (points @ TO_AXES).T, strict=True))


def at(*pairs):
    return np.array([[ROOTS[0][a], ROOTS[1][b]] for a, b in pairs]) @ np.linalg.inv(TO_AXES)


SURFACE = Differenced(costs, 0.15)
MINIMA, SADDLES = at((0, 0), (0, 2), (2, 0), (2, 2)), at((1, 0), (0, 1), (1, 2), (2, 1))


def true_weights():
    grid = np.linspace(-3, 3, 6001)
    halves = [
        np.bincount(grid > roots[1], np.exp(-well(grid)))
        for well, roots in zip(WELLS, ROOTS, strict=True)
    ]
    return np.outer(*halves).ravel() / np.prod(np.sum(halves, 1))


def basins(points):
    return ((points @ TO_AXES) > [roots[1] for roots in ROOTS]) @ [2, 1]


def matches(found, known):
    """Which of `known` were found. All that was found must be among them."""
    gaps = np.linalg.norm(found[:, None] - known, axis=-1)
    assert gaps.min(1).max() < 2e-3
    return set(gaps.argmin(1).tolist())


def test_differences_equal_the_derivatives():
    points = np.random.default_rng(0).normal(size=(5, 2))
    slopes, bends = (
        np.array(
            [
                well.deriv(order)(axis)
                for well, axis in zip(WELLS, (points @ TO_AXES).T, strict=True)
            ]
        ).T
        for order in (1, 2)
    )
    gradients, hessians = SURFACE.quadratic(points)
    assert gradients == pytest.approx(slopes @ TO_AXES.T, abs=1e-2)
    assert hessians == pytest.approx(TO_AXES * bends[:, None] @ TO_AXES.T, abs=1e-2)


def test_descent_finds_each_minimum_and_its_weight():
    found = descend(SURFACE, np.random.default_rng(0).normal(size=(60, 2)))
    assert matches(found.points, MINIMA) == {0, 1, 2, 3}
    found = found.distinct(np.linalg.norm(found.points[:, None] - found.points, axis=-1), 0.1)
    assert len(found) == 4
    assert found.weights == pytest.approx(np.sort(true_weights())[::-1], abs=0.005)


@pytest.mark.parametrize("search", [track_eigenvectors, sweep_hypersurfaces])
@pytest.mark.parametrize(("start", "saddles"), [(0, {0, 1}), (1, {1, 2}), (2, {0, 3}), (3, {2, 3})])
def test_saddle_searches_reach_both_neighbours(search, start, saddles):
    found = search(SURFACE, MINIMA[start])
    assert matches(found, SADDLES) >= saddles
    assert matches(descend(SURFACE, either_side(SURFACE, found)).points, MINIMA) >= {
        start ^ 1,
        start ^ 2,
    }


@pytest.mark.parametrize("search", [track_eigenvectors, sweep_hypersurfaces])
def test_a_bowl_has_no_saddle(search):
    bowl = Differenced(lambda points: points**2 @ [1.0, 3.0, 9.0], 0.15)
    assert either_side(bowl, search(bowl, np.zeros(3))).shape == (0, 3)


def test_scaled_samples_have_the_inflated_covariance_and_reach_every_basin():
    first = descend(SURFACE, MINIMA[:1])
    points = sample_covariance_scaled(first, 20_000, np.random.default_rng(0), 8)
    assert np.cov(points.T) == pytest.approx(64 * np.linalg.inv(first.hessians[0]), abs=0.03)
    assert set(basins(points)) == {0, 1, 2, 3}


def test_the_bias_fills_minima_and_spares_saddles():
    assert bias_potential(SURFACE, MINIMA, 8, 1) == pytest.approx(8)
    assert bias_potential(SURFACE, SADDLES, 8, 1) == pytest.approx(0, abs=1e-6)


def test_hyperdynamics_crosses_where_a_plain_chain_is_trapped_and_keeps_the_weights():
    starts = np.tile(MINIMA[0], (200, 1))
    plain, _ = sample_hyperdynamics(SURFACE, starts, 300, np.random.default_rng(0), 0, 1)
    assert (basins(plain[-1]) == 0).mean() > 0.95
    chains, logs = sample_hyperdynamics(SURFACE, starts, 1500, np.random.default_rng(0), 12, 0.3)
    masses = np.bincount(basins(chains[500:]).ravel(), np.exp(logs[500:]).ravel())
    assert masses / masses.sum() == pytest.approx(true_weights(), abs=0.06)


def test_darting_visits_basins_by_their_weights_even_with_regions_that_overlap():
    known = descend(SURFACE, MINIMA[[0, 0, 0, 1, 2, 3]])
    known.hessians[3] /= 2  # a region of the wrong size changes nothing either
    chains = sample_darting(SURFACE, known, MINIMA[[0] * 200], 600, np.random.default_rng(0))
    shares = np.bincount(basins(chains[100:]).ravel()) / chains[100:, :, 0].size
    assert shares == pytest.approx(true_weights(), abs=0.015)

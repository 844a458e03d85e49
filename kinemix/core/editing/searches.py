"""The ways to a limb's other minima. Each gives points to descend from."""

from collections.abc import Callable
from itertools import product

import numpy as np

from kinemix.core.body.limbs import chain_angle
from kinemix.core.body.reaching import Goal
from kinemix.core.body.rotations import unit
from kinemix.core.editing.limb_surface import LimbSurface
from kinemix.models import saddles, sampling
from kinemix.models.surfaces import Minima, descend

DISTINCT = 15.0  # degrees of limb error between poses that count as different
_DESCENT = 12  # Newton steps
_SAMPLES = 24  # of covariance scaled sampling
_SADDLE_STEPS = 15
_CHAINS, _STEPS = 8, 60  # of the Markov chains; darting runs half as many from each minimum
_THINNING = 15  # steps of a chain between the points that are kept; twice that in darting
_BIAS = 8.0, 0.5  # hyperdynamics' height in nats, and its reach in radians


def find_minima(surface: LimbSurface, search: str) -> np.ndarray:
    """The distinct minima [K, 6] that the named search finds, the lowest first."""
    starts = SEARCHES[search](surface, np.random.default_rng(0))
    minima = descend(surface, np.vstack([surface.own, starts]), _DESCENT)
    chains = surface.chains(minima.points)
    return minima.distinct(chain_angle(chains[:, None], chains), DISTINCT).points


def _jumps(surface: LimbSurface, _: np.random.Generator) -> np.ndarray:
    """Kinematic jumps: every way for the bones to meet the picture's peaks, and the modes."""
    base, middle, end = surface.chains(surface.own)[0]
    lengths, away, starts = (
        np.linalg.norm([middle - base, end - middle], axis=1),
        surface.view[:, 2],
        [],
    )
    ways = [
        [goal] if goal else [Goal(joint, away), *(ray for ray, _ in peaks[1:])]
        for goal, peaks, joint in zip(surface.goals, surface.peaks, (middle, end), strict=True)
    ]
    for first, second, near, far in product(ways[0], ways[1], (-1, 1), (-1, 1)):
        elbow = first.within(base, lengths[0], lengths[0], base + near * away)
        wrist = second.within(elbow, lengths[1], lengths[1], elbow + far * away)
        starts.append(unit(np.array([elbow - base, wrist - elbow])).ravel())
    return _thinned(surface, np.vstack([starts, surface.modes]))


def _covariance_scaled(surface: LimbSurface, rng: np.random.Generator) -> np.ndarray:
    return _on_spheres(sampling.sample_covariance_scaled(_nearest(surface), _SAMPLES, rng))


def _eigenvectors(surface: LimbSurface, _: np.random.Generator) -> np.ndarray:
    found = saddles.track_eigenvectors(surface, _nearest(surface).points[0], _SADDLE_STEPS)
    return saddles.either_side(surface, found)


def _hypersurfaces(surface: LimbSurface, _: np.random.Generator) -> np.ndarray:
    found = saddles.sweep_hypersurfaces(surface, _nearest(surface).points[0], _SADDLE_STEPS)
    return saddles.either_side(surface, found)


def _hyperdynamics(surface: LimbSurface, rng: np.random.Generator) -> np.ndarray:
    starts = np.tile(surface.own, (_CHAINS, 1))
    chains = sampling.sample_hyperdynamics(surface, starts, _STEPS, rng, *_BIAS)[0]
    return _thinned(surface, np.concatenate(chains[::-_THINNING]))


def _darting(surface: LimbSurface, rng: np.random.Generator) -> np.ndarray:
    """Darting needs minima to jump between. It is given those below the mixture's modes."""
    known = descend(surface, np.vstack([surface.own, surface.modes]), _DESCENT)
    chains = sampling.sample_darting(
        surface, known, known.points.repeat(_CHAINS // 2, 0), _STEPS, rng
    )
    return _thinned(surface, np.vstack([known.points, *chains[:: -2 * _THINNING]]))


def _nearest(surface: LimbSurface) -> Minima:
    return descend(surface, surface.own[None], _DESCENT)


def _on_spheres(points: np.ndarray) -> np.ndarray:
    return unit(points.reshape(-1, 2, 3)).reshape(-1, 6)


def _thinned(surface: LimbSurface, points: np.ndarray) -> np.ndarray:
    """Without those that lie beside an earlier one, and would end where it does."""
    chains = surface.chains(points)
    beside = chain_angle(chains[:, None], chains) < DISTINCT / 2
    return _on_spheres(points[~np.tril(beside, -1).any(1)])


SEARCHES: dict[str, Callable[[LimbSurface, np.random.Generator], np.ndarray]] = {
    "jumps": _jumps,
    "sampling": _covariance_scaled,
    "eigenvectors": _eigenvectors,
    "hypersurfaces": _hypersurfaces,
    "hyperdynamics": _hyperdynamics,
    "darting": _darting,
}
BEST = "jumps"  # by right answers per second, in benchmarks/edits.py

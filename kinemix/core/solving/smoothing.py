"""Variational mixture smoothing: one smooth sequence of states from a take's mixtures."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from kinemix.core.body import state
from kinemix.core.body.parts import PARTS
from kinemix.core.camera import Camera
from kinemix.core.scene.evidence import Sightings
from kinemix.core.solving.nearby import thinned
from kinemix.core.solving.runs import runs
from kinemix.core.solving.weights import Weights, learned
from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import MEMORY, Mixture, consensus
from kinemix.models.smoother import choose_modes, smooth, smooth_links

_NOISE = 0.03  # seconds for which an expert's error lasts
_LIVELY = 2.0  # the density of acceleration in the first pass, which knows no speeds
_CHOICES = 15.0  # times a second that modes are weighed; frames in between repeat that evidence
_RARE = 1e-4  # a chance below which the stored gates are too coarse for a ratio
_VECTORS = state.UP.stop  # the entries before this one are 3-vectors
_BUSY = 0.15  # seconds each way, over which the speed sets how freely the curve may bend


@dataclass(frozen=True)
class Smoothed:
    """The M rows of a take that are tracked or bridged."""

    rows: np.ndarray  # [M]
    time: np.ndarray  # [M]
    states: np.ndarray  # [M, SIZE] placed
    deviations: np.ndarray  # [M, SIZE] float16, of the modes that were followed
    # The probabilities, given the whole take, of the modes of each row's latest sighting.
    weights: np.ndarray  # [M, 5] the trunk's
    links: np.ndarray  # [M, 4, 5, 5] float16, each limb's given the trunk's


def smooth_take(sightings: Sightings, camera: Camera, trust: Weights | None = None) -> Smoothed:
    """Smooth each unbroken motion."""
    unbroken = [slice(run.start, run.stop) for run in runs(sightings)]
    smoothed = [_smooth_run(sightings[run], camera, trust or learned()) for run in unbroken]
    rows, columns = np.r_[tuple(unbroken)], zip(*smoothed, strict=True)
    return Smoothed(rows, sightings.time[rows], *map(np.concatenate, columns))


def _smooth_run(sightings: Sightings, camera: Camera, trust: Weights) -> tuple[np.ndarray, ...]:
    time, tracked = sightings.time, sightings.tracked
    # A bridged row stands in for the sighting before it, with no weight.
    seen = sightings if tracked.all() else sightings[np.flatnonzero(tracked)[tracked.cumsum() - 1]]
    mixtures = FactoredMixture.of(seen.mixtures(camera), PARTS)
    chosen = np.flatnonzero(tracked)
    chosen = chosen[thinned(time[chosen], _CHOICES)]
    nearest = np.interp(seen.time, time[chosen], np.arange(len(chosen))).round().astype(int)
    path, weights, links = _choose(time[chosen], mixtures[chosen], sightings.limb_gates.size > 0)
    weights = _updated(mixtures.weights, mixtures.weights[chosen], weights, nearest)
    links = _updated(mixtures.links, mixtures.links[chosen], links, nearest)
    whole = replace(mixtures, links=links).collapsed()
    states, variances = _follow(time, tracked, whole, path[nearest], trust)
    return states, np.sqrt(variances).astype(np.float16), weights, links.astype(np.float16)


def _choose(
    time: np.ndarray, mixtures: FactoredMixture, own_limbs: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The likeliest path [N] through the modes, and their `weights` and `links` given all rows."""
    scales = state.scales()
    path, weights = choose_modes(time, mixtures.collapsed(), scales, state.TEMPERATURE)
    if not own_limbs:
        return path, weights, mixtures.links
    return path, weights, smooth_links(time, replace(mixtures, weights=weights), scales)


def _updated(
    priors: np.ndarray, before: np.ndarray, after: np.ndarray, nearest: np.ndarray
) -> np.ndarray:
    """`priors` [N, ..., K], changed as their `nearest` rows were from `before` to `after`."""
    chances = (priors + _RARE) * (after / (before + _RARE)).astype(np.float32)[nearest]
    return chances / np.einsum("...k->...", chances)[..., None]


def _follow(
    time: np.ndarray, tracked: np.ndarray, mixtures: Mixture, path: np.ndarray, trust: Weights
) -> tuple[np.ndarray, np.ndarray]:
    """The smooth states [N, SIZE] near a `path` through the modes, and those modes' variances."""
    scales, states = state.scales(), mixtures.means[np.arange(len(time)), path]
    spans = np.minimum(np.gradient(time), MEMORY) if len(time) > 1 else np.full(1, MEMORY)
    counts = (tracked * spans / _NOISE).astype(np.float32)[:, None]
    density = np.tile(_LIVELY * scales**2, (len(time), 1))
    # Alternate between the modes' responsibilities and the curve through them.
    for last in (False, True):
        shares = consensus(mixtures, states).astype(np.float32)[:, None]
        means, variances = (shares @ mixtures.means)[:, 0], (shares @ mixtures.variances)[:, 0]
        states, speeds = smooth(time, means, counts / variances, density)
        states = states.astype(np.float32)
        if not last:
            density = trust.curve_calm * scales**2 + trust.curve_agility * _activity(time, speeds)
    return states, variances


@njit(cache=True, fastmath=True, nogil=True)
def _activity(time: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """Mean squared speeds [N, SIZE] about each row, shared by the three entries of each vector."""
    count, size = speeds.shape
    squares, total = np.empty((count, size), np.float32), np.zeros(size)
    first = stop = 0
    for row in range(count):
        while stop < count and time[stop] <= time[row] + _BUSY:
            for d in range(size):
                total[d] += speeds[stop, d] ** 2
            stop += 1
        while time[first] < time[row] - _BUSY:
            for d in range(size):
                total[d] -= speeds[first, d] ** 2
            first += 1
        for d in range(size):
            x = d - d % 3
            shared = (total[x] + total[x + 1] + total[x + 2]) / 3 if d < _VECTORS else total[d]
            squares[row, d] = max(shared, 0.0) / (stop - first)
    return squares

"""Variational mixture smoothing: one smooth sequence of states from a take's mixtures."""

from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.parts import PARTS
from kinemix.core.camera import Camera
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.status import Status
from kinemix.core.solving.weights import Weights, learned
from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import LONGEST_GAP, MEMORY, Mixture, consensus
from kinemix.models.smoother import choose_modes, smooth, smooth_links

_NOISE = 0.03  # seconds for which an expert's error lasts
_LIVELY = 2.0  # the density of acceleration in the first pass, which knows no speeds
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
    """Smooth each stretch in which one person is seen without a long gap."""
    seen = np.flatnonzero(sightings.tracked)
    person = np.cumsum(sightings.status == Status.SOMEBODY_ELSE)[seen]
    breaks = (np.diff(sightings.time[seen]) > LONGEST_GAP) | (np.diff(person) > 0)
    runs = [slice(run[0], run[-1] + 1) for run in np.split(seen, np.flatnonzero(breaks) + 1)]
    rows = np.r_[tuple(runs)]
    columns = zip(
        *(_smooth_run(sightings[run], camera, trust or learned()) for run in runs), strict=True
    )
    return Smoothed(rows, sightings.time[rows], *map(np.concatenate, columns))


def _smooth_run(sightings: Sightings, camera: Camera, trust: Weights) -> tuple[np.ndarray, ...]:
    time, tracked, scales = sightings.time, sightings.tracked, state.scales()
    seen = sightings[tracked].mixtures(camera)
    factored = FactoredMixture.of(seen, PARTS)
    mixtures = factored.collapsed()
    path, weights = choose_modes(time[tracked], mixtures, scales, state.TEMPERATURE)
    if seen is factored:
        links = smooth_links(time[tracked], replace(factored, weights=weights), scales)
        factored = replace(factored, links=links)
        mixtures = factored.collapsed()
    # A bridged row stands in for the sighting before it, with no weight.
    source = np.cumsum(tracked) - 1
    states, variances = _follow(time, tracked, mixtures[source], path[source], trust)
    deviations, links = (a.astype(np.float16) for a in (np.sqrt(variances), factored.links))
    return states, deviations, weights[source].astype(np.float32), links[source]


def _follow(
    time: np.ndarray, tracked: np.ndarray, mixtures: Mixture, path: np.ndarray, trust: Weights
) -> tuple[np.ndarray, np.ndarray]:
    """The smooth states [N, SIZE] near a `path` through the modes, and those modes' variances."""
    scales, states = state.scales(), mixtures.means[np.arange(len(time)), path]
    spans = np.minimum(np.gradient(time), MEMORY) if len(time) > 1 else np.full(1, MEMORY)
    density = np.tile(_LIVELY * scales.astype(float) ** 2, (len(time), 1))
    # Alternate between the modes' responsibilities and the curve through them.
    for _ in range(2):
        shares = consensus(mixtures, states).astype(np.float32)[:, None]
        means, variances = (shares @ mixtures.means)[:, 0], (shares @ mixtures.variances)[:, 0]
        precisions = (tracked * spans / _NOISE)[:, None] / variances
        states, speeds = smooth(time, means, precisions, density)
        states = states.astype(np.float32)
        density = trust.curve_calm * scales**2 + trust.curve_agility * _activity(time, speeds)
    return states, variances


def _activity(time: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """Mean squared speeds [N, SIZE] about each row, shared by the three entries of each vector."""
    first, stop = np.searchsorted(time, time - _BUSY), np.searchsorted(time, time + _BUSY, "right")
    total = np.cumsum(np.concatenate([speeds[:1] * 0, speeds**2]), 0)
    squares = (total[stop] - total[first]) / (stop - first)[:, None]
    grouped = state.vectors(squares, slice(0, state.UP.stop))
    squares[:, : state.UP.stop] = grouped.mean(-1).repeat(3, 1)
    return np.maximum(squares, 0)

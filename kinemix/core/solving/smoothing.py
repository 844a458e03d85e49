"""Variational mixture smoothing: one smooth sequence of states from a take's mixtures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinemix.core.body import state
from kinemix.core.camera import Camera
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.status import Status
from kinemix.models.mixture import LONGEST_GAP, MODES, Mixture, consensus
from kinemix.models.smoother import choose_modes, smooth

_NOISE = 0.03  # seconds for which an expert's error lasts
_CALM, _AGILITY, _LIVELY = 0.01, 8.0, 2.0  # see `Dynamics`; the first pass knows no speeds
_PIN_REACH = 20.0  # seconds
_CHUNK, _OVERLAP = 2000, 200  # rows


@dataclass(frozen=True)
class Smoothed:
    """The M rows of a take that are tracked or bridged."""

    rows: np.ndarray  # [M]
    time: np.ndarray  # [M]
    states: np.ndarray  # [M, SIZE] placed
    deviations: np.ndarray  # [M, SIZE] float16, of the modes that were followed
    modes: np.ndarray  # [M, 5] the modes of each row's sighting, the followed one first
    weights: np.ndarray  # [M, 5] their probabilities
    joined: np.ndarray  # [M - 1] whether each row runs on into the next


def smooth_take(sightings: Sightings, camera: Camera, pins: Sequence[tuple[int, int]]) -> Smoothed:
    seen = np.flatnonzero(sightings.tracked)
    person = np.cumsum(sightings.status == Status.SOMEBODY_ELSE)[seen]
    breaks = (np.diff(sightings.time[seen]) > LONGEST_GAP) | (np.diff(person) > 0)
    runs = np.split(seen, np.flatnonzero(breaks) + 1)
    rows = np.concatenate([np.arange(run[0], run[-1] + 1) for run in runs])
    count = len(rows)
    result = Smoothed(
        rows,
        sightings.time[rows],
        np.empty((count, state.SIZE), np.float32),
        np.empty((count, state.SIZE), np.float16),
        np.empty((count, MODES), np.int8),
        np.empty((count, MODES), np.float32),
        ~np.isin(rows[1:], [run[0] for run in runs]),
    )
    for run in runs:
        for start in range(run[0], run[-1] + 1, _CHUNK):
            stop = min(start + _CHUNK, run[-1] + 1)
            first, last = max(start - _OVERLAP, run[0]), min(stop + _OVERLAP, run[-1] + 1)
            for row, _ in pins:  # a pin holds for some time, maybe into this chunk
                reach = sightings.time[[start, stop - 1]] + [-_PIN_REACH, _PIN_REACH]
                if run[0] <= row <= run[-1] and reach[0] < sightings.time[row] < reach[1]:
                    first, last = min(first, row), max(last, row + 1)
            near = [(row - first, mode) for row, mode in pins if first <= row < last]
            parts = _smooth_run(sightings[first:last], camera, near)
            at = np.searchsorted(rows, start)
            targets = result.states, result.deviations, result.modes, result.weights
            for target, values in zip(targets, parts, strict=True):
                target[at : at + stop - start] = values[start - first : stop - first]
    return result


def _smooth_run(
    sightings: Sightings, camera: Camera, pins: list[tuple[int, int]]
) -> tuple[np.ndarray, ...]:
    time, tracked, scales = sightings.time, sightings.tracked, state.scales()
    # A bridged row stands in for the sighting before it, with no weight.
    source = np.maximum(np.cumsum(tracked) - 1, 0)
    mixtures = sightings[tracked].mixtures(camera)
    chosen = [row for row, _ in pins]
    pins = [(int(source[row]), mode) for row, mode in pins]
    path, weights, pinned = choose_modes(time[tracked], mixtures, scales, state.TEMPERATURE, pins)
    gates = np.where(pinned[:, None], np.eye(MODES)[path], mixtures.weights)
    mixtures = Mixture(gates, mixtures.means, mixtures.variances)
    mixtures, path, weights = mixtures[source], path[source], weights[source]
    states = mixtures.means[np.arange(len(time)), path]
    spans = np.minimum(np.gradient(time), 0.1) if len(time) > 1 else np.full(1, 0.1)
    density = np.tile(_LIVELY * scales.astype(float) ** 2, (len(time), 1))
    # The user's choice counts for more, so that it is not smoothed away.
    trust = tracked * (1.0 + 9 * pinned[source])
    trust[chosen] *= 30
    # Alternate between the modes' responsibilities and the curve through them.
    for _ in range(2):
        shares = consensus(mixtures, states).astype(np.float32)[:, None]
        means, variances = (shares @ mixtures.means)[:, 0], (shares @ mixtures.variances)[:, 0]
        precisions = (trust * spans / _NOISE)[:, None] / variances
        states, speeds = smooth(time, means, precisions, density)
        states = states.astype(np.float32)
        density = _CALM * scales**2 + _AGILITY * _activity(time, speeds)
    # Of the modes that the curve runs through, the likeliest stands for it.
    lead = consensus(Mixture(weights, mixtures.means, mixtures.variances), states).argmax(1)
    order = np.argsort(np.arange(MODES) != lead[:, None], axis=1, kind="stable")
    return states, np.sqrt(variances), order, np.take_along_axis(weights, order, 1)


def _activity(time: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """Mean squared speeds [N, SIZE] over 0.3 s, shared by the three entries of each vector."""
    first, stop = np.searchsorted(time, time - 0.15), np.searchsorted(time, time + 0.15, "right")
    total = np.cumsum(np.concatenate([speeds[:1] * 0, speeds**2]), 0)
    squares = (total[stop] - total[first]) / (stop - first)[:, None]
    grouped = state.vectors(squares, slice(0, state.UP.stop))
    squares[:, : state.UP.stop] = grouped.mean(-1).repeat(3, 1)
    return np.maximum(squares, 0)

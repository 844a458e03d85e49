"""Generative refinement: fitting the body back to the evidence, with the mixture as its prior."""

from collections.abc import Collection

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.skeleton import (
    ANKLES,
    ELBOWS,
    HIPS,
    KNEES,
    SHOULDERS,
    TOES,
    WRISTS,
)
from kinemix.core.scene.evidence import Evidence, PointKind
from kinemix.core.solving.fit import FREE, Fit
from kinemix.core.solving.minima import search_minima
from kinemix.core.solving.smoothing import Smoothed
from kinemix.models.rows import chunks
from kinemix.models.smoother import smooth

STEPS = ("limits", "penetration", "image", "bones", "jumps", "sampling")
# What gains for each kind of points, by benchmarks/finishing.py.
USUAL_STEPS = {PointKind.JOINTS: STEPS[:4], PointKind.OUTLINE: STEPS[:3], PointKind.NONE: STEPS[:2]}
# Feet follow their ankles; the state gives hands as directions, so they follow anyway.
_CARRIED = TOES, 1 + np.array([4, 5])
_RATE = 10.0  # fits per second; the corrections change slowly
_CHUNK = 500


def refine(take: Smoothed, evidence: Evidence, offsets: np.ndarray, steps: Collection[str]) -> None:
    """Correct the take's states in place, by those of STEPS that are named."""
    tracked = np.flatnonzero(evidence.sightings.tracked[take.rows])
    picked = tracked[np.unique(np.floor(take.time[tracked] * _RATE + 1e-6), return_index=True)[1]]
    corrections = []
    for rows in map(picked.__getitem__, chunks(len(picked), _CHUNK)):
        fit = _pose_fit(take, rows, evidence, offsets, steps)
        points = fit.descend(fit.prior)
        if "jumps" in steps or "sampling" in steps:
            search_minima(fit, points)
        corrections.append((points - fit.prior).reshape(len(rows), -1))
    # Each frame was fitted alone, so smooth the corrections, or they would add jitter.
    change, time = np.concatenate(corrections), take.time[picked]
    change = smooth(time, change, np.ones_like(change), np.full(change.shape, 300.0))[0]
    points = state.vectors(take.states, state.POINTS)
    for slot, joint in [*enumerate(FREE), *zip(_CARRIED[1], _CARRIED[0], strict=True)]:
        for axis in range(3):
            points[:, joint, axis] += np.interp(take.time, time, change[:, 3 * slot + axis])


def _pose_fit(
    take: Smoothed,
    rows: np.ndarray,
    evidence: Evidence,
    offsets: np.ndarray,
    steps: Collection[str],
) -> Fit:
    states, seen = take.states[rows], evidence.sightings.points[take.rows[rows]].astype(float)
    distance = np.linalg.norm(state.anchor_position(states), axis=1)
    flat = evidence.camera.normalise(seen[..., :2])
    rays = np.concatenate([flat, np.ones_like(flat[..., :1])], -1) @ state.view(states)
    seen[..., :2] = rays[..., :2] / np.maximum(rays[..., 2:], 0.1) * distance[:, None, None]
    seen[..., 2] **= 2
    rotations = pose_rotations(states)
    knees, elbows = rotations[:, HIPS][..., 0], rotations[:, SHOULDERS][..., 1]
    ends = np.concatenate([KNEES, ANKLES, ELBOWS, WRISTS])
    return Fit(
        state.vectors(states, state.POINTS)[:, FREE].astype(float),
        state.vectors(take.deviations[rows], state.POINTS)[:, FREE].astype(float) + 1e-3,
        np.concatenate([knees, elbows * [[-1], [1]]], 1),
        distance,
        seen,
        np.linalg.norm(offsets[ends], axis=1),
        evidence.point_kind,
        steps,
    )

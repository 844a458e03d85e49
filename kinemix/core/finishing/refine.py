"""Generative refinement: fitting the body back to the evidence, with the mixture as its prior."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body import skeleton, state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.skeleton import LIMBS
from kinemix.core.descriptors import landmarks
from kinemix.core.finishing import terms
from kinemix.core.finishing.smoothing import Smoothed
from kinemix.core.finishing.terms import Term
from kinemix.core.tracking.evidence import Evidence
from kinemix.models.rows import chunks
from kinemix.models.smoother import smooth

STEPS = ("limits", "penetration", "image", "bones", "jumps", "sampling")
# What gains for each cue, by benchmarks/finishing.py.
USUAL_STEPS = {"landmarks": STEPS[:4], "silhouette": STEPS[:3], "hog": STEPS[:2]}
_FREE = np.array([0, *LIMBS])  # the state's points that move: the trunk and the limb joints
_JOINTS = (state.JOINT_MAP[LIMBS] - np.eye(len(skeleton.NAMES))[0])[:, _FREE]  # about the anchor
# Feet follow their ankles; the state gives hands as directions, so they follow anyway.
_CARRIED = skeleton.TOES, 1 + np.array([4, 5])
_MARKS = landmarks.HIPS + landmarks.KNEES + landmarks.ANKLES
_MARKS += landmarks.SHOULDERS + landmarks.ELBOWS + landmarks.WRISTS
_RATE = 10.0  # fits per second; the corrections change slowly
_POOR = 0.9  # the quantile of cost above which other minima are searched
_CHUNK = 500


@dataclass(frozen=True)
class Fit:
    """N frames to fit. Their unknowns [N, 13, 3] are the `_FREE` points of the state."""

    prior: np.ndarray
    deviations: np.ndarray
    hinges: np.ndarray  # [N, 4, 3] of knees and elbows
    distance: np.ndarray  # [N] to the anchor
    seen: np.ndarray  # [N, P, 3] landmarks or outline on the anchor's plane, and their trust
    lengths: np.ndarray  # [8] of the limbs' bones
    cue: str
    steps: Collection[str]

    def __getitem__(self, rows: np.ndarray) -> "Fit":
        names = "prior", "deviations", "hinges", "distance", "seen"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def terms(self, points: np.ndarray) -> list[Term]:
        joints, found = _JOINTS @ points, []
        if "bones" in self.steps:
            found.append(terms.bone_lengths(joints, self.lengths))
        if "limits" in self.steps:
            found += terms.joint_limits(joints, self.hinges)
        if "penetration" in self.steps:
            found.append(terms.penetration(joints))
        if "image" in self.steps and self.cue == "landmarks":
            found += terms.reprojection(joints, self.distance, self.seen[:, _MARKS])
        if "image" in self.steps and self.cue == "silhouette":
            found.append(terms.explanation(joints, self.distance, self.seen))
            found.append(terms.attraction(joints, self.distance, self.seen))
        return found

    def cost(self, points: np.ndarray) -> np.ndarray:
        """[N]"""
        prior = (((points - self.prior) / self.deviations) ** 2).sum((1, 2))
        return prior + sum((term.residuals**2).sum(1) for term in self.terms(points))

    def linearise(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half the cost's gradient [N, 39] and Gauss-Newton Hessian [N, 39, 39]."""
        count, precision = len(points), self.deviations.reshape(len(points), -1) ** -2
        gradient = (points - self.prior).reshape(count, -1) * precision
        hessian = precision[:, :, None] * np.eye(precision.shape[1])
        for term in self.terms(points):
            jacobian = (term.weights @ _JOINTS)[..., None] * term.slopes[:, :, None]
            jacobian = jacobian.reshape(count, -1, precision.shape[1])
            gradient += (term.residuals[:, None] @ jacobian)[:, 0]
            hessian += jacobian.swapaxes(1, 2) @ jacobian
        return gradient, hessian

    def descend(self, points: np.ndarray) -> np.ndarray:
        """Gauss-Newton steps. One-sided terms make them overshoot, so each must lower the cost."""
        points, cost = points.copy(), self.cost(points)
        for length in (1.0, 0.5):
            gradient, hessian = self.linearise(points)
            step = np.linalg.solve(hessian, gradient[..., None]).reshape(points.shape)
            trial = points - length * np.clip(step, -2 * self.deviations, 2 * self.deviations)
            better = (trial_cost := self.cost(trial)) < cost
            points[better], cost[better] = trial[better], trial_cost[better]
        return points


def refine(take: Smoothed, evidence: Evidence, offsets: np.ndarray, steps: Collection[str]) -> None:
    """Correct the take's states in place, by those of STEPS that are named."""
    tracked = np.flatnonzero(evidence.sightings.tracked[take.rows])
    picked = tracked[np.unique(np.floor(take.time[tracked] * _RATE + 1e-6), return_index=True)[1]]
    corrections = []
    for rows in map(picked.__getitem__, chunks(len(picked), _CHUNK)):
        fit = _pose_fit(take, rows, evidence, offsets, steps)
        points = fit.descend(fit.prior)
        if "jumps" in steps or "sampling" in steps:
            _search(fit, points)
        corrections.append((points - fit.prior).reshape(len(rows), -1))
    # Each frame was fitted alone, so smooth the corrections, or they would add jitter.
    change, time = np.concatenate(corrections), take.time[picked]
    change = smooth(time, change, np.ones_like(change), np.full(change.shape, 300.0))[0]
    points = state.vectors(take.states, state.POINTS)
    for slot, joint in [*enumerate(_FREE), *zip(_CARRIED[1], _CARRIED[0], strict=True)]:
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
    knees, elbows = rotations[:, skeleton.HIPS][..., 0], rotations[:, skeleton.SHOULDERS][..., 1]
    ends = np.concatenate([skeleton.KNEES, skeleton.ANKLES, skeleton.ELBOWS, skeleton.WRISTS])
    return Fit(
        state.vectors(states, state.POINTS)[:, _FREE].astype(float),
        state.vectors(take.deviations[rows], state.POINTS)[:, _FREE].astype(float) + 1e-3,
        np.concatenate([knees, elbows * [[-1], [1]]], 1),
        distance,
        seen,
        np.linalg.norm(offsets[ends], axis=1),
        evidence.cue,
        steps,
    )


def _search(fit: Fit, points: np.ndarray) -> None:
    """Where the fit is poorest, descend again from other starts, and keep what is better."""
    costs = fit.cost(points)
    rows = np.flatnonzero(costs >= np.quantile(costs, _POOR))
    fit, starts = fit[rows], []
    if "jumps" in fit.steps:
        starts += _kinematic_jumps(points[rows])
    if "sampling" in fit.steps:
        starts += _covariance_scaled(fit, points[rows])
    for start in starts:
        other = fit.descend(fit.descend(start))
        cost = fit.cost(other)
        better = cost < costs[rows]
        points[rows[better]], costs[rows[better]] = other[better], cost[better]


def _kinematic_jumps(points: np.ndarray) -> list[np.ndarray]:
    """The poses that look the same: each limb bone in turn pointing the other way in depth."""
    jumps = []
    for number, bone in enumerate(terms.BONES):
        end = 1 + bone.argmax()
        moved = [end] if number % 4 > 1 else [end, end + 2]  # an upper bone carries the lower
        jump = points.copy()
        jump[:, moved, 2] -= 2 * (bone @ _JOINTS @ points)[:, 2:]
        jumps.append(jump)
    return jumps


def _covariance_scaled(fit: Fit, points: np.ndarray) -> list[np.ndarray]:
    """Samples spread far along the directions that the fit constrains least."""
    values, vectors = np.linalg.eigh(fit.linearise(points)[1])
    axes = 4 * vectors[..., :6] / np.sqrt(values[:, None, :6])
    draws = np.random.default_rng(0).standard_normal((8, len(points), 6, 1))
    return list(points + (axes @ draws).reshape(-1, *points.shape))

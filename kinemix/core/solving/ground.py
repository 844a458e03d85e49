"""The root's path and the feet: planted feet carry the body and stay where they are."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import unit
from kinemix.core.solving.curves import Curve

# Penalty weights per second, as inverse squares of what is tolerated.
_ACROSS, _ALONG = 0.012**-2, 0.1**-2  # metres across and along the ray
_PLANTED = 0.015**-2  # m/s, of a planted foot
_FLOOR = 0.008**-2  # metres, of a planted foot's height
_COAST = np.array([1.2, 7.0, 1.2]) ** -2  # m/s^2; jumps are the sharpest thing a body does
_STEP_HEIGHT = 0.14  # metres; a foot planted higher than this is on something


@dataclass(frozen=True)
class Gait:
    """What is known of M rows, in a level frame with the camera at the origin."""

    time: np.ndarray  # [M]
    joined: np.ndarray  # [M - 1]
    seen: np.ndarray  # [M, 3] the root, as the picture alone places it
    ankles: np.ndarray  # [M, 2, 3] about the root
    soles: np.ndarray  # [M, 2] heights about the root
    contacts: np.ndarray  # [M, 2] from 0 to 1
    legible: np.ndarray  # [M] from 0 to 1: how well the feet are seen
    roving: np.ndarray  # [M] whether the camera is moving


def firmness(contacts: np.ndarray) -> np.ndarray:
    """How far to rely on a foot staying put, from the model's probability that it does."""
    return np.clip((contacts - 0.3) / 0.35, 0, 1) ** 2


def belt(slip: np.ndarray) -> np.ndarray:
    """A treadmill's share of `slip` [..., 3]: the speed that feet claim and the picture denies."""
    level = slip * [1, 0, 1]
    return level * np.clip((np.linalg.norm(level, axis=-1, keepdims=True) - 0.3) / 0.2, 0, 1)


def _slippage(gait: Gait) -> tuple[np.ndarray, np.ndarray]:
    """The camera's travel [M, 3], and a treadmill's in each step [M - 1, 3].

    Where feet and picture disagree for long, a moving camera is to blame; a still one cannot be.
    """
    steps, firm = np.diff(gait.time)[:, None], firmness(gait.contacts)
    firm = np.sqrt(firm[1:] * firm[:-1])[..., None] * gait.joined[:, None, None]
    slips = -np.diff(gait.ankles + gait.seen[:, None], axis=0)
    totals = [np.cumsum(np.r_[0, c]) for c in np.c_[(firm * slips).sum(1), firm.sum(1) * steps].T]
    later, earlier = ([np.interp(gait.time[1:] + s, gait.time, c) for c in totals] for s in (1, -1))
    sums = np.transpose(later) - np.transpose(earlier)
    slip, roving = sums[:, :3] / (sums[:, 3:] + 0.01), gait.roving[1:, None]
    steps = steps * gait.joined[:, None]
    return np.cumsum(np.r_[[[0, 0, 0]], slip * roving * steps], 0), belt(slip) * ~roving * steps


def root_path(gait: Gait, floor: np.ndarray | None = None) -> np.ndarray:
    """The root [M, 3] that fits both the picture and the planted feet.

    `floor` [M] is its height, to which the lowest planted foot is drawn; NaN leaves it free.
    """
    curve = Curve(gait.time, gait.joined)
    ray = unit(gait.seen)
    radial = ray[:, :, None] * ray[:, None]
    eye, belts = _slippage(gait)
    # A hand-held camera also sways, which nothing measures.
    trust = np.where(gait.roving, 0.05, 1)[:, None, None]
    curve.near(gait.seen + eye, trust * (_ACROSS * (np.eye(3) - radial) + _ALONG * radial))
    firm = firmness(gait.contacts)
    for foot in range(2):
        weights = _PLANTED * np.sqrt(firm[1:, foot] * firm[:-1, foot])[:, None] * [1, 0.05, 1]
        curve.move(-np.diff(gait.ankles[:, foot], axis=0) - belts, weights)
    if floor is not None:
        standing = np.nan_to_num(floor - gait.soles.min(1))[:, None] * [0, 1, 0]
        weights = _FLOOR * firm.max(1) * np.isfinite(floor)
        curve.near(standing, weights[:, None, None] * np.diag([0, 1, 0]))
    curve.coast(_COAST)
    return curve.solve()


def stand(gait: Gait) -> tuple[np.ndarray, float]:
    """The root [M, 3], standing on the floor unless it jumps or climbs, and the floor's height."""
    soles, firm = gait.soles.min(1), firmness(gait.contacts).max(1) + 1e-4
    heights, weights = root_path(gait)[:, 1] + soles, firm * (gait.legible + 1e-3)
    order = np.argsort(heights)
    lowest = heights[order[np.searchsorted(np.cumsum(weights[order]), _enough(gait, weights))]]
    level = np.abs(heights - lowest) < _STEP_HEIGHT
    floor = float(np.average(heights[level], weights=weights[level]))
    standing = ~_climbed(gait, heights - floor, firm > 0.5)
    root = root_path(gait, np.where(standing & level, floor, np.nan))
    # What is left is drift. Removing it slowly leaves the arcs of jumps as they are.
    drift = Curve(gait.time, gait.joined)
    weights = (firm * standing + 1e-6)[:, None, None] * np.eye(3)
    drift.near(((root[:, 1] + soles - floor) * standing)[:, None] * [0, 1, 0], weights)
    drift.move(np.zeros(3), np.full((len(root) - 1, 1), 0.01))
    return root - drift.solve(), floor


def _enough(gait: Gait, weights: np.ndarray) -> float:
    """The weight that makes a level the floor: a second's worth, more in a long take."""
    seconds = gait.time[-1] - gait.time[0] + 1e-3
    return float(np.clip(1 / seconds, 0.02, 0.1) * weights.sum())


def _climbed(gait: Gait, heights: np.ndarray, planted: np.ndarray) -> np.ndarray:
    """Whether [M] the person stands on something: above the floor, after a sudden step up or down.

    A height reached gradually is drift, as is any under a moving camera or with unseen feet.
    """
    rows = np.flatnonzero(planted & (gait.legible > 0.5) & ~gait.roving)
    climbed = np.zeros(len(heights), bool)
    high = heights[rows] > _STEP_HEIGHT
    for run in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(high)) + 1):
        if len(run) and high[run[0]]:
            around = rows[max(run[0] - 1, 0) : run[-1] + 2]
            earlier = np.interp(gait.time[around] - 0.4, gait.time[rows], heights[rows])
            steps = np.r_[heights[around] - earlier, np.diff(heights[around])]
            if np.abs(steps).max() > _STEP_HEIGHT:
                first = around[0] + 1 if run[0] else 0
                climbed[first : around[-1] if run[-1] + 1 < len(rows) else None] = True
    return climbed


def foot_paths(gait: Gait, root: np.ndarray) -> np.ndarray:
    """Ankles [M, 2, 3] that stay put while planted and on top of a floor at height 0."""
    ankles, soles = gait.ankles + root[:, None], gait.soles + root[:, None, 1]
    steps = np.diff(gait.time)[:, None]
    speed = np.linalg.norm(np.diff(ankles, axis=0)[..., ::2], axis=-1) / steps
    firm = firmness(gait.contacts)
    # The path has the last word: a foot that plainly moves, as on a treadmill, is left to.
    held = np.sqrt(firm[1:] * firm[:-1]) * np.clip((0.6 - speed) / 0.3, 0, 1)
    lift = np.maximum(-soles, 0) - np.maximum(soles, 0) * firm * np.clip(2 - soles / 0.03, 0, 1)
    for foot in range(2):
        # The curve is the correction, so that it fades smoothly into the swing.
        curve = Curve(gait.time, gait.joined)
        curve.near(lift[:, foot, None] * [0, 1, 0], np.diag([1, 300, 1])[None])
        curve.move(-np.diff(ankles[:, foot], axis=0), held[:, foot, None] ** 2 * [6, 0, 6])
        curve.move(np.zeros(3), np.full((len(steps), 1), 0.03))
        curve.coast(2e-4)
        ankles[:, foot] += curve.solve()
    return ankles

"""The root's path and the feet: planted feet carry the body and stay where they are."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import unit
from kinemix.core.finishing.curves import Curve

# Penalty weights per second, as inverse squares of what is tolerated.
_ACROSS, _ALONG = 0.012**-2, 0.1**-2  # metres across and along the ray
_PLANTED = 0.015**-2  # m/s, of a planted foot
_FLOOR = 0.008**-2  # metres, of a planted foot's height
_COAST = 0.45**-2  # m/s^2
_DRIFT = 0.15**-2  # m/s, of a camera that moves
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
    roving: np.ndarray  # [M] whether the camera is moving


def firmness(contacts: np.ndarray) -> np.ndarray:
    """How far to rely on a foot staying put, from the model's probability that it does."""
    return np.clip((contacts - 0.4) / 0.4, 0, 1) ** 2


def root_path(gait: Gait, floor: np.ndarray | None = None) -> np.ndarray:
    """The root [M, 3] that fits both the picture and the planted feet.

    `floor` [M] is its height, to which the lowest planted foot is drawn; NaN leaves it free.
    """
    curve = Curve(gait.time, gait.joined)
    ray = unit(gait.seen)
    radial = ray[:, :, None] * ray[:, None]
    # A camera that moves says how the person moves, but not where they have got to.
    trust = np.where(gait.roving, 1e-3, 1)[:, None, None]
    curve.near(gait.seen, trust * (_ACROSS * (np.eye(3) - radial) + _ALONG * radial))
    curve.move(np.diff(gait.seen, axis=0), _DRIFT * gait.roving[1:, None])
    firm = firmness(gait.contacts)
    for foot in range(2):
        weights = _PLANTED * np.sqrt(firm[1:, foot] * firm[:-1, foot])[:, None] * [1, 0.05, 1]
        curve.move(-np.diff(gait.ankles[:, foot], axis=0), weights)
    if floor is not None:
        standing = np.nan_to_num(floor - gait.soles.min(1))[:, None] * [0, 1, 0]
        weights = _FLOOR * firm.max(1) * np.isfinite(floor)
        curve.near(standing, weights[:, None, None] * np.diag([0, 1, 0]))
    curve.coast(_COAST)
    return curve.solve()


def find_floor(gait: Gait, root: np.ndarray) -> tuple[float, np.ndarray]:
    """The floor's height, and that height [M] in the rows where the person stands on it."""
    heights, firm = root[:, 1] + gait.soles.min(1), firmness(gait.contacts).max(1) + 1e-3
    order = np.argsort(heights)
    lowest = heights[order[np.searchsorted(np.cumsum(firm[order]), 0.1 * firm.sum())]]
    on_floor = heights < lowest + _STEP_HEIGHT
    floor = float(np.average(heights[on_floor], weights=firm[on_floor]))
    # Under a moving camera, heights drift too much to tell a step from the floor.
    return floor, np.where(on_floor | gait.roving, floor, np.nan)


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

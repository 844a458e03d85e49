"""Where the camera stands: its focal length and which way is up, from the person's motion."""

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import cross, rotate, unit

_TILT_DOUBT = np.radians(2.5)  # of the vertical that the poses suggest
_STEP_DOUBT = 0.03  # metres, of a footprint's height
_FOCAL_DOUBT = 0.2  # of the log of a guessed focal length


def refocus(states: np.ndarray, factor: float) -> None:
    """Rewrite placed states, in place, for a focal length `factor` times the one assumed."""
    anchor = states[..., state.ANCHOR]
    anchor[..., :2] /= factor
    anchor[..., 2] += np.log(factor)


def level(up: np.ndarray) -> np.ndarray:
    """The rotation from a camera frame, whose vertical is `up`, to the world.

    The camera looks along -Z, so that someone who faces it faces +Z.
    """
    up = unit(up)
    # Looking straight down, the picture's top stands in for the way ahead.
    right = unit(cross(np.array([0, 0.2 * up[2] ** 3, 1.0]), up))
    return np.array([right, up, cross(right, up)])


def estimate_focal(
    states: np.ndarray, feet: np.ndarray, planted: np.ndarray, steps: np.ndarray
) -> float:
    """The factor on the focal length at which the person comes as much nearer as they walk.

    `feet` [N, 2, 3] are the ankles about the anchor in its ray frame, `planted` [N - 1, 2] says
    which stay put in each step, and `steps` [N - 1] how long those take.
    """
    weights = planted**2
    support = weights.max(1)
    moved = np.diff(rotate(state.view(states)[:, None], feet)[..., 2], axis=0)
    walked = -support * (weights * moved).sum(1) / (weights.sum(1) + 1e-9)
    seen = support * np.diff(state.anchor_position(states)[:, 2])
    # Stretches of a second average the noise of both away.
    second = np.cumsum(np.minimum(steps, 1)).astype(int)
    walked, seen = np.bincount(second, walked), np.bincount(second, seen)
    sure = (np.abs(seen) > 0.3) & (walked * seen > 0)
    if not sure.any():
        return 1.0
    doubt = 0.1**2 + 0.2**2 / (seen[sure] ** 2).sum()
    ratio = np.log((walked * seen)[sure].sum() / (seen[sure] ** 2).sum())
    return float(np.exp(np.clip(ratio, -0.7, 1) * _FOCAL_DOUBT**2 / (_FOCAL_DOUBT**2 + doubt)))


def floor_normal(soles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The normal of the floor through points `soles` [P, 3], in a world that is nearly level.

    Each place counts once however long a foot stays there, and places off the plane, such as a
    stair or a box, do not count.
    """
    cell = np.unique(np.round(soles[:, ::2] / 0.25), axis=0, return_inverse=True)[1]
    total = np.bincount(cell, weights) + 1e-9
    places = (
        np.column_stack([np.bincount(cell, weights * axis) for axis in soles.T]) / total[:, None]
    )
    design = np.column_stack([places[:, ::2] - places[:, ::2].mean(0), np.ones(len(places))])
    prior = np.diag([_TILT_DOUBT**-2, _TILT_DOUBT**-2, 1e-6])
    plane = np.array([0, 0, np.median(places[:, 1])])
    for tolerance in (0.15, 0.08, 0.05, 0.05):
        trust = np.minimum(total / 0.2, 1) / (
            1 + ((places[:, 1] - design @ plane) / tolerance) ** 4
        )
        weighted = design.T * trust / _STEP_DOUBT**2
        plane = np.linalg.solve(weighted @ design + prior, weighted @ places[:, 1])
    slope = plane[:2] if np.hypot(*plane[:2]) < 4 * _TILT_DOUBT else np.zeros(2)  # else stairs
    return unit(np.array([-slope[0], 1, -slope[1]]))

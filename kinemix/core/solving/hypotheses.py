"""The five hypotheses that are shown: the selected pose, and the likeliest that differ from it."""

import numpy as np
from numba import njit

from kinemix.core.body import state
from kinemix.core.body.parts import JOINT_OWNERS, PARTS
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import BODY, HIPS, ancestry
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.solving.smoothing import Smoothed
from kinemix.core.solving.weights import learned
from kinemix.models.combinations import group_modes, likeliest
from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import MODES

DISTINCT = 0.2  # metres, about a hand's length, by which a joint moves in another answer
_LEAST = 0.02  # the probability below which a combination is not worth showing
_PARENTS = np.maximum(BODY.parents, 0)
_ANCESTRY = ancestry(tuple(BODY.parents)).astype(np.float32)
_BRIDGED = 4.0  # times the variance of the sighting before it, for a row that has none


def add_hypotheses(
    poses: Poses, sightings: Sightings, take: Smoothed, part: slice, scale: float
) -> None:
    """Fill in `poses`, which have their `joints` and `view`, and are that `part` of the `take`."""
    latest = np.maximum.accumulate(take.rows * sightings.tracked[take.rows])[part]
    bridged = latest != take.rows[part]
    means, variances = sightings.means[latest], sightings.deviations[latest].astype(np.float32) ** 2
    variances[bridged] *= _BRIDGED
    links = take.links[part].astype(np.float32)
    posterior = FactoredMixture(take.weights[part], means, variances, links, PARTS)
    hypotheses, weights, poses.spread[:] = combine(poses.joints, posterior, poses.view, scale)
    # The modes of an earlier sighting are no alternatives for a bridged row.
    hypotheses[bridged], weights[bridged] = hypotheses[bridged, :1], np.eye(MODES)[0]
    poses.hypotheses[:], poses.weights[:] = hypotheses, weights


def combine(
    joints: np.ndarray, posterior: FactoredMixture, view: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`hypotheses`, `weights` and `spread` of `Poses`, for the selected `joints` [N, J, 3].

    A hypothesis keeps the selected pose's hips and bone lengths, and the parts in which it does
    not differ. Where there are fewer than five, the rest repeat the selected one with weight 0.
    """
    arrays = (
        posterior.weights,
        posterior.marginals(),
        posterior.links,
        state.vectors(posterior.means, state.POINTS),
        state.vectors(posterior.variances, state.POINTS),
        state.points(joints @ view / scale),
    )
    inputs = [np.ascontiguousarray(array, np.float32) for array in arrays] + [JOINT_OWNERS]
    points, variances, changed, weights = _combine(*inputs)
    hypotheses = np.repeat(joints[:, None], MODES, 1)
    rows, other = np.nonzero(changed.any(-1))
    if len(rows):
        others = state.JOINT_MAP @ points[rows, other] @ view[rows].swapaxes(1, 2)
        bones = joints[rows] - joints[rows][:, _PARENTS]
        turned = unit(others - others[:, _PARENTS]) * np.linalg.norm(bones, axis=-1, keepdims=True)
        moves = _ANCESTRY @ (changed[rows, other, :, None] * (turned - bones))
        hypotheses[rows, other] += moves - moves[:, HIPS].mean(1, keepdims=True)
    stated = learned()
    spread = np.sqrt(
        state.joint_variances(variances.reshape(*weights.shape, -1)) * stated.spread**2
        + stated.unmodelled**2
    )
    return hypotheses, weights / weights.sum(1, keepdims=True), scale * spread


@njit(cache=True, nogil=True)
def _combine(
    weights: np.ndarray,
    marginals: np.ndarray,
    links: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    selected: np.ndarray,
    owners: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The combinations' points and variances [N, K, J, 3], changed joints, and probabilities."""
    count, modes, size = means.shape[:3]
    points, spreads = np.zeros(means.shape, np.float32), np.zeros(means.shape, np.float32)
    changed, chances = np.zeros((count, modes, size), np.bool_), np.zeros((count, modes))
    groups = np.zeros(marginals.shape[1:], np.int64)
    for n in range(count):
        near = _nearness(means[n], selected[n], owners, len(groups))
        for part in range(len(groups)):
            for k, group in enumerate(group_modes(marginals[n, part], near[part])):
                groups[part, k] = group
        choices, found = likeliest(weights[n], links[n], groups, _LEAST)
        for h in range(modes):
            # However unlikely the model finds the selected pose, it is an answer.
            chances[n, h] = found[h] if h else max(found[h], _LEAST)
            for j in range(size):
                part = owners[j]
                changed[n, h, j] = choices[h, part] > 0
                for a in range(3):
                    total = first = second = 0.0
                    for k in range(modes):
                        if groups[part, k] == choices[h, part]:
                            share, mean = marginals[n, part, k] + 1e-9, float(means[n, k, j, a])
                            total, first = total + share, first + share * mean
                            second += share * (variances[n, k, j, a] + mean**2)
                    points[n, h, j, a] = first / total
                    spreads[n, h, j, a] = second / total - (first / total) ** 2
    return points, spreads, changed, chances


@njit(cache=True, nogil=True)
def _nearness(
    means: np.ndarray, selected: np.ndarray, owners: np.ndarray, parts: int
) -> np.ndarray:
    """[parts, K + 1, K] for `group_modes`. The mode nearest the selected pose always counts."""
    modes = len(means)
    squares, near = (
        np.zeros((parts, modes + 1, modes)),
        np.zeros((parts, modes + 1, modes), np.bool_),
    )
    for a, k, j in np.ndindex((modes + 1, modes, len(owners))):
        square = 0.0
        for axis in range(3):
            square += (
                means[k, j, axis] - (means[a, j, axis] if a < modes else selected[j, axis])
            ) ** 2
        squares[owners[j], a, k] = max(squares[owners[j], a, k], square)
    for part, a in np.ndindex((parts, modes + 1)):
        nearest = np.inf
        for k in range(modes):
            nearest = min(nearest, squares[part, a, k])
        for k in range(modes):
            near[part, a, k] = squares[part, a, k] <= max(DISTINCT**2, nearest)
    return near

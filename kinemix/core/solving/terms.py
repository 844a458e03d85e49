"""The terms of the generative fit.

They act on the 12 limb joints [N, 12, 3], in the anchor's ray frame and about the anchor. Each
residual depends on one weighted sum of joints, which keeps the Jacobians short and alike.
"""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import cross, unit
from kinemix.core.body.skeleton import LIMBS

_ONE = np.eye(len(LIMBS))
_HIP, _KNEE, _ANKLE, _SHOULDER, _ELBOW, _WRIST = _ONE.reshape(6, 2, -1)
_PELVIS, _CHEST = _HIP.mean(0, keepdims=True), _SHOULDER.mean(0, keepdims=True)
PARENT_ENDS = np.concatenate([_HIP, _KNEE, _SHOULDER, _ELBOW])
BONES = np.concatenate([_KNEE, _ANKLE, _ELBOW, _WRIST]) - PARENT_ENDS

# The body as capsules: thighs, shins, upper arms, forearms, each side of the trunk, and the head.
_STARTS = np.concatenate([PARENT_ENDS, 0.6 * _HIP + 0.4 * _PELVIS, _CHEST])
_SPANS = np.concatenate([BONES, 0.45 * _SHOULDER + 0.55 * _CHEST - _STARTS[8:10], _CHEST - _PELVIS])
_RADII = np.array([0.075, 0.075, 0.05, 0.05, 0.045, 0.045, 0.035, 0.035, 0.1, 0.1, 0.085])
_REACH = np.array([1, 1, 1.1, 1.1, 1, 1, 1.5, 1.5, 1, 1, 0.45])  # takes in feet, hands and head
# Pairs that may not pass through each other. Flesh gives, so they count as thinner than they are.
_CLASHES = np.array([(2, 3), (0, 3), (1, 2), (6, 8), (6, 9), (7, 8), (7, 9), (6, 7)]).T
_GIVE = 0.75
_FOLDED = np.radians(155)  # of elbows and knees


@dataclass(frozen=True)
class Term:
    """Residuals [N, R] in deviations; each is a function of `weights` [N, R, 12] @ joints."""

    residuals: np.ndarray
    weights: np.ndarray
    slopes: np.ndarray  # [N, R, 3] of each residual with respect to its weighted sum


def bone_lengths(joints: np.ndarray, lengths: np.ndarray) -> Term:
    """Limbs keep the person's own `lengths` [8]."""
    bones, tolerance = BONES @ joints, 0.012
    misfit = np.linalg.norm(bones, axis=-1) - lengths
    return Term(misfit / tolerance, BONES, unit(bones) / tolerance)


def joint_limits(joints: np.ndarray, hinges: np.ndarray) -> list[Term]:
    """Knees and elbows bend one way about `hinges` [N, 4, 3], and no further than flesh allows."""
    upper, lower, tolerance = BONES[[0, 1, 4, 5]], BONES[[2, 3, 6, 7]], 0.005
    # The hinge and the upper bone are held as they are within one step.
    inwards = unit(cross(hinges, upper @ joints))
    past = np.minimum(((lower @ joints) * inwards).sum(-1) + 0.02, 0)
    span = (upper + lower) @ joints
    least = np.linalg.norm(upper @ joints, axis=-1) * 2 * np.cos(_FOLDED / 2)
    cramped = np.minimum(np.linalg.norm(span, axis=-1) - least, 0)
    return [
        Term(past / tolerance, lower, inwards * (past < 0)[..., None] / tolerance),
        Term(cramped / tolerance, upper + lower, unit(span) * (cramped < 0)[..., None] / tolerance),
    ]


def penetration(joints: np.ndarray) -> Term:
    """Limbs stay out of the trunk and each other."""
    first, second, tolerance = *_CLASHES, 0.01
    starts, spans = _STARTS @ joints, _SPANS @ joints
    a, along_a, b, along_b = starts[:, first], spans[:, first], starts[:, second], spans[:, second]
    # The nearest points of the two lines, then each kept within its segment.
    across = cross(cross(along_a, along_b), along_b)
    s = np.clip(((a - b) * across).sum(-1) / (1e-12 - (along_a * across).sum(-1)), 0, 1)
    t = _along(a + s[..., None] * along_a, b, along_b)
    s = _along(b + t[..., None] * along_b, a, along_a)
    weights = (
        _STARTS[first]
        + s[..., None] * _SPANS[first]
        - _STARTS[second]
        - t[..., None] * _SPANS[second]
    )
    gap = weights @ joints
    depth = np.minimum(np.linalg.norm(gap, axis=-1) - _GIVE * (_RADII[first] + _RADII[second]), 0)
    return Term(depth / tolerance, weights, unit(gap) * (depth < 0)[..., None] / tolerance)


def reprojection(joints: np.ndarray, distance: np.ndarray, marks: np.ndarray) -> list[Term]:
    """Joints project onto their landmarks `marks` [N, 12, 3]: x, y on the anchor's plane, trust."""
    flat, zoom = _flatten(joints, distance)
    miss, trust = flat - marks[..., :2], marks[..., 2:]
    miss -= (miss * trust).sum(1, keepdims=True) / (trust.sum(1, keepdims=True) + 1e-6)
    trust = trust * _robust(np.linalg.norm(miss, axis=-1, keepdims=True), 0.05) / 0.04
    return [
        Term((miss * trust)[..., axis], _ONE, _slope(np.eye(2)[axis], flat, zoom, distance) * trust)
        for axis in range(2)
    ]


def explanation(joints: np.ndarray, distance: np.ndarray, outline: np.ndarray) -> Term:
    """Each point of the `outline` [N, P, 3] that lies outside the body draws the nearest part."""
    flat, zoom = _flatten(joints, distance)
    starts, spans, points = (
        (_STARTS @ flat)[:, None],
        (_SPANS @ flat)[:, None],
        outline[:, :, None, :2],
    )
    share = _along(points, starts, spans * _REACH[:, None]) * _REACH
    beyond = np.linalg.norm(starts + share[..., None] * spans - points, axis=-1) - _RADII
    part = beyond.argmin(-1)
    weights = _STARTS[part] + np.take_along_axis(share, part[..., None], -1) * _SPANS[part]
    gap = np.maximum(beyond.min(-1), 0)
    trust = outline[..., 2] * (gap > 0) * _robust(gap, 0.06) / 0.04
    away = unit(weights @ flat - outline[..., :2])
    return Term(
        gap * trust,
        weights,
        _slope(away, weights @ flat, weights @ zoom, distance) * trust[..., None],
    )


def attraction(joints: np.ndarray, distance: np.ndarray, outline: np.ndarray) -> Term:
    """Joints outside the polygon `outline` [N, P, 3] are drawn to its edge."""
    flat, zoom = _flatten(joints, distance)
    start = outline[:, None, :, :2] - flat[:, :, None]
    end = np.roll(start, -1, 2)
    nearest = start + _along(0 * start, start, end - start)[..., None] * (end - start)
    lengths = np.linalg.norm(nearest, axis=-1)
    gap, edge = lengths.min(-1), lengths.argmin(-1)
    turning = start[..., 0] * end[..., 1] - start[..., 1] * end[..., 0]
    outside = np.abs(np.arctan2(turning, (start * end).sum(-1)).sum(-1)) < np.pi
    trust = outside * outline[:, :1, 2] * _robust(gap, 0.06) / 0.04
    away = -unit(np.take_along_axis(nearest, edge[..., None, None], 2)[:, :, 0])
    return Term(gap * trust, _ONE, _slope(away, flat, zoom, distance) * trust[..., None])


def _flatten(joints: np.ndarray, distance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Joints projected onto the plane through the anchor, `distance` [N] away, and their zoom."""
    zoom = 1 / np.maximum(1 + joints[..., 2:] / distance[:, None, None], 0.2)
    return joints[..., :2] * zoom, zoom


def _slope(way: np.ndarray, flat: np.ndarray, zoom: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """The gradient in 3D of a projected point's position along the unit vector `way`."""
    deeper = -(way * flat).sum(-1, keepdims=True) / distance[:, None, None]
    return np.concatenate([np.broadcast_to(way, flat.shape), deeper], -1) * zoom


def _along(points: np.ndarray, starts: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """How far, from 0 to 1, along each segment its nearest point lies."""
    return np.clip(((points - starts) * spans).sum(-1) / ((spans**2).sum(-1) + 1e-9), 0, 1)


def _robust(miss: np.ndarray, scale: float) -> np.ndarray:
    """The factor that turns squares into a Cauchy loss, by reweighting."""
    return (1 + (miss / scale) ** 2) ** -0.5

"""The terms of a silhouette's outline: the body explains all of it, and stays inside it."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import LIMBS
from kinemix.core.camera import Camera
from kinemix.core.solving.anatomy import RADII, SPANS, STARTS
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.placing import Placed
from kinemix.core.solving.points import CHEST, POINTS
from kinemix.core.solving.term import ONE, Term
from kinemix.models.rows import Rows

_REACH = np.array([1, 1, 1.1, 1.1, 1, 1, 1.5, 1.5, 1, 1, 0.45])  # takes in feet, hands and head
_DEVIATION, _OUTLIER = 0.08, 0.06  # metres


@dataclass(frozen=True)
class Outline(Rows):
    """On the plane through the anchor that faces the camera, in metres at a stature of 1.70 m."""

    points: np.ndarray  # [K, P, 2] a polygon about the anchor
    view: np.ndarray  # [K, 3, 3] the plane's axes in the world, over the person's scale
    distance: np.ndarray  # [K] to the eye
    shares: np.ndarray  # [K, 1]
    order = 0

    @classmethod
    def of(
        cls, frames: Frames, placed: Placed, camera: Camera, scale: float, shares: np.ndarray
    ) -> "Outline":
        rays = placed.rays(frames.points[..., :2], camera) @ placed.view
        distance = np.linalg.norm(POINTS[0] @ placed.joints, axis=1) / scale
        points = rays[..., :2] / np.maximum(rays[..., 2:], 0.1) * distance[:, None, None]
        trust = frames.points[:, :1, 2] * frames.tracked[:, None]
        return cls(points, placed.view / scale, distance, shares * trust)

    def at(self, joints: np.ndarray) -> Term:
        local = (joints - (CHEST @ joints)[:, None]) @ self.view
        distance = self.distance[:, None, None]
        zoom = 1 / np.maximum(1 + local[..., 2:] / distance, 0.2)
        flat = local[..., :2] * zoom
        parts = zip(_explanation(flat, self.points), _attraction(flat, self.points), strict=True)
        weights, gaps, away = (np.concatenate(pair, 1) for pair in parts)
        deeper = -(away * (weights @ flat)).sum(-1, keepdims=True) / distance
        slopes = np.dstack([away, deeper]) * (weights @ zoom) @ self.view.swapaxes(1, 2)
        residuals, slopes, shares = gaps / _DEVIATION, slopes / _DEVIATION, self.shares * (gaps > 0)
        robust = _OUTLIER / _DEVIATION
        return Term.tangent(weights - CHEST, joints, residuals, slopes, shares, robust=robust)


def _explanation(flat: np.ndarray, outline: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each point of the outline that lies outside the body draws the nearest part.

    Returns that part's weights [K, P, J + 1], the gap [K, P], and the way [K, P, 2] that widens it.
    """
    starts, spans, points = (STARTS @ flat)[:, None], (SPANS @ flat)[:, None], outline[:, :, None]
    share = _along(points - starts, spans * _REACH[:, None]) * _REACH
    beyond = _length(starts + share[..., None] * spans - points) - RADII
    part = beyond.argmin(-1)
    weights = STARTS[part] + np.take_along_axis(share, part[..., None], -1) * SPANS[part]
    return weights, np.maximum(beyond.min(-1), 0), unit(weights @ flat - outline)


def _attraction(flat: np.ndarray, outline: np.ndarray) -> tuple[np.ndarray, ...]:
    """The same for limb joints outside the outline, which are drawn to its edge."""
    start = outline[:, None] - flat[:, LIMBS, None]
    end = np.roll(start, -1, 2)
    nearest = start + _along(-start, end - start)[..., None] * (end - start)
    lengths = _length(nearest)
    turning = start[..., 0] * end[..., 1] - start[..., 1] * end[..., 0]
    outside = np.abs(np.arctan2(turning, _dot(start, end)).sum(-1)) < np.pi
    away = -unit(np.take_along_axis(nearest, lengths.argmin(-1)[..., None, None], 2)[:, :, 0])
    return np.tile(ONE[LIMBS], (len(flat), 1, 1)), lengths.min(-1) * outside, away


def _along(offsets: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """How far, from 0 to 1, along each segment the point nearest to an offset from its start is."""
    return np.clip(_dot(offsets, spans) / (_dot(spans, spans) + 1e-9), 0, 1)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(_dot(vectors, vectors))

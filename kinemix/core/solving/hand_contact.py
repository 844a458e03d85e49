"""Bringing hands into contact along the line of sight, where one picture says least.

A hand that overlaps the face or the other hand in the picture, and is near it in depth, is taken
to touch it. A hand that is seen is never behind or inside the head or the trunk.
"""

import numpy as np

from kinemix.core.body.rotations import rotate
from kinemix.core.body.skeleton import BODY
from kinemix.core.scene.poses import Poses
from kinemix.core.solving.series import ramp

# The head, chest and belly as ellipsoids about their joints, a finger's radius outside the skin.
_PARTS = [BODY.index[name] for name in ("Head", "Spine2", "Spine")]
_CENTRES = np.array([(0, 0.04, 0.015), (0, 0.02, 0.012), (0, 0, 0)])
_RADII = np.array([(0.083, 0.125, 0.102), (0.17, 0.19, 0.122), (0.15, 0.2, 0.11)])
_BESIDE = 1.0, 1.4  # radii from a part's centre, between which a point ceases to overlap it
_APART = 0.025, 0.06  # metres across the line of sight, between which hands cease to overlap
_CLOSE = 0.17, 0.27  # metres of depth, between which things that overlap cease to touch
_FINGER = 0.02  # metres between the middles of two fingers that touch


def touching_depths(
    points: np.ndarray, rays: np.ndarray, seen: np.ndarray, poses: Poses, scale: float
) -> np.ndarray:
    """Metres [N, 2] to move hands with `points` [N, 2, 21, 3] along their `rays` [N, 2, 3].

    Only hands that are `seen` [N, 2] touch each other.
    """
    gaps, overlaps = _gaps(points, rays, poses, scale)
    gap, room = gaps[..., 0].min(-1), gaps.min((-1, -2))
    closing, together = _closing(points, rays)
    together = together * seen.all(1)
    # Hands that clap or sign together pass before the face far more often than they touch it.
    at_face = overlaps[..., 0].max(-1) * (1 - ramp(gap, *_CLOSE)) * (1 - together[:, None])
    shifts = at_face * gap + (closing * together)[:, None] * [0.5, -0.5]
    sunk = np.maximum(shifts - room, 0)
    return shifts - np.maximum(sunk, together[:, None] * sunk[:, ::-1])


def _gaps(
    points: np.ndarray, rays: np.ndarray, poses: Poses, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """Metres [N, 2, 21, 3] from each point on to each part's front, and how far it overlaps it.

    Beside a part, the gap grows quickly, so that a hand slides round it.
    """
    frames = poses.rotations[:, _PARTS]
    centres = poses.joints[:, _PARTS] + rotate(frames, _CENTRES * scale)
    shrink = frames / (_RADII[:, None] * scale)  # to where each part is a unit sphere
    offsets = np.einsum("nspka,nkab->nspkb", centres[:, None, None] - points[..., None, :], shrink)
    directions = np.einsum("nsa,nkab->nskb", rays, shrink)[:, :, None]
    speeds = (directions**2).sum(-1)
    nearest = (offsets * directions).sum(-1) / speeds
    misses = np.maximum((offsets**2).sum(-1) - nearest**2 * speeds, 0)
    overlaps = 1 - ramp(np.sqrt(misses), *_BESIDE)
    gaps = nearest - np.sqrt(np.maximum(1 - misses, 0) / speeds)
    return gaps + (1 - overlaps) * _CLOSE[1], overlaps


def _closing(points: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Metres [N] that the left hand must recede to touch the right, and how surely it does."""
    between = points[:, 1, None] - points[:, 0, :, None]
    along = rotate(between.reshape(len(points), -1, 3), rays.mean(1))
    across = np.sqrt(np.maximum((between**2).sum(-1).reshape(along.shape) - along**2, 0))
    nearest = across.min(1, keepdims=True)
    facing = across < nearest + _FINGER
    # The pairs that overlap leave a range of depths in which the hands would be in each other.
    first = np.where(facing, along, np.inf).min(1) - _FINGER
    last = np.where(facing, along, -np.inf).max(1) + _FINGER
    closing = np.maximum(first, 0) + np.minimum(last, 0)
    return closing, (1 - ramp(nearest[:, 0], *_APART)) * (1 - ramp(np.abs(closing), *_CLOSE))

"""The terms that one camera's picture gives: its mixture and its landmarks."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import HIPS, LIMBS, SHOULDERS
from kinemix.core.camera import Camera
from kinemix.core.solving.knots import MARKS, Frames
from kinemix.core.solving.nearby import spans, sum_nearby
from kinemix.core.solving.placing import Placed
from kinemix.core.solving.points import POINTS, SLOTS, USUAL
from kinemix.core.solving.problem import derivative
from kinemix.core.solving.term import EYE, ONE, Term, along
from kinemix.core.solving.weights import Weights
from kinemix.models.mixture import MEMORY
from kinemix.models.rows import Rows

_BRIDGED = 0.1  # the share that a frame without a sighting counts for
_LASTING = 1.0  # seconds each way over which a landmark's miss is averaged for its bias
_STRAY = 0.15  # metres; a landmark this far from the mixture's joint says little of its bias
_FAINT = 0.01  # the trust below which a landmark is left out, which saves its work
_OUTLIER = 2.0  # deviations
_TRUNK = np.isin(LIMBS, [HIPS, SHOULDERS])


@dataclass(frozen=True)
class Marks(Rows):
    """Where the landmarks put the limb joints, each at the distance that the mixture gives it."""

    joints: np.ndarray  # [K, 12, 3] in the order of LIMBS
    trust: np.ndarray  # [K, 12] from 0 to 1

    @classmethod
    def of(cls, frames: Frames, placed: Placed, camera: Camera, weights: Weights) -> "Marks":
        """Of a miss that lasts, only a part is believed.

        The network's points lie on clothes, a little off the joints, and the model has learned by
        how much.
        """
        points, joints = frames.points[:, MARKS], placed.joints[:, LIMBS]
        sight = joints - placed.joints[:, EYE:]
        rays = placed.rays(points[..., :2], camera)
        miss = rays * np.sqrt((sight**2).sum(-1, keepdims=True)) - sight
        trust = points[..., 2] ** 2 * frames.tracked[:, None]
        near = trust / (1 + ((miss**2).sum(-1) / _STRAY**2) ** 2)
        counts = (near * spans(frames.time)[:, None])[..., None]
        sums = sum_nearby(frames.time, np.dstack([counts * miss, counts]), _LASTING)
        bias = sums[..., :3] / (sums[..., 3:] + 1e-3)
        miss -= bias * np.where(_TRUNK, 1, min(weights.limb_bias, 1))[:, None]
        return cls(joints + miss, trust * (trust > _FAINT))

    @classmethod
    def none(cls, placed: Placed) -> "Marks":
        return cls(placed.joints[:, LIMBS], np.zeros((len(placed.joints), len(LIMBS))))

    def blended(self, placed: Placed) -> np.ndarray:
        """The joints [K, J + 1, 3] of `placed`, drawn to the landmarks that are trusted."""
        joints = placed.joints.copy()
        miss = self.joints - joints[:, LIMBS]
        share = self.trust / (1 + ((miss**2).sum(-1) / _STRAY**2) ** 2)
        joints[:, LIMBS] += miss * share[..., None]
        return joints


def mixture(
    frames: Frames, placed: Placed, scale: float, weights: Weights, count: int = USUAL
) -> tuple[Term, Term]:
    """The first `count` points stay near the smoothed mixture, and move as it does.

    Together the two terms say that its errors last a while: they are an Ornstein-Uhlenbeck process.
    """
    targets = POINTS[:count] @ placed.joints
    distance = np.sqrt((targets[:, 0] ** 2).sum(-1))
    deviations = point_deviations(frames.states, frames.deviations, distance, scale, weights)
    axes = along(placed.view[:, None], deviations[:, :count])
    shares = (spans(frames.time) / MEMORY * np.where(frames.tracked, 1, _BRIDGED))[:, None]
    speeds = derivative(frames.time, targets, 1)
    return (
        Term.of(POINTS[:count], targets, axes, shares),
        Term.of(POINTS[:count], speeds, axes, shares * memories(weights)[:count] ** 2, order=1),
    )


def point_deviations(
    states: np.ndarray, stated: np.ndarray, distance: np.ndarray, scale: float, weights: Weights
) -> np.ndarray:
    """Metres [K, 15, 3] in the ray frame, from the deviations that the model `stated`."""
    stated, deviations = stated.astype(float) + 1e-4, np.empty((len(states), len(POINTS), 3))
    pose = scale * np.array([weights.pose_across, weights.pose_across, weights.pose_along])
    deviations[:, 1:] = state.vectors(stated, state.POINTS)[:, SLOTS] * pose
    # Across the ray the error is a length at the body, which no focal length changes.
    anchor = stated[:, state.ANCHOR]
    deviations[:, 0, :2] = scale * weights.anchor_across * anchor[:, :2] * np.exp(states[:, -1:])
    deviations[:, 0, 2] = weights.anchor_along * anchor[:, 2] * distance
    return deviations


def memories(weights: Weights) -> np.ndarray:
    """The seconds [15] for which the mixture's error in each point lasts."""
    return np.array([weights.anchor_memory] + [weights.pose_memory] * len(SLOTS))


def reprojection(
    time: np.ndarray, marks: Marks, eye: np.ndarray, scale: float, weights: Weights
) -> Term:
    """Each limb joint lies on the ray from the `eye` [K, 3] through its landmark."""
    sight = marks.joints - eye[:, None]
    deviations = scale * np.where(_TRUNK, weights.trunk_mark, weights.limb_mark)[:, None, None]
    shares = marks.trust * spans(time)[:, None] / MEMORY
    return Term.of(
        ONE[LIMBS] - ONE[EYE], sight, across(sight) / deviations, shares, robust=_OUTLIER
    )


def across(rays: np.ndarray) -> np.ndarray:
    """Projections [..., 3, 3] that drop the component along `rays` [..., 3]."""
    return np.eye(3) - rays[..., :, None] * (rays / (rays**2).sum(-1, keepdims=True))[..., None, :]

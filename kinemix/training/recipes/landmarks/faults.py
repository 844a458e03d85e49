"""The real network's errors on renders, lent to other bodies in a like pose.

Errors go with their visibility and confidence, and with the pose: a hand behind the back is lost
in another way than one held out. So each part of a body borrows from readings in which that part
looked alike. Errors are measured in the network's crop, in which the trunk is upright.
"""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import unit
from kinemix.core.camera import ray_frame
from kinemix.core.descriptors.landmarks import CONFIDENCE, USED, VISIBILITY
from kinemix.training.recipes.landmarks.readings import Readings
from kinemix.training.recipes.landmarks.sites import (
    ARM,
    HIPS,
    JOINT,
    LEG,
    LIMB,
    OFFSET,
    OTHER_SIDE,
    SHOULDERS,
    place_sites,
)

_RIGHT = np.arange(len(USED)) % 2 == 0
_PART = LIMB * (1 + _RIGHT + 2 * LEG)  # [USED] the trunk with the head, the two arms, the two legs
# For each part, the pairs of sites whose directions say how it looks.
_BONES = np.array(
    [
        [SHOULDERS, HIPS, (1, 7), (15, 16)],
        [SHOULDERS, (1, 3), (3, 5), (1, 5)],
        [SHOULDERS, (2, 4), (4, 6), (2, 6)],
        [HIPS, (7, 9), (9, 11), (9, 10)],
        [HIPS, (8, 10), (10, 12), (9, 10)],
    ]
)
_PER_CLUSTER = 100  # readings
_SWAP_GAIN = 0.6  # sides were swapped if swapping them back leaves less than this of the error
_LASTING_SWAPS = 0.4  # the share of swaps that tracking does not undo
_TYPICAL_ERROR = 0.03  # metres; larger ones count less when the sites are fitted
# Renders are harder for the network than most footage. So each example has a share of the errors,
# and half of the examples borrow mostly from the more confident readings.
_SEVERITY, _CLEAR_SHARE, _CLEAR_POWER = (0.3, 1.0), 0.5, 2.0
_CONFIDENCE_NOISE = 0.04  # so that a reading cannot be recognised by its confidences


@dataclass(frozen=True)
class Faults:
    """N readings, in C clusters for each of the 5 parts."""

    errors: np.ndarray  # [N, USED, 4] float16 metres across and down, visibility and confidence
    swaps: np.ndarray  # [N, 2] whether the legs were swapped, and whether all sides were
    centres: np.ndarray  # [5, C, 12]
    members: np.ndarray  # [5, N] readings by cluster, the most confident first
    starts: np.ndarray  # [5, C + 1] where each cluster begins among `members`

    @classmethod
    def measure(cls, readings: Readings, seed: int = 0) -> "Faults":
        from sklearn.cluster import KMeans

        joints, rotations = readings.joints[:, None], readings.rotations[:, None]
        body = place_sites(joints, rotations, OFFSET[None])[:, 0]
        distance, (upright, keys) = body[:, SHOULDERS, 2:].mean(1, keepdims=True), _appearance(body)
        true, points = body[..., :2] / body[..., 2:], readings.points.copy()
        sides = _swap_back(points, true, np.ones(len(USED), bool))
        _swap_back(points, true, ARM)
        legs = _swap_back(points, true, LEG)
        errors = (points[..., :2] - true) * distance
        errors = _without_site_bias(errors, readings.rotations[:, JOINT, :2]) @ upright.mT
        count = max(len(body) // _PER_CLUSTER, 1)
        centres, members, starts = [], [], []
        for part, own in enumerate(keys):
            clusters = KMeans(count, n_init=1, random_state=seed).fit(own)
            confidence = points[:, part == _PART, CONFIDENCE].mean(1)
            centres.append(clusters.cluster_centers_)
            members.append(np.lexsort([-confidence, clusters.labels_]))
            starts.append(np.searchsorted(clusters.labels_[members[-1]], np.arange(count + 1)))
        table = np.concatenate([errors, points[..., [VISIBILITY, CONFIDENCE]]], -1)
        return cls(
            table.astype(np.float16),
            np.column_stack([legs, sides]),
            np.array(centres, np.float32),
            np.array(members, np.int32),
            np.array(starts, np.int32),
        )

    def draw(
        self, body: np.ndarray, phase: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, ...]:
        """Errors [N, T, USED, 2], visibility, confidence, and swaps [N, T] of legs and of sides.

        `body` [N, USED, 3] holds the sites at the first moment. As `phase` [N, T] goes from 0 to
        a right angle either way, one reading gives way to another.
        """
        count, (upright, keys) = len(body), _appearance(body)
        nearness = keys @ self.centres.mT - (self.centres**2).sum(-1)[:, None] / 2
        parts, cluster = np.arange(len(keys))[:, None], nearness.argmax(-1)
        first, size = self.starts[parts, cluster], np.diff(self.starts)[parts, cluster]
        power = np.where(rng.random(count) < _CLEAR_SHARE, _CLEAR_POWER, 1)
        ranks = (rng.random((3, *cluster.shape)) ** power * size).astype(int)
        donors = self.members[parts, first + ranks].transpose(2, 0, 1)  # [N, 3, 5]
        lent = self.errors[donors[..., _PART], np.arange(len(USED))].astype(np.float32)
        lent[..., :2] = lent[..., :2] @ upright[:, None]
        lent[..., :2] *= rng.uniform(*_SEVERITY, (count, 1, 1, 1))
        lent[..., 3] += _CONFIDENCE_NOISE * rng.standard_normal(lent.shape[:-1], np.float32)
        phase = np.clip(phase, -np.pi / 2, np.pi / 2)
        mix = np.stack([np.cos(phase), np.sin(phase).clip(0), np.sin(-phase).clip(0)], -1)
        errors = (mix @ lent[..., :2].reshape(count, 3, -1)).reshape(*phase.shape, -1, 2)
        visibility, confidence = mix**2 @ lent[..., 2], (mix**2 @ lent[..., 3]).clip(0.01, 1)
        leading = np.take_along_axis(donors, mix.argmax(-1)[..., None], 1)
        lasting = rng.random((count, 1)) < _LASTING_SWAPS
        legs, sides = self.swaps[leading[..., -1], 0], self.swaps[leading[..., 0], 1]
        return errors, visibility, confidence, legs & lasting, sides & lasting


def _appearance(body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turns [N, 2, 2] from the picture into the crop, and the parts' bones [5, N, 12] there."""
    hips = body[:, HIPS].mean(1)
    body = body @ ray_frame(hips[:, :2] / np.maximum(hips[:, 2:], 0.2))
    x, y = unit((body[:, HIPS] - body[:, SHOULDERS]).sum(1)[:, :2]).T
    upright = np.array([[y, -x], [x, y]]).transpose(2, 0, 1)
    body[..., :2] = body[..., :2] @ upright.mT
    bones = unit(body[:, _BONES[..., 1]] - body[:, _BONES[..., 0]])
    return upright, bones.reshape(len(body), len(_BONES), -1).swapaxes(0, 1)


def _swap_back(points: np.ndarray, true: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where [N] the landmarks `among` have their sides swapped, put them right in place."""
    swapped = points[:, np.where(among, OTHER_SIDE, np.arange(len(USED)))]
    kept, changed = (
        np.linalg.norm(these[..., :2] - true, axis=-1) @ among for these in (points, swapped)
    )
    rows = changed < _SWAP_GAIN * kept
    points[rows] = swapped[rows]
    return rows


def _without_site_bias(errors: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """`errors` [N, USED, 2] less a fixed offset along each joint's `axes` [N, USED, 2, 3].

    That offset comes from the renders' simple shapes, and real people do not share it.
    """
    left = errors
    for _ in range(5):
        weights = 1 / np.maximum(np.linalg.norm(left, axis=-1), _TYPICAL_ERROR)
        gram = np.einsum("nj,njab,njac->jbc", weights, axes, axes)
        pull = np.einsum("nj,njab,nja->jb", weights, axes, errors)
        left = errors - (axes @ np.linalg.solve(gram, pull[..., None]))[..., 0]
    return left

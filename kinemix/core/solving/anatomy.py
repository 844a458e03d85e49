"""The terms that keep a pose possible: bone lengths, joint limits and no self-penetration."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import cross, unit
from kinemix.core.body.skeleton import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS, Skeleton
from kinemix.core.solving.points import CHEST, PELVIS
from kinemix.core.solving.term import ONE, Term
from kinemix.models.rows import Rows

# Left and right thigh, shin, upper arm and forearm.
BONE_ENDS = np.concatenate([KNEES, ANKLES, ELBOWS, WRISTS])
BONES = ONE[BONE_ENDS] - ONE[BONE_ENDS - 1]
# The body as capsules: those bones, each side of the trunk, and the head.
STARTS = np.vstack([ONE[BONE_ENDS - 1], 0.6 * ONE[HIPS] + 0.4 * PELVIS, CHEST])
SPANS = np.vstack([BONES, 0.45 * ONE[SHOULDERS] + 0.55 * CHEST - STARTS[8:10], CHEST - PELVIS])
RADII = np.array([0.075, 0.075, 0.05, 0.05, 0.045, 0.045, 0.035, 0.035, 0.1, 0.1, 0.085])
# Pairs that may not pass through each other. Flesh gives, so they count as thinner than they are.
_CLASHES = np.array([(2, 3), (0, 3), (1, 2), (6, 8), (6, 9), (7, 8), (7, 9), (6, 7)]).T
_GIVE = 0.75
_FOLDED = np.radians(155)  # of elbows and knees
_OVERSTRETCHED = 0.02  # metres by which a wrist or an ankle may pass the straight line
_FIRM = 0.01  # metres by which a limit gives
_MEASURED = np.vstack([BONES, ONE[HIPS[0]] - ONE[HIPS[1]], CHEST - PELVIS])
_SPINE = np.arange(5)  # from the hips to the neck


@dataclass(frozen=True)
class Bones(Rows):
    """The limbs, the pelvis and the trunk keep the person's own lengths."""

    lengths: np.ndarray  # [K, 10] metres
    shares: np.ndarray  # [K, 1] per square metre
    order = 0

    @classmethod
    def of(cls, skeleton: Skeleton, joints: np.ndarray, shares: np.ndarray) -> "Bones":
        """The trunk is as long as the skeleton's spine makes it when bent as in `joints`."""
        sizes = np.linalg.norm(skeleton.offsets, axis=1)
        spine = np.linalg.norm(np.diff(joints[:, _SPINE], axis=1), axis=-1).sum(1)
        lengths = np.empty((len(joints), len(_MEASURED)))
        lengths[:, :-1] = [*sizes[BONE_ENDS], 2 * skeleton.offsets[HIPS[0], 0]]
        lengths[:, -1] = np.linalg.norm((CHEST - PELVIS) @ joints, axis=-1)
        lengths[:, -1] *= sizes[_SPINE].sum() / (spine + 1e-6)
        return cls(lengths, shares)

    def at(self, joints: np.ndarray) -> Term:
        bones = _MEASURED @ joints
        found = np.sqrt((bones**2).sum(-1)) + 1e-9
        way = bones / found[..., None]
        # A stretched bone also resists turning. Without that curvature, steps overshoot in depth.
        tension = np.sqrt(np.maximum(1 - self.lengths / found, 0))[..., None, None]
        axes = tension * np.eye(3) + (1 - tension) * way[..., :, None] * way[..., None, :]
        return Term.of(_MEASURED, way * self.lengths[..., None], axes, self.shares)


@dataclass(frozen=True)
class Limits(Rows):
    """Knees and elbows bend one way, and no further than flesh allows."""

    hinges: np.ndarray  # [K, 4, 3] of knees and elbows; short where they are doubtful
    shares: np.ndarray  # [K, 1]
    order = 0

    @classmethod
    def of(cls, states: np.ndarray, view: np.ndarray, shares: np.ndarray) -> "Limits":
        axes = state.vectors(states, state.AXES)[:, [5, 10, 2, 7]] * [[1], [1], [-1], [1]]
        return cls(axes @ view.swapaxes(1, 2), shares)

    def at(self, joints: np.ndarray) -> Term:
        upper, lower = BONES[[0, 1, 4, 5]], BONES[[2, 3, 6, 7]]
        bones, span = upper @ joints, (upper + lower) @ joints
        # The hinge and the upper bone are held as they are within one step.
        inwards = cross(self.hinges, unit(bones))
        past = ((span - bones) * inwards).sum(-1) + _OVERSTRETCHED
        least = np.linalg.norm(bones, axis=-1) * 2 * np.cos(_FOLDED / 2)
        room = np.hstack([past, np.linalg.norm(span, axis=-1) - least])
        weights, slopes = np.vstack([lower, upper + lower]), np.hstack([inwards, unit(span)])
        shares = self.shares / _FIRM**2
        return Term.tangent(weights, joints, room, slopes, shares, one_sided=True)


@dataclass(frozen=True)
class Penetration(Rows):
    """Limbs stay out of the trunk and each other."""

    radii: np.ndarray  # [K, 11] metres
    shares: np.ndarray  # [K, 1]
    order = 0

    @classmethod
    def of(cls, scale: float, shares: np.ndarray) -> "Penetration":
        return cls(np.tile(_GIVE * scale * RADII, (len(shares), 1)), shares)

    def at(self, joints: np.ndarray) -> Term:
        first, second = _CLASHES
        apart = (STARTS[first] - STARTS[second]) @ joints
        a, b = SPANS[first] @ joints, SPANS[second] @ joints
        # The nearest points of the two lines, then each kept within its segment.
        aa, ab, bb, ac, bc = map(_dot, (a, a, b, a, b), (a, b, b, apart, apart))
        s = np.clip((ab * bc - bb * ac) / (aa * bb - ab**2 + 1e-12), 0, 1)
        t = np.clip((bc + s * ab) / (bb + 1e-9), 0, 1)[..., None]
        s = np.clip((t[..., 0] * ab - ac) / (aa + 1e-9), 0, 1)[..., None]
        gap = apart + s * a - t * b
        weights = STARTS[first] - STARTS[second] + s * SPANS[first] - t * SPANS[second]
        room = np.sqrt(_dot(gap, gap)) - self.radii[:, first] - self.radii[:, second]
        shares = self.shares / _FIRM**2
        return Term.tangent(weights, joints, room, unit(gap), shares, one_sided=True)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("kca,kca->kc", a, b)

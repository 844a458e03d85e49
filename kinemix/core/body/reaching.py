"""Posing one frame by hand: bringing joints to points or onto rays, with the bones kept."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kinemix.core.body.limbs import CHAINS, limb_of, middle_joint
from kinemix.core.body.rotations import swing, unit
from kinemix.core.body.skeleton import BODY, HIPS, ancestry

_FOLDED = 0.22  # the least distance from a limb's base to its end, in lengths of the limb
_STEP = 1.0  # metres, the furthest that the hips are moved
_PARALLEL = np.cos(np.radians(10))  # two rays within this angle do not fix a point
# [J, J] whether the column's joint hangs from the row's, or is it
BEYOND = ancestry(tuple(BODY.parents)).T > 0
BEYOND[0] = True


@dataclass(frozen=True)
class Goal:
    """A point in the world, or with a direction, any point of the line through it."""

    point: np.ndarray  # [3]
    direction: np.ndarray = field(default_factory=lambda: np.zeros(3))  # [3] a unit vector, or 0

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """[..., 3] its points that are nearest to `points`."""
        return self.point + ((points - self.point) @ self.direction)[..., None] * self.direction

    def squares(self, points: np.ndarray) -> np.ndarray:
        """[...] the squared distances of `points` from it."""
        return ((points - self.nearest(points)) ** 2).sum(-1)

    def met_by(self, other: "Goal") -> "Goal":
        """The point nearest to both, or this goal if they run the same way."""
        planes = [np.eye(3) - np.outer(goal.direction, goal.direction) for goal in (self, other)]
        if abs(self.direction @ other.direction) > _PARALLEL:
            return self
        pull = planes[0] @ self.point + planes[1] @ other.point
        return Goal(np.linalg.solve(planes[0] + planes[1], pull))

    def within(self, centre: np.ndarray, low: float, high: float, old: np.ndarray) -> np.ndarray:
        """The point from `low` to `high` metres from `centre` that meets it best, near `old`."""
        foot = self.nearest(centre)
        least, most = np.sqrt(np.maximum(np.square([low, high]) - ((foot - centre) ** 2).sum(), 0))
        along = (old - foot) @ self.direction
        offset = (
            foot + np.copysign(np.clip(abs(along), least, most), along) * self.direction - centre
        )
        length = np.linalg.norm(offset)
        return centre + unit(offset if length > 1e-6 else old - centre) * np.clip(length, low, high)


def reach(joints: np.ndarray, goals: Mapping[int, Goal]) -> np.ndarray:
    """`joints` [J, 3] changed as little as brings each joint of `goals` as near as it can come."""
    joints = joints.astype(float)
    for joint, goal in sorted(goals.items()):
        limb = limb_of(joint)
        if joint in (0, *HIPS, BODY.index["Spine"]):
            ankles = joints[CHAINS[2:, 2]]
            joints += goal.within(joints[joint], 0, _STEP, joints[joint]) - joints[joint]
            for chain, ankle in zip(CHAINS[2:], ankles, strict=True):
                _bend(joints, chain, Goal(ankle))
        elif limb is None:
            _aim(joints, BODY.index["Spine"], joint, goal)
        elif joint == CHAINS[limb, 1]:
            end = Goal(joints[joint + 1].copy())
            _aim(joints, joint - 1, joint, goal)
            _aim(joints, joint, joint + 1, end)
        elif joint == CHAINS[limb, 2] and joint - 1 not in goals:
            _bend(joints, CHAINS[limb], goal)
        else:
            _aim(joints, BODY.parents[joint], joint, goal)
    return joints


def follow(rotations: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """World `rotations` [J, 3, 3] of joints `old` [J, 3], turned to fit the bones of `new`."""
    turns = np.tile(np.eye(3), (len(BODY), 1, 1))
    for joint, parent in enumerate(BODY.parents):
        turns[joint] = turns[max(parent, 0)]
        if joint + 1 < len(BODY) and BODY.parents[joint + 1] == joint:
            bone = turns[joint] @ (old[joint + 1] - old[joint])
            turns[joint] = swing(bone, new[joint + 1] - new[joint]) @ turns[joint]
    return turns @ rotations


def _aim(joints: np.ndarray, pivot: int, joint: int, goal: Goal) -> None:
    """Turn all that hangs from `pivot` so that `joint` comes nearest to the goal."""
    centre, old = joints[pivot].copy(), joints[joint]
    length = float(np.linalg.norm(old - centre))
    turn = swing(old - centre, goal.within(centre, length, length, old) - centre)
    joints[BEYOND[pivot]] = (joints[BEYOND[pivot]] - centre) @ turn.T + centre


def _bend(joints: np.ndarray, chain: np.ndarray, goal: Goal) -> None:
    """Bring a limb's end to the goal, with its middle joint on the side where it was."""
    base, middle, end = joints[chain]
    upper, lower = np.linalg.norm([middle - base, end - middle], axis=1)
    target = goal.within(base, _FOLDED * (upper + lower), upper + lower, end)
    span, way = np.linalg.norm(target - base), unit(target - base)
    carried = swing(end - base, way) @ (middle - base)
    along, aside = middle_joint(upper, lower, span)
    aside = aside * unit(carried - (carried @ way) * way)
    _aim(joints, chain[0], chain[1], Goal(base + along * way + aside))
    _aim(joints, chain[1], chain[2], Goal(target))

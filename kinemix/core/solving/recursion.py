"""The solver's terms, one frame at a time: an information filter over the root and the ankles."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import legs
from kinemix.core.body.skeleton import ANKLES
from kinemix.core.solving import physics, picture, points
from kinemix.core.solving.contacts import FEET, SUPPORTS, Contacts
from kinemix.core.solving.problem import Linearised, Problem
from kinemix.core.solving.term import EYE, Term, along
from kinemix.core.solving.weights import Weights
from kinemix.models.mixture import MEMORY

FREE = [0, 10, 11]  # of `points.POINTS`: the anchor and the ankles
_POINTS, _LINK = points.POINTS[FREE], points.link()[:, FREE]
_SIZE = 3 * len(FREE)
_IDENTITY, (_ROWS, _COLUMNS) = np.eye(3 * _SIZE), np.tril_indices(2 * _SIZE)
_EFFORT = np.full((1, 1), 4.0)  # m/s^2; a recording shows how hard the body is about to push
_WIDTH = 3.0  # of the robust losses, which are weighed once, before the step
# Factors on the deviations, set on renders. The live filter has averaged the anchor's distance and
# delayed its place. Nothing here keeps the legs' lengths, so the ankles may hardly give way.
_LIVE = np.array([[2, 2, 0.4], [0.3, 0.3, 0.3], [0.3, 0.3, 0.3]])
# Metres. Where a cue is vaguer about the ankles, a wrong contact would bend the legs to any shape.
_LOOSEST = np.array([[np.inf], [0.02], [0.02]])
_UNKNOWN = 1.0  # per square metre, of the frames that are made up before the first


@dataclass(frozen=True)
class Support:
    """What bears the body in one frame."""

    feet: np.ndarray  # [2] how firmly each is planted
    level: float  # metres, of what they stand on
    belt: np.ndarray  # [3] its speed, if it is a treadmill
    flight: float  # from 0 to 1


class Recursion:
    """Keeps two frames, and all that earlier ones say of them as one quadratic cost."""

    def __init__(self, time: float, joints: np.ndarray, weights: Weights) -> None:
        self._weights = weights
        self._time = time - 0.03 * np.arange(3, 0, -1)
        self._joints, self._seen = np.tile(joints, (3, 1, 1)), joints
        self._information = _UNKNOWN * np.eye(2 * _SIZE)
        # The terms are those of a recording. Each step rewrites their newest row.
        none, shares = np.zeros((3, len(SUPPORTS))), np.zeros((3, 1))
        floor = physics.resting(self._time, self._joints, none, none, 1.0, weights)[0]
        self._terms = {
            "mixture": Term.of(_POINTS, 0, 0, shares),
            "mixture motion": Term.of(_POINTS, 0, 0, shares, order=1),
            "momentum": Term.of(physics.TRUNK, 0, 0, shares, order=2),
            "planted": physics.planted(self._time, Contacts(none, none, none[:, 0]), weights),
            "floor": floor,
        }
        self._memories = picture.memories(weights)[FREE] ** 2

    def expected(self, seen: np.ndarray) -> np.ndarray:
        """The joints [J + 1, 3] that are `seen` now, if the picture's error is as it was."""
        return seen + self._joints[-1] - self._seen

    def step(
        self,
        time: float,
        seen: np.ndarray,
        view: np.ndarray,
        deviations: np.ndarray,
        support: Support,
        scale: float,
    ) -> np.ndarray:
        """The joints [J + 1, 3], given those `seen`, with `deviations` [15, 3] along `view`."""
        elapsed, start = time - self._time[-1], self.expected(seen)
        self._time = np.append(self._time[1:], time)
        joints = self._joints = np.concatenate([self._joints[1:], start[None]])
        share, terms = min(elapsed / MEMORY, 1), self._terms
        near, moving, momentum = terms["mixture"], terms["mixture motion"], terms["momentum"]
        near.targets[2], near.shares[2] = _POINTS @ seen, share
        moving.targets[2] = _POINTS @ (seen - self._seen) / elapsed
        near.axes[2] = moving.axes[2] = along(view, np.minimum(deviations[FREE], _LOOSEST) * _LIVE)
        moving.shares[2] = share * self._memories
        momentum.targets[1], momentum.axes[1] = physics.inertia(
            _EFFORT, support.flight, self._weights
        )
        momentum.shares[1] = share
        terms["planted"].targets[2] = support.belt
        thickness = seen[ANKLES, 1] - legs.sole_heights(seen[:EYE], scale)
        terms["floor"].targets[2, FEET, 1] = support.level + thickness
        terms["planted"].shares[2, FEET] = terms["floor"].shares[2, FEET] = share * support.feet

        system = Linearised(Problem(self._time, joints, _LINK, dict(terms)), joints, _WIDTH)
        system.band[_COLUMNS, _ROWS - _COLUMNS] += self._information[_ROWS, _COLUMNS]
        covariance = system.solve(_IDENTITY)
        joints -= _LINK @ (covariance @ system.gradient.ravel()).reshape(3, -1, 3)
        self._information, self._seen = np.linalg.inv(covariance[_SIZE:, _SIZE:]), seen
        return joints[-1]

"""The solver's terms for what the user has set outright: joints at a frame, and planted feet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kinemix.core.body.limbs import limb_of
from kinemix.core.body.reaching import Goal
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import ANKLES, BODY
from kinemix.core.scene.edits import FEET, Plant
from kinemix.core.solving.again import Reopened
from kinemix.core.solving.nearby import spans
from kinemix.core.solving.problem import Problem
from kinemix.core.solving.term import ONE, Term
from kinemix.models.mixture import MEMORY

_FIRM, _GUESSED = 0.002, 0.02  # metres by which a joint may miss: as it was set, and in depth
_LEAN = 0.1  # metres by which the body gives way towards a goal that the limb cannot reach
_STILL = 0.002  # m/s, of a foot that the user has planted
_RIGID = 100  # times as firm as usual, or bones would stretch to meet an edit


@dataclass(frozen=True)
class Key:
    """What the user has set at one frame."""

    joints: np.ndarray  # [J, 3] the pose that was found for it
    chosen: np.ndarray  # [J] whether each joint is to be just there
    goals: Mapping[int, Goal]  # of those that were dragged
    reach: range  # the rows that follow it

    @property
    def limb_goals(self) -> dict[int, Goal]:
        """Of the joints that limbs carry, whether dragged or chosen."""
        wanted = {int(joint): Goal(self.joints[joint]) for joint in np.flatnonzero(self.chosen)}
        return {
            j: goal for j, goal in (wanted | dict(self.goals)).items() if limb_of(j) is not None
        }


def set_contacts(piece: Reopened, plants: Sequence[Plant]) -> np.ndarray:
    """Overrule the piece's contacts. Returns [K, 2] where the user has planted each foot."""
    contacts, rows = piece.contacts, piece.stretch.knots.rows
    planted = np.zeros((len(rows), 2), bool)
    for plant in plants:
        at = (plant.start <= rows) & (rows <= plant.end), FEET.index(plant.foot)
        planted[at] = contacts.still[at] = contacts.touching[at] = plant.planted
    contacts.flight[planted.any(1)] = 0
    return planted[piece.stretch.inner]


def add_terms(
    problem: Problem, rows: np.ndarray, keys: Mapping[int, Key], planted: np.ndarray
) -> None:
    """`rows` [K] are those of the problem's knots."""
    held = Term.of(ONE[: len(BODY)], 0, np.eye(3) / _FIRM, np.zeros((len(rows), 1)))
    for knot in np.flatnonzero(np.isin(rows, list(keys))):
        key = keys[rows[knot]]
        held.targets[knot], held.shares[knot] = key.joints, key.chosen
        for joint, goal in key.goals.items():
            miss = goal.nearest(key.joints[joint]) - key.joints[joint]
            held.targets[knot, joint] += unit(miss) * min(np.linalg.norm(miss), _LEAN)
            along = np.outer(goal.direction, goal.direction)
            held.axes[knot, joint] = (np.eye(3) - along) / _FIRM + along / _GUESSED
            held.shares[knot, joint] = 1
    staying = planted & np.roll(planted, 1, 0)
    shares = staying * spans(problem.time)[:, None] / MEMORY
    problem.terms["edited"] = held
    problem.terms["planted by hand"] = Term.of(ONE[ANKLES], 0, np.eye(3) / _STILL, shares, order=1)
    problem.terms["bones"].shares[held.shares.any(1) | planted.any(1)] *= _RIGID  # type: ignore[attr-defined]

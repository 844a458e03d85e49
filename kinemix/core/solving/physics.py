"""The terms of the world: inertia, gravity, supports that hold, and a floor that is solid."""

import numpy as np

from kinemix.core.solving.contacts import (
    FEET,
    GRAVITY,
    MASS,
    SUPPORTS,
    Contacts,
    firmness,
    underside,
)
from kinemix.core.solving.nearby import greatest_nearby, spans
from kinemix.core.solving.points import CHEST, PELVIS, POINTS
from kinemix.core.solving.problem import derivative
from kinemix.core.solving.term import EYE, ONE, Term
from kinemix.core.solving.weights import Weights
from kinemix.models.mixture import MEMORY

_UP = np.outer([1, 0, 0], [0, 1, 0])  # axes that measure height alone
TRUNK = (0.6 * PELVIS + 0.4 * CHEST)[None]
_NEARBY = 0.15  # seconds
_BOUNCE = 4.0  # the ground pushes a body up this many times harder than along
_SLIP = 4.0  # deviations at which a contact begins to give way
_SOLID = 0.004  # metres by which the floor gives
_RAISED = 0.04  # metres, of the height of a box or a step
# A hand-held camera wanders about its path: by these metres, and by these per second.
WANDER, _WANDER_SPEED = np.array([0.15, 0.05, 0.15]), np.array([0.15, 0.1, 0.15])
_STANDING = 1e-3  # of both, for a camera that stands still


def smoothness(time: np.ndarray, joints: np.ndarray, count: int, weights: Weights) -> Term:
    """Limbs accelerate no more sharply than the picture's `joints` do nearby, so peaks survive."""
    points = POINTS[1:count]
    sharpness = np.sqrt((derivative(time, points @ joints, 2) ** 2).mean(-1))
    deviations = weights.calm + weights.agility * greatest_nearby(time, sharpness, _NEARBY)
    return Term.of(points, 0, np.eye(3), _shares(time) / deviations**2, order=2)


def momentum(
    time: np.ndarray, joints: np.ndarray, view: np.ndarray, flight: np.ndarray, weights: Weights
) -> Term:
    """The centre of mass falls freely in `flight` [K], and otherwise changes its speed gently.

    Only the trunk is moved to that end; the limbs' part in it is taken from `joints`.
    """
    limbs = derivative(time, (MASS - TRUNK) @ joints, 2)
    seen = derivative(time, MASS[None] @ joints, 2) @ view[..., :2]
    effort = greatest_nearby(time, np.sqrt((seen**2).mean(-1)), _NEARBY)
    targets, axes = inertia(effort, firmness(flight)[:, None], weights)
    shares = _shares(time)
    return Term.of(TRUNK, targets[:, None] - limbs, axes[:, None], shares, order=2, robust=_SLIP)


def inertia(
    effort: np.ndarray, flight: np.ndarray | float, weights: Weights
) -> tuple[np.ndarray, ...]:
    """The acceleration [K, 3] to expect and its axes [K, 3, 3], given `effort` [K, 1] in m/s^2."""
    flying = flight / weights.flight**2
    precision = ((weights.sway + effort) * [1, _BOUNCE, 1]) ** -2 + flying
    return flying / precision * [0, -GRAVITY, 0], np.sqrt(precision)[..., None] * np.eye(3)


def planted(time: np.ndarray, contacts: Contacts, weights: Weights) -> Term:
    """Supports stay where they are."""
    firm = firmness(contacts.still)
    firm[1:] = np.sqrt(firm[1:] * firm[:-1])
    deviations = np.full(len(SUPPORTS), weights.rolling)
    deviations[FEET] = weights.planted
    axes = np.tile(np.eye(3), (len(SUPPORTS), 1, 1)) / deviations[:, None, None]
    axes[FEET, 1, 1] = 1 / weights.rolling  # the heel may lift
    return Term.of(SUPPORTS, 0, axes, firm * _shares(time), order=1, robust=_SLIP)


def resting(
    time: np.ndarray,
    joints: np.ndarray,
    touching: np.ndarray,
    levels: np.ndarray,
    scale: float,
    weights: Weights,
) -> tuple[Term, Term, Term]:
    """Supports rest on the floor, or on their raised `levels` [K, S]; none sinks into it."""
    thickness = joints[..., 1] @ SUPPORTS.T - underside(joints, scale)
    on_floor, raised = ((thickness + under)[..., None] * [0, 1, 0] for under in (0, levels))
    deviations = np.full((len(SUPPORTS), 1, 1), 3 * weights.level)  # flesh is thicker or thinner
    deviations[FEET] = weights.level
    shares = touching * _shares(time)
    return (
        Term.of(SUPPORTS, on_floor, _UP / deviations, shares * (levels == 0), robust=_SLIP),
        Term.of(SUPPORTS, raised, _UP / _RAISED, shares * (levels > 0), robust=_SLIP),
        Term.of(
            SUPPORTS,
            on_floor,
            _UP / (deviations * _SOLID / weights.level),
            _shares(time),
            one_sided=True,
            robust=4 * _SLIP,
        ),
    )


def camera_path(time: np.ndarray, eye: np.ndarray, roving: np.ndarray) -> tuple[Term, Term]:
    """The camera stays near the path `eye` [K, 3], and moves as that does."""
    shares = _shares(time) / np.where(roving, 1, _STANDING)[:, None] ** 2
    speeds = derivative(time, eye[:, None], 1)
    return (
        Term.of(ONE[EYE:], eye[:, None], np.diag(1 / WANDER), shares / 10),
        Term.of(ONE[EYE:], speeds, np.diag(1 / _WANDER_SPEED), shares, order=1),
    )


def _shares(time: np.ndarray) -> np.ndarray:
    return spans(time)[:, None] / MEMORY

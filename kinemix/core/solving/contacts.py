"""What bears the body's weight, and when nothing does. The model proposes; the picture refutes."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import legs, state
from kinemix.core.body.skeleton import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.nearby import greatest_nearby, sample, speed_nearby, sum_nearby
from kinemix.core.solving.points import CHEST, HEAD, PELVIS
from kinemix.core.solving.term import ONE
from kinemix.core.solving.weights import Weights
from kinemix.models.rows import Rows

GRAVITY = 9.81
# The parts that can bear weight: feet, hands, knees, elbows, seat, back and head.
SUPPORTS = np.vstack([ONE[ANKLES], ONE[WRISTS], ONE[KNEES], ONE[ELBOWS], PELVIS, CHEST, ONE[HEAD]])
FEET, HANDS = slice(0, 2), slice(2, 4)
_FLESH = np.array([0, 0, 0.04, 0.04, 0.055, 0.055, 0.045, 0.045, 0.1, 0.1, 0.09])  # metres
# The centre of mass, by the shares of the segments that meet at each joint.
_MASSES = (0.19, 0.165, 0.07, 0.035, 0.025, 0.015)
MASS = np.repeat(_MASSES, 2) @ ONE[np.r_[HIPS, SHOULDERS, KNEES, ANKLES, ELBOWS, WRISTS]]

_LOOKS = 0.05, 0.12, 0.2, 0.3  # seconds before and after a knot
_NOISE, _DEPTH_NOISE = 0.024, 0.08  # metres by which a still foot wanders across the ray, and along
_FALL = 0.1  # seconds each way over which an acceleration is measured
_BLURRED = 0.045  # metres of deviation in an ankle's height, beyond which it is hardly seen
_SLIP = 0.3  # m/s of a planted foot that errors of stride and distance explain
_SHORT = 0.45  # likewise, of the person's own speed, since strides seen end-on come out short
_SLIP_SPAN = 1.0  # seconds each way over which that is measured
_RESTING, _REST = 0.04, 0.2  # metres in seconds; a hand, knee or seat that moves less is at rest
_LOW = 0.12  # metres above the body's lowest point, within which a part may rest on what that does
_FREE_FALL = 0.375, 0.625  # of gravity, off from it, over which a body ceases to be in flight
_DROPPING = 0.3, 0.8  # of gravity, downwards, over which it comes to speak against a contact
_LIKELY = 0.3, 0.7  # the probabilities over which a contact comes to be relied on
_CERTAIN = 0.98  # the most that the model's word counts for
TOUCH_FEATURES = 8  # the first ones, which leave out motion along the floor: treadmills have that


@dataclass(frozen=True)
class Contacts(Rows):
    """Probabilities at K knots."""

    touching: np.ndarray  # [K, 11] that each of SUPPORTS rests on something
    still: np.ndarray  # [K, 11] that it stays where it is
    flight: np.ndarray  # [K] that the body is in free fall

    @classmethod
    def of(
        cls, frames: Frames, joints: np.ndarray, view: np.ndarray, scale: float, weights: Weights
    ) -> "Contacts":
        """From the `joints` [K, J + 1, 3] that the picture shows through `view` [K, 3, 3]."""
        time, joints = frames.time, joints / scale
        features = foot_features(frames, joints, view)
        places, heights = SUPPORTS @ joints, underside(joints, 1.0)
        moves = [_flat(sample(time, places, time + s) - places, view) for s in (-_REST, _REST)]
        resting = _within(np.minimum(*moves), _RESTING)
        touching = resting * _within(heights - heights.min(1, keepdims=True), _LOW)
        touching[:, FEET] = _logistic(features[..., :TOUCH_FEATURES] @ weights.touching)
        still = touching.copy()
        still[:, FEET] = _logistic(features @ weights.still)
        touching[:, FEET] = np.maximum(touching[:, FEET], still[:, FEET])
        still[:, FEET] *= _unslipping(time, joints[:, ANKLES], firmness(still[:, FEET]))[:, None]
        falling = _falling(time, scale * MASS @ joints, view)
        flight = (1 - firmness(touching).max(1)) * np.interp(
            np.abs(falling - 1), _FREE_FALL, [1, 0]
        )
        # If it neither stands nor falls, the body hangs or leans on hands that are at rest.
        hanging = (1 - firmness(touching).max(1)) * (1 - greatest_nearby(time, flight, _FALL))
        still[:, HANDS] = np.maximum(still[:, HANDS], resting[:, HANDS] * hanging[:, None])
        return cls(touching, still, flight)


def foot_features(frames: Frames, joints: np.ndarray, view: np.ndarray) -> np.ndarray:
    """[K, 2, 11]: 1, the model's log odds of a contact, and nine signs that there is none.

    `joints` are those of a 1.70 m body.
    """
    time, ankles, soles = frames.time, joints[:, ANKLES], legs.sole_heights(joints, 1.0)
    claimed = np.clip(frames.states[:, state.CONTACTS], 1 - _CERTAIN, _CERTAIN)
    before, after = sample(time, ankles, time + np.outer([-1, 1], _LOOKS)[..., None]) - ankles
    passing = after[0] - before[0]
    speed = _sign(_flat(passing, view), _NOISE)
    # At the top of a hop both feet stand still, but higher than they were and than they will be.
    apex = -np.maximum(_upwards(before, view).min(0), _upwards(after, view).min(0))
    signs = np.broadcast_arrays(
        _sign(_upwards(passing, view), _NOISE),
        _sign(np.maximum(apex.min(1) - _NOISE, 0), _NOISE)[:, None],
        np.interp(_falling(time, MASS @ joints, view), _DROPPING, [0, 1])[:, None],
        _sign(soles - soles.min(1, keepdims=True), _LOW / 2),
        _sign(soles.min(1) - underside(joints, 1.0).min(1), _LOW)[:, None],
        speed - speed[:, ::-1],  # one foot bears the body while the other swings
        speed,
        _sign(np.minimum(_flat(before[1], view), _flat(after[1], view)), _NOISE),
        _sign((passing @ view)[..., 2], _DEPTH_NOISE),
    )
    seen = np.stack(signs, -1) * legibility(frames.deviations)[..., None]
    return np.dstack([np.ones_like(claimed), np.log(claimed / (1 - claimed)), seen])


def legibility(deviations: np.ndarray) -> np.ndarray:
    """[K, 2] from 0 to 1: how well each foot is seen, by the state's `deviations`."""
    deviation = state.vectors(deviations, state.POINTS)[:, ANKLES, 1].astype(float)
    return np.interp(deviation, [_BLURRED, 2 * _BLURRED], [1, 0])


def underside(joints: np.ndarray, scale: float) -> np.ndarray:
    """The height [..., 11] of the lowest point of each of SUPPORTS."""
    heights = joints[..., 1] @ SUPPORTS.T - scale * _FLESH
    heights[..., FEET] = legs.sole_heights(joints, scale)
    return heights


def firmness(probability: np.ndarray) -> np.ndarray:
    """How far to rely on a contact: not at all on an unlikely one, since the terms are stiff."""
    return np.interp(probability, _LIKELY, [0, 1]) ** 2


def _unslipping(time: np.ndarray, ankles: np.ndarray, firm: np.ndarray) -> np.ndarray:
    """From 1 to 0 [K], as feet that pass for planted keep moving along the floor.

    They do on a treadmill, and under somebody whose steps the cue does not see.
    """
    firm = np.sqrt(firm * np.roll(firm, 1, 0))
    moves = (firm[..., None] * np.diff(ankles[..., ::2], axis=0, prepend=ankles[:1, :, ::2])).sum(1)
    seconds = firm.sum(1) * np.diff(time, prepend=time[0])
    sums = sum_nearby(time, np.c_[moves, seconds], _SLIP_SPAN)
    slip = np.hypot(sums[:, 0], sums[:, 1]) / np.maximum(sums[:, 2], _SLIP_SPAN)
    pace = speed_nearby(time, ankles[..., ::2].mean(1), _SLIP_SPAN)
    return np.interp(slip / np.maximum(_SLIP, _SHORT * pace), [1, 2], [1, 0])


def _falling(time: np.ndarray, centre: np.ndarray, view: np.ndarray) -> np.ndarray:
    """The downward acceleration [K] of `centre` [K, 3], in units of gravity."""
    middle = np.clip(time, time[0] + _FALL, max(time[-1] - _FALL, time[0] + _FALL))
    before, own, after = sample(time, centre[:, None], middle + np.array([[-_FALL], [0], [_FALL]]))
    return -_upwards(before + after - 2 * own, view)[:, 0] / _FALL**2 / GRAVITY


def _flat(moves: np.ndarray, view: np.ndarray) -> np.ndarray:
    """The lengths [..., K, C] of `moves` [..., K, C, 3] in the picture."""
    return np.sqrt(((moves @ view[..., :2]) ** 2).sum(-1))


def _upwards(moves: np.ndarray, view: np.ndarray) -> np.ndarray:
    """The rise [..., K, C] that `moves` show in the picture."""
    return (moves @ (view[..., :2] @ view[:, 1, :2, None]))[..., 0]


def _sign(lengths: np.ndarray, noise: float) -> np.ndarray:
    """About the log odds that `lengths` are more than `noise`, which has heavy tails."""
    return np.log1p((lengths / noise) ** 2)


def _within(lengths: np.ndarray, limit: float) -> np.ndarray:
    """From 1 at half the `limit` to 0 as far beyond it."""
    return np.clip(1.5 - lengths / limit, 0, 1)


def _logistic(odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(odds / 2)) / 2

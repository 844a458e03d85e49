"""What the camera saw in each frame, and which frames become the solver's knots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import LIMBS
from kinemix.core.descriptors import landmarks
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.status import Status
from kinemix.core.solving.nearby import greatest_nearby, ticks
from kinemix.core.solving.smoothing import Smoothed
from kinemix.models.rows import Rows

# The landmarks of LIMBS, in that order.
MARKS = landmarks.HIPS + landmarks.KNEES + landmarks.ANKLES
MARKS += landmarks.SHOULDERS + landmarks.ELBOWS + landmarks.WRISTS
# Knots per second, and the accelerations in m/s^2 above which each next rate is needed to keep a
# cubic through them within a few millimetres.
_RATES, _ACCELERATIONS = np.array([7.5, 15.0, 30.0]), (5.0, 20.0)
_AROUND = -0.08, 0.05  # seconds to the frames between which an acceleration is measured
_NEARBY = 0.15  # seconds each way for which sharp motion keeps the knots close
_ROVING = np.radians(1)  # in two seconds; a camera that turns less stands on something


@dataclass(frozen=True)
class Frames(Rows):
    """K frames of one unbroken motion, in the camera's own terms."""

    rows: np.ndarray  # [K] in the take
    time: np.ndarray  # [K]
    states: np.ndarray  # [K, SIZE] smoothed, and placed for the camera that the cue assumed
    deviations: np.ndarray  # [K, SIZE]
    tracked: np.ndarray  # [K] False where a gap is bridged
    points: np.ndarray  # [K, 33, 3] as in `Sightings`
    turn: np.ndarray  # [K, 3]
    roving: np.ndarray  # [K] whether the camera is moving

    @classmethod
    def of(cls, sightings: Sightings, take: Smoothed, first: int) -> "Frames":
        """The frames of a `take` that was smoothed from row `first` of the `sightings` on."""
        rows = take.rows + first
        turn = sightings.turn[rows]
        tracked = sightings.status[rows] == Status.TRACKED
        seen = tracked, sightings.points[rows], turn, roving(take.time, turn)
        return cls(rows, take.time, take.states, take.deviations, *seen)


def pick_knots(frames: Frames, rows: Sequence[int] = ()) -> np.ndarray:
    """Indices of frames, closer together where the motion is sharper, and with the given `rows`."""
    time, anchor = frames.time, state.anchor_position(frames.states)
    moving = state.centred_joints(frames.states)[:, LIMBS] - frames.states[:, None, :3]
    moving[..., :2] += anchor[:, None, :2]
    before, after = (np.searchsorted(time, time + s).clip(0, len(time) - 1) for s in _AROUND)
    rises = [
        (moving[end] - moving) / (abs(time[end] - time) + 1e-6)[:, None, None]
        for end in (before, after)
    ]
    sharpness = np.sqrt(((rises[0] + rises[1]) ** 2).sum(-1).max(1))
    sharpness *= (
        2 / (time[after] - time[before] + 1e-6) * (time[before] < time) * (time < time[after])
    )
    rate = _RATES[np.searchsorted(_ACCELERATIONS, greatest_nearby(time, sharpness, _NEARBY))]
    picked = np.isin(frames.rows, rows)
    picked[1:] |= ticks(time[1:], rate[1:]) > ticks(time[:-1], rate[1:])
    picked[[0, -1]] = True
    return np.flatnonzero(picked)


def roving(time: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Whether [K] the camera is moving."""
    turned = np.cumsum(np.linalg.norm(np.diff(turn, axis=0, prepend=turn[:1]), axis=1))
    return np.interp(time + 1, time, turned) - np.interp(time - 1, time, turned) > _ROVING

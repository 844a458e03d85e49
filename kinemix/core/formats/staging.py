"""Preparing a take for an engine: which stretch loops, and which way it faces."""

from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body.cycles import find_cycle
from kinemix.core.body.euler import wrap
from kinemix.core.body.heading import heading, turned
from kinemix.core.body.motion import Motion
from kinemix.core.body.resample import duration, native_rate, neighbours
from kinemix.core.errors import KinemixError
from kinemix.core.scene.track import Track

_SEARCH_RATE = 30.0  # frames a second at most; closing the loop takes up the rest
OPENING = 2.0  # seconds of a take that show where it is going
_FACING = 0.5  # seconds, over which the sway of the hips evens out
_UNDER_WAY = 0.5  # metres of travel that give a direction
_STRAIGHT_ON = np.radians(25)  # between facing and travel; more is a step aside or a turn


class NoCycleError(KinemixError):
    """A loop was asked of a motion in which nothing repeats."""


def cycle_of(track: Track) -> tuple[float, float]:
    """The times of the first and last frame of the best cycle."""
    time, tracked = track.time, track.tracked
    rate = min(native_rate(time), _SEARCH_RATE)
    wanted = time[0] + np.arange(round(duration(time) * rate)) / rate
    before, after, fraction = neighbours(time, wanted)
    rows = np.where(fraction < 0.5, before, after)
    usable = tracked[before] & tracked[after]
    usable[1:] &= np.diff(track.shot[rows]) == 0
    joints = track.joints[rows] / track.skeleton.scale
    cycle = find_cycle(joints, heading(track.poses.rotations[rows, 0]), rate, usable)
    if cycle is None:
        raise NoCycleError(
            f"Nothing repeats between {time[0]:.1f} and {time[-1]:.1f} s, so there is no loop."
        )
    return float(time[rows[cycle.first]]), float(time[rows[cycle.last]])


@dataclass(frozen=True)
class Placement:
    """A move along the floor, and then a turn about the origin."""

    origin: np.ndarray  # [3] the place that goes to the origin
    angle: float

    @classmethod
    def facing_forward(cls, opening: Motion, looped: bool = False) -> "Placement":
        """That which starts the motion at the origin, towards +Z."""
        first = opening.time <= opening.time[0] + (np.inf if looped else _FACING)
        facing = float(heading(opening.rotations[first, 0].mean(0)))
        x, _, z = opening.root[-1] - opening.root[0]
        drift = float(wrap(np.arctan2(x, z) - facing))
        if np.hypot(x, z) > _UNDER_WAY and abs(drift) < _STRAIGHT_ON:
            facing += drift  # so that a walk runs along the axis
        return cls(opening.root[0] * [1, 0, 1], -facing)

    def apply(self, motion: Motion) -> Motion:
        return turned(replace(motion, root=motion.root - self.origin), self.angle)

"""Which stretch of a track to loop."""

import numpy as np

from kinemix.core.body.cycles import find_cycle
from kinemix.core.body.heading import heading
from kinemix.core.body.resample import duration, native_rate, nearest_rows, neighbours
from kinemix.core.errors import KinemixError
from kinemix.core.scene.track import Track

_SEARCH_RATE = 30.0  # frames a second at most; closing the loop takes up the rest


class NoCycleError(KinemixError):
    """A loop was asked of a motion in which nothing repeats."""


def cycle_of(track: Track) -> tuple[float, float]:
    """The times of the first and last frame of the best cycle."""
    time, tracked = track.time, track.tracked
    rate = min(native_rate(time), _SEARCH_RATE)
    wanted = time[0] + np.arange(round(duration(time) * rate)) / rate
    before, after, _ = neighbours(time, wanted)
    rows = nearest_rows(time, wanted)
    usable = tracked[before] & tracked[after]
    usable[1:] &= np.diff(track.shot[rows]) == 0
    joints = track.joints[rows] / track.skeleton.scale
    cycle = find_cycle(joints, heading(track.poses.rotations[rows, 0]), rate, usable)
    if cycle is None:
        raise NoCycleError(
            f"Nothing repeats between {time[0]:.1f} and {time[-1]:.1f} s, so there is no loop."
        )
    return float(time[rows[cycle.first]]), float(time[rows[cycle.last]])

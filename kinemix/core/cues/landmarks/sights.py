"""From a take's keyframes to its unbroken sights of a person."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from kinemix.core.cues.landmarks.findings import Landmarks
from kinemix.core.cues.landmarks.history import interpolate
from kinemix.core.cues.landmarks.person import SURE
from kinemix.core.cues.landmarks.sides import untangle

_SHORTEST = 0.25  # seconds; a shorter sight, in a longer clip, is a false alarm
_OVERHANG = 0.12  # seconds by which a clip may run on after the last frame that was decoded


@dataclass(frozen=True)
class Key:
    time: float
    landmarks: Landmarks | None  # None marks the end of a sight
    newcomer: bool = False  # shows somebody else than the keys before it


def sights(keys: list[Key], end: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The times [K] and landmarks [K, 33, 3] of each credible sight, in a clip to `end`."""
    for _, group in groupby(keys, lambda key: key.landmarks is None):
        run = [(key.time, key.landmarks) for key in group if key.landmarks]
        if not run or not _credible(run, end):
            continue
        times = np.array([time for time, _ in run])
        points = untangle(times, np.array([landmarks.points for _, landmarks in run]))
        if times[-1] == keys[-1].time and 0 < end - times[-1] < _OVERHANG:
            before = interpolate(times, points, np.array([max(2 * times[-1] - end, times[0])]))[0]
            last = points[-1].copy()
            last[:, :2] += (last - before)[:, :2] * (before[:, 2:] > 0)
            times, points = np.append(times, end), np.concatenate([points, last[None]])
        yield times, points


def _credible(run: list[tuple[float, Landmarks]], end: float) -> bool:
    """Furniture that passes for a person scores low and stays where it is."""
    travel = max(landmarks.crop.misfit(run[0][1].crop) for _, landmarks in run)
    sure = np.median([landmarks.score for _, landmarks in run]) > SURE
    return bool(run[-1][0] - run[0][0] >= min(_SHORTEST, end / 3) and (sure or travel > 0.25))

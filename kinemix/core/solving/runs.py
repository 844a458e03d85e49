"""Dividing a take into unbroken motions, and those into parts that are solved at once."""

from itertools import pairwise

import numpy as np

from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.status import Status
from kinemix.models.mixture import LONGEST_GAP

_PART = 20.0  # seconds; bounds the memory


def runs(sightings: Sightings) -> list[range]:
    """The rows of each unbroken motion. Cuts, long gaps and changes of person part them."""
    seen = np.flatnonzero(sightings.tracked)
    part = (np.cumsum(sightings.status == Status.SOMEBODY_ELSE) + sightings.shot)[seen]
    breaks = (np.diff(sightings.time[seen]) > LONGEST_GAP) | (np.diff(part) > 0)
    found = np.split(seen, np.flatnonzero(breaks) + 1)
    return [range(run[0], run[-1] + 1) for run in found if len(run)]


def parts(time: np.ndarray, run: range, seconds: float = _PART) -> list[range]:
    """A run in equal parts of at most about `seconds`."""
    count = int(min((time[run[-1]] - time[run[0]]) / seconds + 1, len(run) / 4 + 1))
    bounds = np.linspace(run.start, run.stop, count + 1).round().astype(int)
    return [range(*pair) for pair in pairwise(bounds)]

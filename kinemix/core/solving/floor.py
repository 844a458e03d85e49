"""A first estimate of the floor: the vertical that poses suggest, and the plane of footprints."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from kinemix.core.body import triples
from kinemix.core.body.rotations import unit

SIZES = 0.55, 1.3  # of 1.70 m; who would be beyond them on the floor stands on something else
FOOTPRINT = (0.02, 0.03)  # metres of error in its height, and per metre that the camera is above
CELL = 0.25  # metres; footprints nearer than this count as one place
_DWELL = 0.2  # seconds of contact that make a place count in full
_OFF = 4.0  # squared tolerances; a place that is off the plane costs no more than this
_DROP = 0.4  # metres; a level so much lower needs a fifth of the contacts, as a landing is brief
_SHARE, _ENOUGH = 0.1, 1.0  # of all contacts, or seconds of them, that make a level the floor


@njit(cache=True)
def level(up: np.ndarray) -> np.ndarray:
    """The rotation from a camera frame, whose vertical is `up`, to the world.

    The camera looks along -Z, so that someone who faces it faces +Z.
    """
    above = triples.unit(triples.of(up))
    # Looking straight down, the picture's top stands in for the way ahead.
    right = triples.unit(triples.cross((0.0, 0.2 * above[2] ** 3, 1.0), above))
    return np.array((right, above, triples.cross(right, above)))


def floor_height(heights: np.ndarray, seconds: np.ndarray) -> float:
    """The lowest level on which a fair share of contacts at `heights` [P] lie."""
    order, enough = np.argsort(heights), min(_SHARE * seconds.sum(), _ENOUGH)
    lowest, height = heights[
        order[np.searchsorted(np.cumsum(seconds[order]), [enough / 5, enough])]
    ]
    if lowest < height - _DROP - 3 * _tolerance(height):  # no error of distance explains that
        height = lowest
    for _ in range(3):
        near = seconds * (np.abs(heights - height) < 2 * _tolerance(height))
        height = np.average(heights, weights=near)
    return float(height)


@dataclass(frozen=True)
class Plane:
    normal: np.ndarray  # [3]
    misfit: float  # from 0, if all the places lie on it, to 1
    places: float  # how many there are
    breadth: float  # metres that they cover, across the camera's view


def floor_plane(soles: np.ndarray, seconds: np.ndarray, people: np.ndarray, tilt: float) -> Plane:
    """The floor through `soles` [P, 3], in a world that is level to about `tilt` radians.

    Each place counts once however long a foot stays there, and places off the plane, such as a
    box, do not count. Heights are not known yet, so each of the `people` [P] has a parallel plane
    of their own. The camera is at the origin.
    """
    keys = np.c_[people, np.round(soles[:, ::2] / CELL)]
    keys, cell = np.unique(keys, axis=0, return_inverse=True)
    total = np.bincount(cell, seconds) + 1e-9
    places = np.column_stack([np.bincount(cell, seconds * x) for x in soles.T]) / total[:, None]
    counts = np.minimum(total / _DWELL, 1)
    own = keys[:, :1] == np.unique(keys[:, 0])
    design, heights = np.c_[places[:, ::2], own], places[:, 1]
    tolerance = _tolerance(np.average(heights, weights=counts))
    prior = np.diag(np.r_[tilt**-2, tilt**-2, np.full(own.shape[1], 1e-6)])

    def fitted(misses: np.ndarray) -> tuple[float, np.ndarray]:
        for width in (3, 2, 1, 1):
            weighted = design.T * counts / (tolerance**2 + (misses / width) ** 4 / tolerance**2)
            plane = np.linalg.solve(weighted @ design + prior, weighted @ heights)
            misses = heights - design @ plane
        return counts @ np.minimum((misses / tolerance) ** 2, _OFF) + plane @ prior @ plane, plane

    # From a level floor, and from one through all the places.
    floors = [floor_height(heights[mine], counts[mine]) for mine in own.T]
    cost, plane = min(fitted(heights - own @ floors), fitted(0 * heights), key=lambda one: one[0])
    breadth = np.sqrt(12 * np.cov(places[:, 0], aweights=counts, ddof=0))
    normal = unit(np.array([-plane[0], 1, -plane[1]]))
    return Plane(normal, cost / _OFF / counts.sum(), counts.sum(), float(breadth))


def _tolerance(height: float) -> float:
    return FOOTPRINT[0] + FOOTPRINT[1] * abs(height)

"""Vectors as tuples of three floats, for compiled loops: they cost no allocation."""

import math

import numpy as np
from numba import njit

Triple = tuple[float, float, float]


@njit(cache=True)
def of(row: np.ndarray) -> Triple:
    return float(row[0]), float(row[1]), float(row[2])


@njit(cache=True)
def plus(a: Triple, share: float, b: Triple) -> Triple:
    """a + share * b"""
    return a[0] + share * b[0], a[1] + share * b[1], a[2] + share * b[2]


@njit(cache=True)
def times(share: float, a: Triple) -> Triple:
    return share * a[0], share * a[1], share * a[2]


@njit(cache=True)
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True)
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True)
def length(a: Triple) -> float:
    return math.sqrt(dot(a, a))


@njit(cache=True)
def unit(a: Triple) -> Triple:
    return times(1 / (length(a) + 1e-12), a)


@njit(cache=True)
def turned(a: Triple, axis: Triple, angle: float) -> Triple:
    """`a` turned about the unit `axis`."""
    across = cross(axis, a)
    return plus(plus(a, math.sin(angle), across), 1 - math.cos(angle), cross(axis, across))

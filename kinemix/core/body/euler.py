"""Euler angles, in radians. The order "YZX" means the product Ry Rz Rx, as in a BVH file."""

import numpy as np


def to_euler(rotations: np.ndarray, order: str) -> np.ndarray:
    """The angles [..., 3] of rotations [..., 3, 3], the middle one within a quarter turn."""
    i, j, k = ("XYZ".index(axis) for axis in order)
    sign = 1 if (j - i) % 3 == 1 else -1
    r = np.moveaxis(rotations, (-2, -1), (0, 1))
    first = np.arctan2(-sign * r[j, k], r[k, k])
    middle = np.arctan2(sign * r[i, k], np.hypot(r[j, k], r[k, k]))
    # Taking the last angle from what the first leaves over stays exact in gimbal lock.
    rest = np.cos(first) * r[j] + sign * np.sin(first) * r[k]
    return np.stack([first, middle, np.arctan2(sign * rest[i], rest[j])], -1)


def wrap(angles: np.ndarray) -> np.ndarray:
    """The equal angles within half a turn of zero."""
    return angles - 2 * np.pi * np.round(angles / (2 * np.pi))


def without_jumps(angles: np.ndarray) -> np.ndarray:
    """The same rotations [N, ..., 3], the first as it is and each later one near its forerunner."""
    twins = np.pi + angles * [1, -1, 1]
    direct, crossed = (np.abs(wrap(a[1:] - angles[:-1])).sum(-1) for a in (angles, twins))
    swapped = np.logical_xor.accumulate(crossed < direct)[..., None]
    chosen = np.concatenate([angles[:1], np.where(swapped, twins[1:], angles[1:])])
    chosen[1:] = angles[0] + wrap(np.diff(chosen, axis=0)).cumsum(0)
    return chosen

"""Unit quaternions [..., 4] in the order x, y, z, w. SciPy has them, but is slow to import."""

import numpy as np

from kinemix.core.body.rotations import cross_matrix, unit


def to_quaternions(rotations: np.ndarray) -> np.ndarray:
    """Rotations [..., 3, 3] as quaternions with w >= 0."""
    trace = np.einsum("...aa", rotations)
    # This matrix is 4qq', so its row with the largest diagonal is the best conditioned.
    outer = np.empty((*trace.shape, 4, 4))
    outer[..., :3, :3] = rotations + rotations.swapaxes(-1, -2)
    outer[..., :3, :3] += (1 - trace)[..., None, None] * np.eye(3)
    skew = rotations[..., [2, 0, 1], [1, 2, 0]] - rotations[..., [1, 2, 0], [2, 0, 1]]
    outer[..., 3, :3] = outer[..., :3, 3] = skew
    outer[..., 3, 3] = 1 + trace
    best = np.einsum("...aa->...a", outer).argmax(-1)
    quaternions = unit(np.take_along_axis(outer, best[..., None, None], -2)[..., 0, :])
    return np.where(quaternions[..., 3:] < 0, -quaternions, quaternions)


def to_matrices(quaternions: np.ndarray) -> np.ndarray:
    """The inverse of `to_quaternions`."""
    axis = cross_matrix(quaternions[..., :3])
    return np.eye(3) + 2 * quaternions[..., 3, None, None] * axis + 2 * axis @ axis


def to_vector(rotations: np.ndarray) -> np.ndarray:
    """The inverse of `rotations.from_vector`, with angles up to half a turn."""
    quaternions = to_quaternions(rotations)
    axes, cosines = quaternions[..., :3], quaternions[..., 3:]
    return unit(axes) * 2 * np.arctan2(np.linalg.norm(axes, axis=-1, keepdims=True), cosines)


def slerp(start: np.ndarray, end: np.ndarray, fraction: np.ndarray | float) -> np.ndarray:
    """Turn `fraction` [...] of the short way from `start` to `end`, at constant speed."""
    cosine = (start * end).sum(-1, keepdims=True)
    angle = np.arccos(np.minimum(np.abs(cosine), 1)) + 1e-6
    part = np.asarray(fraction)[..., None] * angle
    return unit(np.sin(angle - part) * start + np.copysign(np.sin(part), cosine) * end)


def without_flips(quaternions: np.ndarray) -> np.ndarray:
    """A sequence [N, ..., 4] with the first's sign kept, and each later one near its forerunner."""
    flips = (quaternions[1:] * quaternions[:-1]).sum(-1, keepdims=True) < 0
    signs = np.where(np.logical_xor.accumulate(flips), -1, 1)
    return np.concatenate([quaternions[:1], quaternions[1:] * signs])

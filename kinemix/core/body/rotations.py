"""Rotations built from directions, on arrays of any leading shape."""

import numpy as np

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + 1e-12)


def rotate(rotations: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Apply rotations [..., 3, 3] to vectors [..., 3]."""
    return np.einsum("...ab,...b->...a", rotations, vectors)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`numpy.cross`, at a quarter of its cost on a single frame."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def cross_matrix(vectors: np.ndarray) -> np.ndarray:
    """Matrices [..., 3, 3] that take the cross product with `vectors` [..., 3] from the left."""
    matrix = np.zeros((*vectors.shape, 3), vectors.dtype)
    matrix[..., [2, 0, 1], [1, 2, 0]] = vectors
    return matrix - matrix.swapaxes(-1, -2)


def swing(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The shortest rotations [..., 3, 3] that turn directions `source` to `target` [..., 3]."""
    source, target = np.broadcast_arrays(unit(source), unit(target))
    # Two reflections stay orthonormal even for opposite directions, where any axis will do.
    middle = source + target
    opposite = (middle * middle).sum(-1, keepdims=True) < 1e-10
    middle = unit(np.where(opposite, cross(source, np.array([0.36, 0.48, 0.8])), middle))
    return _reflection(middle) @ _reflection(source)


def nearest_rotation(matrices: np.ndarray) -> np.ndarray:
    """The rotations nearest to `matrices` [..., 3, 3].

    For the sum of the outer products of targets and sources, it turns the sources onto the targets.
    """
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right


def _reflection(normal: np.ndarray) -> np.ndarray:
    return np.eye(3) - 2 * normal[..., :, None] * normal[..., None, :]


def from_vector(vectors: np.ndarray) -> np.ndarray:
    """Rotations [..., 3, 3] about `vectors` [..., 3], by their lengths in radians."""
    angle = np.sqrt((vectors * vectors).sum(-1))[..., None, None]
    axis = cross_matrix(unit(vectors))
    identity = np.eye(3, dtype=vectors.dtype)
    return identity + np.sin(angle) * axis + (1 - np.cos(angle)) * (axis @ axis)

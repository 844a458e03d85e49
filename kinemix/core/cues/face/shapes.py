"""The space of face shapes, which holds points that are followed one by one to a face.

A *shape* is a face's landmarks [P, 3] as the camera sees them, less what Procrustes' alignment in
the picture takes away: position, size and roll. Yaw, pitch and expression remain. See sections
6.2.4 and 6.3.4 of Kanaujia's thesis.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kinemix.models.arrays import Arrays, nest, part
from kinemix.models.kernel_map import KernelMap

_STEPS = 3
_OUTLYING = 2.0  # deviations at which a point counts half


@dataclass(frozen=True)
class ShapeSpace:
    reference: np.ndarray  # [P, 2] the centred frontal face that shapes are aligned to
    encoder: KernelMap  # from flattened shapes to latents
    decoder: KernelMap
    precision: np.ndarray  # [L, L] of a change in the latents between keyframes

    def to_arrays(self) -> dict[str, np.ndarray]:
        maps = nest("encoder", self.encoder.to_arrays()) | nest("decoder", self.decoder.to_arrays())
        return maps | {"reference": self.reference, "precision": self.precision}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        maps = (KernelMap.from_arrays(part(name, arrays)) for name in ("encoder", "decoder"))
        return cls(arrays["reference"], next(maps), next(maps), arrays["precision"])


def align(
    landmarks: np.ndarray, reference: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shapes [..., P, 3] of unit size, and the similarities and centres that give `landmarks`.

    That is, `landmarks = shapes @ similarities + centres`, with [..., 3, 3] and [..., 1, 3].
    """
    centres = landmarks.mean(-2, keepdims=True)
    centred = landmarks - centres
    sizes = np.sqrt((centred**2).sum(-1).mean(-1))[..., None, None]
    roll = np.angle(_complex(centred) @ _complex(reference).conj())
    turns = _similarity(np.cos(roll), np.sin(roll))
    return centred @ turns.swapaxes(-1, -2) / sizes, turns * sizes, centres


def procrustes_distances(shapes: np.ndarray) -> np.ndarray:
    """[N, N]: what is left between pictures of shapes [N, P, 2 or 3] after the best similarity.

    The second shape of each pair is fitted to the first, whose sum of squares is 1.
    """
    flat = _complex(shapes - shapes.mean(1, keepdims=True))
    flat /= np.linalg.norm(flat, axis=1, keepdims=True)
    return np.sqrt(np.maximum(1 - np.abs(flat @ flat.conj().T) ** 2, 0))


class ShapeFit:
    """Moves a keyframe's landmarks [P, 3] through the space, after some that are `followed`.

    What the space lacks of the keyframe's shape is the person's own, and is kept.
    """

    def __init__(self, space: ShapeSpace, landmarks: np.ndarray, followed: np.ndarray) -> None:
        shape, self._similarity, self._centre = align(landmarks, space.reference)
        self._decoder, self._followed = space.decoder, followed
        self._size = np.hypot(*self._similarity[0, :2])
        self._start = space.encoder.transform(shape.ravel().astype(np.float32))
        self._own = shape - space.decoder.transform(self._start).reshape(-1, 3)
        size, flat = len(self._start), shape[followed, :2]
        # The unknowns are the change of the latents, of scale and roll, and of position.
        bends = space.decoder.jacobian(self._start[None]).reshape(size, -1, 3)[:, followed, :2]
        rigid = [flat, flat[:, ::-1] * [-1, 1], 0 * flat + [1, 0], 0 * flat + [0, 1]]
        self._slopes = np.concatenate([bends, rigid]).reshape(size + 4, -1)
        self._prior = 1e-6 * np.eye(size + 4)
        self._prior[:size, :size] = space.precision
        self._change, self._shape = np.zeros(size + 4), shape

    def __call__(
        self, pixels: np.ndarray, weights: np.ndarray, deviation: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The landmarks [P, 3] nearest to `pixels` [T, 2], and how far [T] each pixel is trusted.

        `weights` [T] are from 0 to 1, and `deviation` is the usual error in pixels. Gauss-Newton
        starts from the previous fit, and keeps the keyframe's Jacobian.
        """
        wanted = (pixels - self._centre[0, :2]) @ self._similarity[:2, :2].T / self._size**2
        variance, trust = (deviation / self._size) ** 2, weights
        for step in range(_STEPS):
            misses = wanted - self._shape[self._followed, :2]
            # Until the face as a whole has moved, a point is judged against the others' move.
            apart = misses if step else misses - np.median(misses, 0)
            scale = variance * (_OUTLYING * (_STEPS - step)) ** 2
            trust = weights / (1 + ((apart**2).sum(1) / scale) ** 2)
            weighted = self._slopes * trust.repeat(2) / variance
            pull = weighted @ misses.ravel() - self._prior @ self._change
            self._change += np.linalg.solve(weighted @ self._slopes.T + self._prior, pull)
            self._shape = self._decode()
        return self._shape @ self._similarity + self._centre, trust

    def _decode(self) -> np.ndarray:
        latents, (growth, roll, x, y) = self._start + self._change[:-4], self._change[-4:]
        shape = self._decoder.transform(latents.astype(np.float32)).reshape(-1, 3) + self._own
        return shape @ _similarity(1 + growth, roll) + [x, y, 0]


def _complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def _similarity(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Matrices [..., 3, 3] that multiply rows' x + iy by a + ib, and their depth by its size."""
    matrix = np.zeros((*np.shape(a), 3, 3))
    matrix[..., 0, 0] = matrix[..., 1, 1] = a
    matrix[..., 0, 1], matrix[..., 1, 0], matrix[..., 2, 2] = b, -b, np.hypot(a, b)
    return matrix

"""The published silhouette descriptor: shape contexts of the contour and of the internal edges.

Each sampled point gets a log-polar histogram of the others (Belongie, Malik and Puzicha, 2002), and
the histograms vote softly for the words of a codebook (Kanaujia, 2010, section 4.3).
"""

import cv2
import numpy as np
from numba import njit

from kinemix.core.descriptors.gradients import distances, soft_votes

RINGS, SECTORS = 5, 12
WORDS = 60  # for the contour, and as many for the internal edges
_POINTS = 80  # sampled from each
_SOFTNESS = 0.05


def point_contexts(picture: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Square-rooted histograms [n, 60] of points on the contour, and of points on internal edges.

    Contour points see the contour alone, so clothes cannot disturb them. Internal ones see both.
    """
    x, y, width, height = cv2.boundingRect(mask)
    box = np.s_[y : y + height, x : x + width]
    contours = cv2.findContours(mask[box], cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    contour = _sample(np.concatenate(contours)[:, 0])
    interior = cv2.erode(mask[box], np.ones((3, 3), np.uint8), borderValue=0)
    edges = _sample(np.argwhere(cv2.Canny(picture[box], 60, 120) * interior)[:, ::-1])
    # The root-mean-square distance between two contour points.
    scale = np.sqrt(2 * contour.var(0).sum()) + 1e-6
    inner = histograms(edges, np.concatenate([contour, edges]), scale)
    return np.sqrt(histograms(contour, contour, scale)), np.sqrt(inner)


def describe_shape(picture: np.ndarray, mask: np.ndarray, codebooks: np.ndarray) -> np.ndarray:
    """[2 * WORDS]: the root of each word's share of the votes, for `codebooks` [2, WORDS, 60]."""
    votes = [
        soft_votes(distances(contexts, words), _SOFTNESS).mean(0)
        if len(contexts)
        else 0 * words[:, 0]
        for contexts, words in zip(point_contexts(picture, mask), codebooks, strict=True)
    ]
    return np.sqrt(np.concatenate(votes))


def _sample(points: np.ndarray) -> np.ndarray:
    count = min(len(points), _POINTS)
    return np.ascontiguousarray(points[np.arange(count) * len(points) // max(count, 1)], float)


@njit(cache=True, nogil=True)
def histograms(centres: np.ndarray, points: np.ndarray, scale: float) -> np.ndarray:
    """The shares [n, RINGS * SECTORS] of `points` [m, 2] around each of `centres` [n, 2].

    The rings end at 1/8, 1/4, 1/2, 1 and 2 times `scale`. A centre does not count itself.
    """
    shares = np.zeros((len(centres), RINGS * SECTORS), np.float32)
    for i in range(len(centres)):
        for j in range(len(points)):
            x, y = points[j, 0] - centres[i, 0], points[j, 1] - centres[i, 1]
            square, ring, limit = x * x + y * y, 0, (scale / 8) ** 2
            while square >= limit and ring < RINGS:
                ring, limit = ring + 1, 4 * limit
            if square > 0 and ring < RINGS:
                sector = int((np.arctan2(y, x) / (2 * np.pi) + 1) * SECTORS + 0.5) % SECTORS
                shares[i, ring * SECTORS + sector] += 1 / len(points)
    return shares

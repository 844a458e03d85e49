"""The five hierarchical descriptors of a crop (Kanaujia 2010, section 5.2).

Each takes the crop and its codebooks. Pose depends on where things are, so histograms that were
published over the whole picture are kept on a coarse grid.
"""

from collections.abc import Mapping

import numpy as np
from numba import njit

from kinemix.core.descriptors.gradients import (
    distances,
    max_pool,
    normalise,
    orientation_cells,
    patches,
    pool,
    soft_votes,
)

Arrays = Mapping[str, np.ndarray]
BRANCHES, DEPTH = 4, 3  # of the vocabulary tree
LEVELS = 3  # of hyperfeatures
_BINS = 8
_NOISE = 0.15  # grey levels per pixel in each bin; weaker blocks are not scaled up


def spatial_blocks(crop: np.ndarray, arrays: Arrays) -> np.ndarray:
    """SIFT blocks of 2 x 2 cells, with cells of 8, 16 and 24 pixels."""
    cells = orientation_cells(crop, _BINS)
    return _join([normalise(patches(pool(cells, step), 2, 2), _NOISE) for step in (4, 8, 12)])


def spatial_pyramid(crop: np.ndarray, arrays: Arrays) -> np.ndarray:
    """Histograms of visual words on grids of 6 x 6, 3 x 3 and 1."""
    words = votes(dense_sift(crop), arrays["words0"])
    return np.sqrt(_join([pool(words, step) for step in (4, 8, 24)]))


def hmax(crop: np.ndarray, arrays: Arrays) -> np.ndarray:
    """The best match (C2) to each prototype (S2) in a 6 x 6 grid of regions, and in the whole."""
    matches = np.exp(-4 * distances(complex_patches(crop), arrays["words0"]))
    return _join([max_pool(matches, step) for step in (4, 24)])


def hyperfeatures(crop: np.ndarray, arrays: Arrays) -> np.ndarray:
    """Histograms on a 4 x 4 grid of words, of words made of words, and so on."""
    vectors, levels = dense_sift(crop), []
    for level in range(LEVELS):
        words = votes(vectors, arrays[f"words{level}"])
        levels.append(pool(words, len(words) // 4))
        vectors = cooccurrences(words)
    return np.sqrt(_join(levels))


def vocabulary_tree(crop: np.ndarray, arrays: Arrays) -> np.ndarray:
    """Histograms on a 4 x 4 grid of the tree's nodes that patches pass through."""
    return np.sqrt(pool(descend(dense_sift(crop), arrays["tree"]), 6)).ravel()


def dense_sift(crop: np.ndarray) -> np.ndarray:
    """A 24 x 24 map of blocks of 3 x 3 cells of 4 pixels."""
    return normalise(patches(pool(orientation_cells(crop, _BINS), 2), 3, 1, 1), _NOISE)


def complex_patches(crop: np.ndarray) -> np.ndarray:
    """Like `dense_sift`, with the strongest response (C1) of oriented filters (S1) in each cell."""
    return normalise(patches(max_pool(orientation_cells(crop, _BINS), 2), 3, 1, 1), 2 * _NOISE)


def votes(vectors: np.ndarray, codebook: np.ndarray) -> np.ndarray:
    return soft_votes(distances(vectors, codebook), 0.03)


def cooccurrences(words: np.ndarray) -> np.ndarray:
    """The next level of hyperfeatures: a 12 x 12 map of the words in 2 x 2 neighbouring regions."""
    return normalise(patches(pool(words, max(len(words) // 12, 1)), 2, 1, 1)[1:, 1:].copy(), 1e-6)


@njit(cache=True, nogil=True, fastmath=True)
def descend(vectors: np.ndarray, tree: np.ndarray) -> np.ndarray:
    """A map with 1 at each node on a vector's path. `tree` lists the centres level by level."""
    height, width, channels = vectors.shape
    paths = np.zeros((height, width, len(tree)), np.float32)
    for y in range(height):
        for x in range(width):
            vector, node = vectors[y, x], -1
            for _ in range(DEPTH):
                first, least = (node + 1) * BRANCHES, np.float32(1e30)
                for child in range(first, min(first + BRANCHES, len(tree))):
                    square = np.float32(0)
                    for c in range(min(channels, tree.shape[1])):
                        square += (vector[c] - tree[child, c]) * (vector[c] - tree[child, c])
                    if square < least:
                        node, least = child, square
                paths[y, x, node] = 1
    return paths


def _join(levels: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([level.ravel() for level in levels])

"""Learning the codebooks of the hierarchical descriptors by k-means."""

import numpy as np
from sklearn.cluster import KMeans

from kinemix.core.descriptors import hierarchies
from kinemix.core.descriptors.hierarchies import BRANCHES, DEPTH, LEVELS

_WORDS, _SAMPLES = 32, 12_000


def learn_codebooks(
    descriptor: str, crops: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The arrays that a published `descriptor` needs, from crops [N, SIDE, SIDE, 3]."""
    if descriptor == "blocks":
        return {}
    lowest = hierarchies.complex_patches if descriptor == "hmax" else hierarchies.dense_sift
    maps = [lowest(crop) for crop in crops]
    if descriptor == "tree":
        return {"tree": grow_tree(_sample(maps, rng), rng)}
    arrays = {}
    for level in range(LEVELS if descriptor == "hyperfeatures" else 1):
        words = arrays[f"words{level}"] = _cluster(_sample(maps, rng), _WORDS, rng).cluster_centers_
        maps = [hierarchies.cooccurrences(hierarchies.votes(vectors, words)) for vectors in maps]
    return arrays


def grow_tree(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The centres of a hierarchical k-means of `vectors` [N, C], level by level."""
    centres, groups = [], [vectors]
    for _ in range(DEPTH):
        parents, groups = groups, []
        for group in parents:
            members = group if len(np.unique(group, axis=0)) >= BRANCHES else vectors
            means = _cluster(members, BRANCHES, rng)
            centres.append(means.cluster_centers_)
            groups += [members[means.labels_ == child] for child in range(BRANCHES)]
    return np.concatenate(centres)


def _sample(maps: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Vectors from the middle half of each map, where the person is."""
    middles = np.array([m[:, len(m) // 4 : -len(m) // 4] for m in maps])
    vectors = middles.reshape(-1, middles.shape[-1])
    return vectors[rng.permutation(len(vectors))[:_SAMPLES]]


def _cluster(vectors: np.ndarray, count: int, rng: np.random.Generator) -> KMeans:
    return KMeans(count, n_init=1, max_iter=30, random_state=rng.integers(2**31)).fit(vectors)

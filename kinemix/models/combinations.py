"""The likeliest distinct combinations of the modes of a `FactoredMixture`."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def group_modes(weights: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Each mode's group [K], among one part's modes with `weights` [K].

    `near` [K + 1, K] says which modes are one answer with each mode, and last, with the selected
    answer. Those make group 0. The heaviest mode that is left begins each further group.
    """
    count = len(weights)
    groups, seed = np.full(count, -1), count
    for group in range(count + 1):
        for k in range(count):
            if groups[k] < 0 and (near[seed, k] or k == seed):
                groups[k] = group
        seed = -1
        for k in range(count):
            if groups[k] < 0 and (seed < 0 or weights[k] > weights[seed]):
                seed = k
        if seed < 0:
            break
    return groups


@njit(cache=True, nogil=True)
def likeliest(
    weights: np.ndarray, links: np.ndarray, groups: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """K choices [K, L + 1] of a group for each part, and their probabilities [K].

    `weights` [K] and `links` [L, K, K] are a factored mixture's, and `groups` [L + 1, K] numbers
    each part's modes. The first choice is all zeros. The others are the likeliest of the rest,
    down to a probability of `least`; any left over repeat the first, with a probability of 0.
    """
    parts, count = groups.shape
    given, sizes = np.zeros((parts, count, count + 1)), np.ones(parts, np.int64)
    for part in range(parts):
        for j in range(count):
            sizes[part] = max(sizes[part], groups[part, j] + 1)
            for k in range(count):
                chance = links[part - 1, k, j] if part else weights[k] * (j == k)
                given[part, k, groups[part, j]] += chance
    choices, chances = np.zeros((count, parts), np.int64), np.zeros(count)
    choice, total = np.zeros(parts, np.int64), 1
    for part in range(parts):
        total *= sizes[part]
    for number in range(total):
        rest, chance = number, 0.0
        for part in range(parts):
            rest, choice[part] = divmod(rest, sizes[part])
        for k in range(count):
            product = 1.0
            for part in range(parts):
                product *= given[part, k, choice[part]]
            chance += product
        if number == 0:
            chances[0] = chance
        elif chance > max(least, chances[-1]):
            at = count - 1
            while at > 1 and chances[at - 1] < chance:
                at -= 1
                chances[at + 1] = chances[at]
                for part in range(parts):
                    choices[at + 1, part] = choices[at, part]
            chances[at] = chance
            for part in range(parts):
                choices[at, part] = choice[part]
    return choices, chances

"""Part filters: a hierarchy over the gradient cells whose codebooks are learned with supervision.

Like hyperfeatures, each level recodes neighbourhoods of the one below. But the words are fitted by
gradient descent to respond to body parts, and the last level holds a map for each joint.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numba import njit

from kinemix.core.body.skeleton import BODY
from kinemix.core.descriptors.crop import SIDE, window_around
from kinemix.core.descriptors.gradients import CELL, orientation_cells, patches

BINS, CHANNELS = 4, 7  # of a cell: its directions, then its colour
GRID = SIDE // CELL // 4  # places along a joint's map
FINE, COARSE, MERGED = ("fine0", "fine1"), ("coarse0", "coarse1", "coarse2", "coarse3"), ("merged",)
_STEPS = (np.arange(GRID, dtype=np.float32) + 0.5) / GRID - 0.5
PLACES = np.reshape(np.meshgrid(_STEPS, _STEPS), (2, -1))  # x and y, in window sides


def cell_map(crop: np.ndarray) -> np.ndarray:
    """The lowest level [SIDE / CELL, SIDE / CELL, CHANNELS], in about -2 to 4."""
    return _join(orientation_cells(crop, BINS), crop)


@njit(cache=True, nogil=True, fastmath=True)
def _join(votes: np.ndarray, crop: np.ndarray) -> np.ndarray:
    """Compress the votes, and add opponent colours. Exposure cancels, and some of a cast."""
    size, f = len(votes), np.float32
    out = np.zeros((size, size, CHANNELS), np.float32)
    colours = np.zeros((3, size * size), np.float32)
    for y in range(size * CELL):
        for x in range(size * CELL):
            for c in range(3):
                colours[c, y // CELL * size + x // CELL] += crop[y, x, c]
    level = colours.mean()
    gains = [f(1 / (0.3 * plane.mean() + 0.7 * level + 40)) for plane in colours]
    contrast = f(1 / (votes.mean() + 0.3))
    for y in range(size):
        for x in range(size):
            for k in range(BINS):
                out[y, x, k] = np.sqrt(votes[y, x, k] * contrast + f(0.1)) - f(0.9)
            i = y * size + x
            b, g, r = colours[0, i] * gains[0], colours[1, i] * gains[1], colours[2, i] * gains[2]
            total = b + g + r + f(0.6)
            out[y, x, BINS] = f(2) * np.sqrt(total) - f(3.6)
            out[y, x, BINS + 1] = f(8) * (r - g) / total
            out[y, x, BINS + 2] = f(4) * (r + g - b - b) / total
    return out


def respond(
    weights: Mapping[str, Any], cells: Any, convolve: Callable[[Any, Any, int, int], Any]
) -> tuple[Any, Any]:
    """The top level [N, GRID², C] of cell maps [N, H, W, CHANNELS], and a summary [N, C'] of each.

    `convolve(maps, filters, side, stride)` has a margin of 1. With it, this serves JAX arrays too.
    """
    xp, count = cells.__array_namespace__(), len(cells)

    def dense(maps: Any, name: str) -> Any:
        flat = maps.reshape(-1, maps.shape[-1]) @ weights[name] + weights[name + ".bias"]
        return flat.reshape(*maps.shape[:-1], -1)

    def halve(maps: Any) -> Any:
        size = maps.shape[1] // 2
        return maps.reshape(count, size, 2, size, -1).swapaxes(2, 3).reshape(count, size, size, -1)

    def refine(maps: Any, names: tuple[str, ...]) -> Any:
        for name in names:
            inner = xp.maximum(dense(maps, name + ".in"), 0)
            context = convolve(inner, weights[name], 3, 1)
            if names == COARSE:  # every place hears of every other
                far = weights[name + ".far"] @ inner.reshape(count, -1, inner.shape[-1])
                context = context + far.reshape(inner.shape)
            maps = maps + dense(xp.maximum(context, 0), name + ".out")
        return maps

    edges = xp.maximum(convolve(cells, weights["edges"], 4, 2) + weights["edges.bias"], 0)
    fine = refine(dense(halve(edges), "fine"), FINE)
    coarse = refine(
        dense(halve(fine), "coarse") + weights["place"].reshape(GRID // 2, GRID // 2, -1), COARSE
    )
    spread = dense(coarse, "up").reshape(count, GRID // 2, GRID // 2, 2, -1).swapaxes(2, 3)
    top = xp.maximum(refine(fine + spread.reshape(fine.shape), MERGED), 0)
    return top.reshape(count, GRID * GRID, -1), xp.maximum(coarse, 0).mean((1, 2))


def read_maps(weights: Mapping[str, Any], top: Any, summary: Any) -> tuple[Any, Any, Any, Any]:
    """What the top level says.

    That is: the log chance [N, J, GRID²] of each joint lying at each place; where each place puts
    it [N, J, 2, GRID²], in window sides; its depth and direction [N, J, 4]; and the logit [N] of
    there being a person.
    """
    xp = top.__array_namespace__()
    maps = (weights["maps"].T @ top.swapaxes(1, 2)).reshape(len(top), len(BODY.names), 3, -1)
    logits = maps[:, :, 0] - maps[:, :, 0].max(-1, keepdims=True)
    chances = xp.exp(xp.maximum(logits, -20))
    total = chances.sum(-1, keepdims=True)
    seen = chances @ top / total
    shape = (seen[:, :, None] * weights["shape"].reshape(len(BODY.names), 4, -1)).sum(-1)
    whole = summary @ weights["whole"] + weights["whole.bias"]
    shape = shape + whole[:, 1:].reshape(shape.shape)
    return logits - xp.log(total), PLACES + maps[:, :, 1:] / GRID, shape, whole[:, 0]


def describe_parts(crop: np.ndarray, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """The mean, peak and spread of each joint's map, with what the filters saw there."""
    top, summary = respond(weights, cell_map(crop)[None], convolve)
    logs, places, shape, presence = (part[0] for part in read_maps(weights, top, summary))
    chances = np.exp(np.maximum(logs, -20))[:, None]
    sharp = chances * chances * chances
    mean, peak = (chances * places).sum(-1), (sharp * places).sum(-1) / sharp.sum(-1)
    offsets = places - mean[..., None]
    spread = np.sqrt((chances * offsets**2).sum(-1) + 1e-5)
    slant = (chances[:, 0] * offsets.prod(1)).sum(-1) / spread.prod(1)
    window = window_around(peak)
    window[2] = np.log(window[2] + 0.01)
    parts = [4 * mean, 4 * peak, np.log(spread) / 2, slant, shape, summary, window, presence / 8]
    return np.concatenate([part.ravel() for part in parts], dtype=np.float32)


def convolve(maps: np.ndarray, filters: np.ndarray, side: int, stride: int) -> np.ndarray:
    windows = patches(maps[0], side, stride, 1)
    return (windows.reshape(-1, len(filters)) @ filters).reshape(1, *windows.shape[:2], -1)

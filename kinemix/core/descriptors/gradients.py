"""The gradient, pooling and codebook steps that descriptors share.

A *map* is a float32 array [H, W, C]: a vector for each place on a grid.
"""

import numpy as np
from numba import njit

CELL = 2  # pixels along the side of a cell


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def orientation_cells(image: np.ndarray, bins: int) -> np.ndarray:
    """A map [H / CELL, W / CELL, bins] of the gradients in a uint8 `image` [H, W, C].

    Each pixel votes with the gradient of its steepest channel, in grey levels per pixel, for the
    two nearest of `bins` unsigned directions. Bin 0 is a horizontal gradient: a vertical edge.
    """
    height, width, channels = image.shape
    planes = np.empty((channels, height, width + 2), np.float32)
    for c in range(channels):
        for y in range(height):
            for x in range(width):
                planes[c, y, x + 1] = image[y, x, c]
            planes[c, y, 0], planes[c, y, width + 1] = image[y, 0, c], image[y, width - 1, c]
    votes = np.zeros((height // CELL, width // CELL, bins), np.float32)
    gx, gy, power = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, "f4")
    place = np.empty(width, np.float32)
    f = np.float32
    for y in range(height // CELL * CELL):
        power[:] = -1
        for c in range(channels):
            up, row = planes[c, max(y - 1, 0)], planes[c, y]
            down = planes[c, min(y + 1, height - 1)]
            for x in range(width):
                dx, dy = row[x + 2] - row[x], down[x + 1] - up[x + 1]
                square = dx * dx + dy * dy
                steeper = square > power[x]
                gx[x], gy[x] = dx if steeper else gx[x], dy if steeper else gy[x]
                power[x] = max(square, power[x])
        for x in range(width):
            # A cubic for the arctangent, good to 0.3 degrees, lets this loop vectorise.
            r = (abs(gx[x]) - abs(gy[x])) / (abs(gx[x]) + abs(gy[x]) + f(1e-6))
            turn = f(0.25) + r * (f(0.06) * r * r - f(0.31))
            place[x] = max(f(1) - turn if gx[x] * gy[x] < 0 else turn, f(0)) * f(bins)
            power[x] = np.sqrt(power[x]) * f(0.5 / CELL**2)
        cells = votes[y // CELL]
        for x in range(width // CELL * CELL):
            low = min(int(place[x]), bins - 1)
            share = (place[x] - f(low)) * power[x]
            cells[x // CELL, low] += power[x] - share
            cells[x // CELL, low + 1 if low + 1 < bins else 0] += share
    return votes


@njit(cache=True, nogil=True, fastmath=True)
def pool(vectors: np.ndarray, step: int) -> np.ndarray:
    """Shrink a map by `step`. Each place shares itself bilinearly among its four nearest cells."""
    height, width, channels = vectors.shape
    rows = np.zeros((height // step, width * channels), np.float32)
    _share(vectors.reshape(height, -1), step, rows)
    pooled = np.zeros((height // step, width // step, channels), np.float32)
    for y in range(len(rows)):
        _share(rows[y].reshape(width, channels), step, pooled[y])
    return pooled


@njit(cache=True, nogil=True, fastmath=True)
def _share(rows: np.ndarray, step: int, out: np.ndarray) -> None:
    for row in range(len(rows)):
        place = min(max((row + 0.5) / step - 0.5, 0), len(out) - 1)
        low = int(place)
        high, share = min(low + 1, len(out) - 1), np.float32((place - low) / step)
        for target, weight in ((low, np.float32(1 / step) - share), (high, share)):
            for c in range(rows.shape[1]):
                out[target, c] += weight * rows[row, c]


@njit(cache=True, nogil=True, fastmath=True)
def max_pool(vectors: np.ndarray, step: int) -> np.ndarray:
    """Shrink a non-negative map by `step`, keeping the largest value of each channel."""
    height, width, channels = vectors.shape
    pooled = np.zeros((-(-height // step), -(-width // step), channels), np.float32)
    for y in range(height):
        for x in range(width):
            cell, vector = pooled[y // step, x // step], vectors[y, x]
            for c in range(channels):
                cell[c] = max(cell[c], vector[c])
    return pooled


@njit(cache=True, nogil=True, fastmath=True)
def patches(vectors: np.ndarray, side: int, stride: int, margin: int = 0) -> np.ndarray:
    """A map of the `side` x `side` neighbourhoods of a map, with `margin` zeros around it."""
    height, width, channels = vectors.shape
    rows, columns = (height + 2 * margin - side) // stride, (width + 2 * margin - side) // stride
    out = np.zeros((rows + 1, columns + 1, side * side * channels), np.float32)
    lines = vectors.reshape(height, -1)
    for y in range(rows + 1):
        for x in range(columns + 1):
            top, left = y * stride - margin, x * stride - margin
            first, last = max(-left, 0), min(width - left, side)
            for dy in range(max(-top, 0), min(height - top, side)):
                source = lines[top + dy, (left + first) * channels :]
                target = out[y, x, (dy * side + first) * channels :]
                for i in range((last - first) * channels):
                    target[i] = source[i]
    return out


@njit(cache=True, nogil=True, fastmath=True)
def normalise(vectors: np.ndarray, floor: float) -> np.ndarray:
    """Square roots of each histogram's shares. Histograms with a mean below `floor` stay weak."""
    height, width, channels = vectors.shape
    out = np.empty_like(vectors)
    for y in range(height):
        for x in range(width):
            vector, target, total = vectors[y, x], out[y, x], np.float32(floor * channels)
            for c in range(channels):
                total += vector[c]
            for c in range(channels):
                target[c] = np.sqrt(vector[c] / total)
    return out


def distances(vectors: np.ndarray, codebook: np.ndarray) -> np.ndarray:
    """Squared distances [..., K] from `vectors` [..., C] to the words of `codebook` [K, C]."""
    flat = vectors.reshape(-1, vectors.shape[-1])
    squares = flat @ (-2 * codebook.T)
    squares += np.einsum("kc,kc->k", codebook, codebook)
    squares += np.einsum("nc,nc->n", flat, flat)[:, None]
    return squares.reshape(*vectors.shape[:-1], -1)


def soft_votes(squares: np.ndarray, softness: float) -> np.ndarray:
    """Shares [..., K] that sum to 1, and fall by e for each `softness` of squared distance."""
    votes = np.exp((squares.min(-1, keepdims=True) - squares) / np.float32(softness))
    return votes / votes.sum(-1, keepdims=True)

"""The dense silhouette descriptor: grids of outline, inner edges, skin and shade."""

import numpy as np
from numba import njit

from kinemix.core.descriptors.gradients import CELL, orientation_cells, pool
from kinemix.core.descriptors.sampling import resample

WIDTH, HEIGHT = 48, 72  # of the crop that is described
_DIRECTIONS = 4
_SIDES = np.array([[5.0, 32.0], [20.5, 2.6]])  # from variances to squared height and width
_f = np.float32


def frame_moments(centre: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Frames [..., 4] of (x, y, height, width) that hold bodies with these moments [..., 2].

    Moments, unlike a bounding box, hardly move with a stray blob. The two sides are chosen apart,
    so that an upright body fills its frame.
    """
    return np.concatenate([centre, np.sqrt(variances @ _SIDES)], -1)


def frame_mask(mask: np.ndarray) -> np.ndarray:
    """The frame of a `mask` [h, w] uint8, in pixels from the picture's corner."""
    return frame_moments(*_moments(mask))


def describe_outline(picture: np.ndarray, mask: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Describe the part of a BGR `picture` under `mask` (0 or 1) that lies in `frame`."""
    colour, cover = crop(picture, frame), crop(mask[..., None] * np.uint8(255), frame)
    tones, inside, surface = _read_surface(colour, cover[..., 0])
    outline = pool(orientation_cells(cover, _DIRECTIONS), 3)
    edges = pool(_keep_inner(orientation_cells(tones, _DIRECTIONS), inside), 3)
    parts = [np.sqrt(outline * _f(1 / 40)), 2 * edges, pool(surface, 2)[..., :2]]
    parts.append(2 * pool(surface, 3)[..., 2])
    return np.concatenate(parts, axis=None)


def mirror_outlines(descriptors: np.ndarray) -> np.ndarray:
    """The descriptors [N, D] that the mirror images would have."""
    order, start = [], 0
    directions = -np.arange(_DIRECTIONS) % _DIRECTIONS
    for step, channels in ((3, directions), (3, directions), (2, [0, 1]), (3, [0])):
        shape = HEIGHT // CELL // step, WIDTH // CELL // step, len(channels)
        order.append(start + np.arange(np.prod(shape)).reshape(shape)[:, ::-1, channels])
        start += order[-1].size
    return descriptors.take(np.concatenate(order, axis=None), axis=1)


def crop(image: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """`frame` of a uint8 image [h, w, C] at WIDTH x HEIGHT, with zeros beyond the image's edge."""
    return resample(image, frame, (HEIGHT, WIDTH), 2 if frame[2] > 1.8 * HEIGHT else 1, 0)


@njit(cache=True, nogil=True)
def _moments(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the variances, taking each pixel as a unit square."""
    area = sx = sy = sxx = syy = 0
    columns = np.zeros(mask.shape[1], np.uint16)
    for y in range(mask.shape[0]):
        count = np.uint16(0)
        for x in range(mask.shape[1]):
            count = np.uint16(count + mask[y, x])
            columns[x] += mask[y, x]
        row = int(np.int64(count))
        area, sy, syy = area + row, sy + row * y, syy + row * y * y
    for x in range(mask.shape[1]):
        sx, sxx = sx + columns[x] * x, sxx + columns[x] * x * x
    centre, variances = np.empty(2), np.empty(2)
    for axis, (first, second) in enumerate(((sx, sxx), (sy, syy))):
        centre[axis] = first / area + 0.5
        variances[axis] = second / area - (first / area) ** 2 + 1 / 12
    return centre, variances


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _read_surface(
    colour: np.ndarray, cover: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What lies inside the outline.

    Returns the colours on a scale that evens out contrast between dark and bright clothes, a map
    of how far each cell is clear of the outline, and a map of cover, skin and relative brightness.
    """
    rows, columns = HEIGHT // CELL, WIDTH // CELL
    tones, source = np.empty(colour.size, np.uint8), colour.reshape(-1)
    for i in range(len(tones)):
        tones[i] = np.uint8(np.sqrt(_f(255) * _f(source[i])))
    inside, surface = np.empty((rows, columns), _f), np.empty((rows, columns, 3), _f)
    area = light = _f(1e-3)
    for row in range(rows):
        for column in range(columns):
            share = b = g = r = _f(0)
            for y in range(CELL * row, CELL * row + CELL):
                for x in range(CELL * column, CELL * column + CELL):
                    weight = _f(cover[y, x]) * _f(1 / 255 / CELL**2)
                    share, b = share + weight, b + weight * _f(colour[y, x, 0])
                    g, r = g + weight * _f(colour[y, x, 1]), r + weight * _f(colour[y, x, 2])
            # Skin of any tone is some way from grey towards orange.
            total = r + _f(12) * share + _f(1e-3)
            warmth, yellow = (r - g) / total - _f(0.24), (g - b) / total - _f(0.11)
            skin = _f(1) / (_f(1) + (warmth * warmth * _f(45) + yellow * yellow * _f(50)) ** 2)
            shade = np.sqrt((b + g + r) * share * _f(1 / 765))
            inside[row, column] = share**4
            surface[row, column, 0], surface[row, column, 1] = share, share * skin
            surface[row, column, 2] = shade
            area, light = area + share, light + shade
    for row in range(rows):
        for column in range(columns):
            surface[row, column, 2] -= surface[row, column, 0] * light / area
    return tones.reshape(colour.shape), inside, surface


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _keep_inner(cells: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Edges away from the outline. Faint and strong ones count nearly alike."""
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            total = _f(5)
            for c in range(_DIRECTIONS):
                total += cells[y, x, c]
            for c in range(_DIRECTIONS):
                cells[y, x, c] *= inside[y, x] / total
    return cells

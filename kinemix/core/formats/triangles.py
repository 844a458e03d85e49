"""Filling shaded triangles in software, with smooth edges."""

import numpy as np
from numba import njit

TONES = 1 << 10
_NOTHING = np.iinfo(np.int32).max
_DEPTHS = (_NOTHING // TONES) // 2  # steps from the nearest vertex to the farthest


@njit(cache=True, nogil=True, error_model="numpy")
def draw_triangles(
    picture: np.ndarray, points: np.ndarray, faces: np.ndarray, colours: np.ndarray
) -> None:
    """Draw the `faces` [F, 3] that wind anticlockwise, with four samples to a pixel.

    `points` [V, 4] are x and y in pixels, the depth, and a row of `colours` [TONES, 3].
    """
    left = int(min(max(points[:, 0].min(), 0), picture.shape[1]))
    top = int(min(max(points[:, 1].min(), 0), picture.shape[0]))
    width = int(min(max(points[:, 0].max() + 2, left), picture.shape[1])) - left
    height = int(min(max(points[:, 1].max() + 2, top), picture.shape[0])) - top
    fine = np.empty_like(points)
    fine[:, 0], fine[:, 1] = 2 * (points[:, 0] - left) + 0.5, 2 * (points[:, 1] - top) + 0.5
    fine[:, 2] = (points[:, 2] - points[:, 2].min()) * (_DEPTHS / (np.ptp(points[:, 2]) + 1e-9))
    fine[:, 3] = points[:, 3]
    samples = np.full((2 * height, 2 * width), _NOTHING, np.int32)
    for face in range(len(faces)):
        _fill(samples, fine, faces[face, 0], faces[face, 1], faces[face, 2])
    table = np.array([_packed(colours, tone) for tone in range(TONES)])
    for y in range(height):
        upper, lower, row = samples[2 * y], samples[2 * y + 1], picture[top + y, left:]
        for x in range(width):
            four = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            if four[0] & four[1] & four[2] & four[3] != _NOTHING:
                total, behind = 0, _packed(row, x)
                for sample in four:
                    total += behind if sample == _NOTHING else table[sample & (TONES - 1)]
                row[x, 0], row[x, 1], row[x, 2] = total >> 2, total >> 18, total >> 34


@njit(inline="always")
def _packed(colours: np.ndarray, row: int) -> int:
    """The three channels 16 bits apart, so that one addition adds them all."""
    return int(colours[row, 0]) | int(colours[row, 1]) << 16 | int(colours[row, 2]) << 32


@njit(inline="always")
def _fill(samples: np.ndarray, points: np.ndarray, a: int, b: int, c: int) -> None:
    """A sample holds its depth above its tone, so that keeping the nearest is one minimum."""
    x0, y0 = points[a, 0], points[a, 1]
    bx, by, cx, cy = points[b, 0] - x0, points[b, 1] - y0, points[c, 0] - x0, points[c, 1] - y0
    inverse = 1 / (bx * cy - by * cx)
    if not -np.inf < inverse < 0:
        return
    z0, bz, cz = points[a, 2], points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
    t0, bt, ct = points[a, 3], points[b, 3] - points[a, 3], points[c, 3] - points[a, 3]
    z_right, z_down = (bz * cy - cz * by) * inverse, (cz * bx - bz * cx) * inverse
    t_right, t_down = (bt * cy - ct * by) * inverse, (ct * bx - bt * cx) * inverse
    # With this winding, the edges that run down bound it on the left, and the others on the right.
    rises = by, cy - by, -cy
    slopes = bx / by, (cx - bx) / (cy - by), cx / cy
    starts = 0.0, bx - by * slopes[1], 0.0
    first, last = max(y0 + min(0, by, cy), 0), min(y0 + max(0, by, cy), len(samples) - 1)
    for y in range(int(np.ceil(min(first, len(samples)))), int(max(last, -1) + 1)):
        left, right, down = 0.0, samples.shape[1] - 1.0, y - y0
        for edge in range(3):
            crossing = x0 + starts[edge] + down * slopes[edge]
            left = max(left, crossing) if rises[edge] > 0 else left
            right = min(right, crossing) if rises[edge] < 0 else right
        start, stop = int(np.ceil(min(left, samples.shape[1]))), int(max(right, -1) + 1)
        z = z0 + down * z_down + (start - x0) * z_right
        tone = t0 + down * t_down + (start - x0) * t_right
        span = samples[y, start:stop]
        for x in range(len(span)):
            span[x] = min(span[x], int(z) * TONES + int(tone))
            z, tone = z + z_right, tone + t_right

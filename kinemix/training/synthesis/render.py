"""A small ray caster for people.

A *window* is (x, y, side) in normalised image coordinates: the centre and the width of a picture.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from kinemix.training.synthesis.body import dress_parts, place_parts
from kinemix.training.synthesis.looks import HAIR, JAW, NOTHING, Looks
from kinemix.training.synthesis.shots import Shots

_NEAR = 0.2  # metres
_TILE, _GRAIN = 256, 8  # texels in the noise tile, and in one of its blobs
_NOISE = cv2.resize(
    np.random.default_rng(0).standard_normal((_TILE // _GRAIN,) * 2, np.float32),
    (_TILE, _TILE),
    interpolation=cv2.INTER_CUBIC,
)


@dataclass(frozen=True)
class Pictures:
    """People alone, one sample per pixel. For smooth edges, render larger and shrink."""

    colour: np.ndarray  # [N, H, W, 3] uint8 BGR, black off the person
    mask: np.ndarray  # [N, H, W] uint8, 255 on the person
    depth: np.ndarray  # [N, H, W] float32 metres along the optical axis, infinite off the person
    part: np.ndarray  # [N, H, W] uint8 index into `body.PARTS`, 255 off the person


def render(
    shots: Shots, looks: Looks, windows: np.ndarray, size: tuple[int, int], moment: int = 0
) -> Pictures:
    """Draw each person in their own window [N, 3], at `size` (width, height)."""
    shape = (len(windows), size[1], size[0])
    colour, mask = np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.uint8)
    pictures = Pictures(colour, mask, np.empty(shape, np.float32), np.empty(shape, np.uint8))
    ends, axes = place_parts(shots.joints[:, moment], shots.rotations[:, moment])
    parts, grids = dress_parts(looks), _grids(windows, size)
    for n, (grid, depth, owner) in enumerate(
        zip(grids, pictures.depth, pictures.part, strict=True)
    ):
        _cast(ends[n], axes[n], parts[n], grid, depth, owner)
        surface = looks.colours[n], looks.patterns[n], _NOISE, looks.light[n], looks.exposure[n]
        _shade(ends[n], axes[n], parts[n], grid, depth, owner, *surface, colour[n], mask[n])
    return pictures


def floor_shadows(
    shots: Shots, looks: Looks, windows: np.ndarray, size: tuple[int, int], moment: int = 0
) -> np.ndarray:
    """Soft shadows [N, H, W] on the floor, float32 from 0 (none) to 1, to go under the people."""
    ends, _ = place_parts(shots.joints[:, moment], shots.rotations[:, moment])
    parts, up = dress_parts(looks), shots.up[:, None, None]
    light = looks.light[:, None, None]
    light = light + up * np.maximum(0.45 - (light * up).sum(-1, keepdims=True), 0)
    heights = (ends * up).sum(-1) + shots.elevation[:, None, None]
    spots = ends - light * (heights / (light * up).sum(-1))[..., None]
    # Shadows spread and fade with the distance from what casts them.
    heights = np.maximum(heights.mean(-1), 0)
    radii = (parts[..., 0] > 0.042) * (1.5 * parts[..., 0] * parts[..., 2] + 0.03 + 0.05 * heights)
    shadows = np.zeros((len(windows), size[1], size[0]), np.float32)
    for n, grid in enumerate(_grids(windows, size)):
        _darken(spots[n], radii[n], 1 / (1 + heights[n]), shots.elevation[n], grid, shadows[n])
    return shadows


def _grids(windows: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """[N, 3]: the normalised position of the first pixel's centre, and the pixel pitch."""
    pitch = windows[:, 2:].astype(float) / size[0]
    return np.concatenate([windows[:, :2] - pitch * (np.array(size) - 1) / 2, pitch], 1)


@njit(cache=True, fastmath=True, inline="always")
def _dot(vector: np.ndarray, x: float, y: float, z: float) -> float:
    return vector[0] * x + vector[1] * y + vector[2] * z


@njit(cache=True, fastmath=True, inline="always")
def _project(point: np.ndarray, grid: np.ndarray) -> tuple[float, float]:
    return (point[0] / point[2] - grid[0]) / grid[2], (point[1] / point[2] - grid[1]) / grid[2]


@njit(cache=True, fastmath=True, inline="always")
def _span(a: float, b: float, margin: float, size: int) -> tuple[int, int]:
    return max(int(min(a, b) - margin + 1), 0), min(int(max(a, b) + margin + 1), size)


@njit(cache=True, nogil=True, error_model="numpy")
def _cast(
    ends: np.ndarray,
    axes: np.ndarray,
    parts: np.ndarray,
    grid: np.ndarray,
    depth: np.ndarray,
    owner: np.ndarray,
) -> None:
    """Find the nearest part at each pixel, and its depth."""
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            depth[row, column], owner[row, column] = np.inf, 255
    for p in range(len(parts)):
        a, b, first, last, wide = ends[p, 0], ends[p, 1], parts[p, 0], parts[p, 1], parts[p, 2]
        nearest = min(a[2], b[2])
        if first == 0 or nearest < _NEAR:
            continue
        across, along, front = axes[p, 0], axes[p, 1], axes[p, 2]
        length = _dot(along, b[0] - a[0], b[1] - a[1], b[2] - a[2])
        taper = min(max((last - first) / length, -0.9), 0.9)
        last, slant = first + taper * length, 1 / (1 - taper * taper)
        limit = parts[p, 4] * length if parts[p, 5] == NOTHING else np.inf
        # The eye, in the frame where the part is round and runs up the y axis.
        ox, oy = -_dot(across, a[0], a[1], a[2]) / wide, -_dot(along, a[0], a[1], a[2])
        oz = -_dot(front, a[0], a[1], a[2])
        stretch = np.sqrt(_dot(a, a[0], a[1], a[2])) / a[2]
        margin = max(first, last) * max(wide, 1) * stretch / nearest / grid[2]
        (ax, ay), (bx, by) = _project(a, grid), _project(b, grid)
        slope = (bx - ax) / (by - ay + 1e-9)
        top, bottom = _span(ay, by, margin, depth.shape[0])
        left, right = _span(ax, bx, margin, depth.shape[1])
        half = margin * np.sqrt(1 + slope * slope)
        for row in range(top, bottom):
            middle, v = ax + (row - ay) * slope, grid[1] + row * grid[2]
            start, stop = _span(middle, middle, half, right)
            for column in range(max(start, left), stop):
                u = grid[0] + column * grid[2]
                dx, dy, dz = (
                    _dot(across, u, v, 1) / wide,
                    _dot(along, u, v, 1),
                    _dot(front, u, v, 1),
                )
                flat, lead, radius = dx * dx + dz * dz, ox * dx + oz * dz, first + taper * oy
                qa = flat - slant * (taper * dy) ** 2
                qb = lead - slant * radius * taper * dy
                root = qb * qb - qa * (ox * ox + oz * oz - slant * radius * radius)
                if root < 0:
                    continue
                t = (-qb - np.sqrt(root)) / qa
                centre = (oy + t * dy + taper * first) * slant
                if not 0 <= centre <= length:  # past the cone, so on the ball at one end
                    far = dy < 0 if qa < 0 else centre > length
                    y, radius = (oy - length, last) if far else (oy, first)
                    qa, qb = flat + dy * dy, lead + y * dy
                    root = qb * qb - qa * (ox * ox + oz * oz + y * y - radius * radius)
                    if root < 0:
                        continue
                    t = (-qb - np.sqrt(root)) / qa
                if t < depth[row, column] and oy + t * dy < limit:
                    depth[row, column], owner[row, column] = t, p


@njit(cache=True, nogil=True, fastmath={"contract", "arcp", "reassoc"}, error_model="numpy")
def _shade(
    ends: np.ndarray,
    axes: np.ndarray,
    parts: np.ndarray,
    grid: np.ndarray,
    depth: np.ndarray,
    owner: np.ndarray,
    colours: np.ndarray,
    patterns: np.ndarray,
    noise: np.ndarray,
    light: np.ndarray,
    exposure: np.ndarray,
    picture: np.ndarray,
    mask: np.ndarray,
) -> None:
    height, width = depth.shape
    reach = 0.045 / max(ends[0, 0, 2], _NEAR) / grid[2]
    aside, above = int(np.rint(light[0] * reach)), int(np.rint(light[1] * reach))
    for row in range(height):
        for column in range(width):
            p = owner[row, column]
            if p == 255:
                continue
            t = depth[row, column]
            px = (grid[0] + column * grid[2]) * t - ends[p, 0, 0]
            py, pz = (grid[1] + row * grid[2]) * t - ends[p, 0, 1], t - ends[p, 0, 2]
            x = axes[p, 0, 0] * px + axes[p, 0, 1] * py + axes[p, 0, 2] * pz
            y = axes[p, 1, 0] * px + axes[p, 1, 1] * py + axes[p, 1, 2] * pz
            z = axes[p, 2, 0] * px + axes[p, 2, 1] * py + axes[p, 2, 2] * pz
            length = 0.0
            for k in range(3):
                length += axes[p, 1, k] * (ends[p, 1, k] - ends[p, 0, k])
            nx, ny = x / parts[p, 2] ** 2, y - min(max(y, 0), length)
            scale, lit = 1 / np.sqrt(nx * nx + ny * ny + z * z + 1e-12), 0.0
            for k in range(3):
                lit += (nx * axes[p, 0, k] + ny * axes[p, 1, k] + z * axes[p, 2, k]) * light[k]
            lit = max(0.7 * lit * scale + 0.3, 0)

            band = 3 if y < parts[p, 4] * length else 5 if y < parts[p, 6] * length else 7
            material, tone = int(parts[p, band]), 1.0
            if p == 0:  # the head, whose axis runs from the crown down to the chin
                if y + 0.5 * z < -0.01 or z < -0.035:
                    material = HAIR
                elif y - 0.15 * z > 0.05 and z > 0:
                    material = JAW
                elif abs(y - 0.03) < 0.009 and 0.013 < abs(x) < 0.052 and z > 0:
                    tone = 0.55
            phase = int(patterns[material, 4] * _TILE * _TILE)
            i, j = phase // _TILE + 37 * p, phase
            grain = noise[(i + int(y * 110 + x * 50)) % _TILE, (j + int((x + z) * 110)) % _TILE]
            i += int(y * patterns[material, 1] * _GRAIN)
            j += int((x + 0.4 * z) * patterns[material, 0] * _GRAIN)
            printed = int(noise[i % _TILE, j % _TILE] > patterns[material, 2])
            # Something nearer on the lamp's side stands in for one limb's shadow on another.
            i, j = min(max(row + above, 0), height - 1), min(max(column + aside, 0), width - 1)
            if t - 0.4 < depth[i, j] < t - 0.05:
                lit, tone = 0.4 * lit, 0.88 * tone
            tone *= (exposure[0] + exposure[1] * lit) * (1 + patterns[material, 3] * grain)
            for k in range(3):
                value = colours[material, printed, k] * tone + exposure[2] * lit * lit * lit
                picture[row, column, k] = int(255 * min(max(value, 0), 1))
            mask[row, column] = 255


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _darken(
    spots: np.ndarray,
    radii: np.ndarray,
    strengths: np.ndarray,
    elevation: float,
    grid: np.ndarray,
    shadow: np.ndarray,
) -> None:
    """Draw a soft stroke between each pair of `spots` [P, 2, 3], flattened as the floor is."""
    for p in range(len(radii)):
        distance = min(spots[p, 0, 2], spots[p, 1, 2])
        if radii[p] == 0 or distance < 3 * _NEAR:
            continue
        (ax, ay), (bx, by) = _project(spots[p, 0], grid), _project(spots[p, 1], grid)
        wide = radii[p] / distance / grid[2]
        tall = wide * min(max(abs(elevation) / distance, 0.15), 1)
        ex, ey = (bx - ax) / wide, (by - ay) / tall
        top, bottom = _span(ay, by, tall, shadow.shape[0])
        left, right = _span(ax, bx, wide, shadow.shape[1])
        for row in range(top, bottom):
            for column in range(left, right):
                x, y = (column - ax) / wide, (row - ay) / tall
                along = min(max((x * ex + y * ey) / (ex * ex + ey * ey + 1e-9), 0), 1)
                inside = 1 - (x - along * ex) ** 2 - (y - along * ey) ** 2
                shadow[row, column] = max(shadow[row, column], strengths[p] * inside)

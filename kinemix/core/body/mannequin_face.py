"""The mannequin's eyes, brows and mouth: patches on its head, with a morph target per expression.

All is in metres from the `Head` joint at rest, where the face looks along +Z.
"""

from collections.abc import Iterator

import numpy as np

from kinemix.core.body.expressions import NAMES

_ACROSS = np.sin(np.linspace(-1.5, 1.5, 9))  # the columns of a patch, dense at its round ends
_ROUND = np.sqrt(1 - _ACROSS**2)
_DOWN = np.linspace(0, 1, 3)[:, None]  # its rows
_LAYER = 0.0015  # between the head and a patch, and between patches, which keeps them apart

# Whether it is dark, its layer, and its columns' x, top y and bottom y.
_Patch = tuple[bool, int, np.ndarray, np.ndarray, np.ndarray]


def patches(rings: np.ndarray) -> Iterator[tuple[bool, np.ndarray, np.ndarray, np.ndarray]]:
    """Whether each patch is dark, its points [v, 3], triangles [f, 3] and morphs [F, v, 3].

    The head is made of ellipses, whose `rings` [R, 5] are the centre and the radii along x and z.
    """
    grid = np.arange(len(_DOWN) * len(_ACROSS)).reshape(len(_DOWN), -1)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    faces = np.vstack([np.zeros(len(NAMES)), np.eye(len(NAMES))])
    drawings = [list(_draw(dict(zip(NAMES, face, strict=True)))) for face in faces]
    for versions in zip(*drawings, strict=True):
        points = np.array([_lay(patch, rings) for patch in versions])
        yield versions[0][0], points[0], triangles, points[1:] - points[0]


def _lay(patch: _Patch, rings: np.ndarray) -> np.ndarray:
    """The patch's points [v, 3] on the front of the head."""
    _, layer, x, top, bottom = patch
    x, y = np.broadcast_arrays(x, top + _DOWN * (bottom - top))
    middle, width, depth = (np.interp(y, rings[:, 1], rings[:, column]) for column in (2, 3, 4))
    z = middle + depth * np.sqrt(1 - (x / width) ** 2) + layer * _LAYER
    return np.stack([x, y, z], -1).reshape(-1, 3)


def _draw(weights: dict[str, float]) -> Iterator[_Patch]:
    lips = np.zeros((3, len(_ACROSS)))  # how far x, the upper lip and the lower lip have moved
    for side, sign in (("Left", 1), ("Right", -1)):
        own = {name.removesuffix(side): weight for name, weight in weights.items()}
        yield from _eye(own, sign)
        yield _brow(own, sign)
        corner, half = np.maximum(sign * _ACROSS, 0) ** 2, (1 + sign * _ACROSS) / 2 * _ROUND
        lips[0] += sign * 0.008 * own["mouthSmile"] * corner
        lips[1:] += (0.012 * own["mouthSmile"] - 0.009 * own["mouthFrown"]) * corner
        lips[1] += 0.005 * own["mouthUpperUp"] * half
        lips[2] -= 0.007 * own["mouthLowerDown"] * half
    pucker, funnel, jaw = weights["mouthPucker"], weights["mouthFunnel"], weights["jawOpen"]
    x = (0.022 - 0.011 * pucker - 0.006 * funnel) * _ACROSS + lips[0]
    gap = (0.0018 + 0.002 * pucker + 0.004 * funnel) * _ROUND
    yield True, 1, x, -0.008 + gap + lips[1], -0.008 - gap - 0.022 * jaw * _ROUND + lips[2]


def _eye(own: dict[str, float], sign: int) -> Iterator[_Patch]:
    """The rim, the white and the pupil. A blink flattens them all to the rim's line."""
    x, y = 0.03 * sign, 0.056 - 0.004 * own["eyeBlink"]
    opening = (1 - 0.99 * own["eyeBlink"]) * _ROUND
    height = 0.009 * opening + 0.004 * own["eyeWide"] * _ROUND
    rim = height + 0.002 * _ROUND
    yield True, 1, x + 0.018 * _ACROSS, y + rim, y - rim
    yield False, 2, x + 0.016 * _ACROSS, y + height, y - height
    x += 0.009 * sign * (own["eyeLookOut"] - own["eyeLookIn"])
    y += 0.005 * (own["eyeLookUp"] - own["eyeLookDown"])
    yield True, 3, x + 0.0062 * _ACROSS, y + 0.0062 * opening, y - 0.0062 * opening


def _brow(own: dict[str, float], sign: int) -> _Patch:
    outer = (1 + sign * _ACROSS) / 2
    y = (
        0.078
        + 0.004 * _ROUND
        + 0.012 * (own["browInnerUp"] * (1 - outer) + own["browOuterUp"] * outer)
    )
    y -= 0.009 * own["browDown"] * (1 - 0.7 * outer)
    half = 0.001 + 0.0015 * _ROUND
    return True, 1, 0.031 * sign + 0.019 * _ACROSS, y + half, y - half

"""Random skin, hair, eyes and clothes for MakeHuman's mesh, which comes without any."""

import cv2
import numpy as np

from kinemix.training.faces.makehuman import Human

_SIDE = 640  # of the texture, in pixels
_FACE = 0.28  # metres of the face's front view that it spans, about the point between the eyes
_EYE = 96  # pixels: the square in its corner that holds an eyeball
_PALE, _DARK = np.array([165, 185, 228]), np.array([52, 72, 112])  # BGR


def draw_skin(
    human: Human, eyes: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A texture [S, S, 3], and each vertex's place [V, 2] in it and tint [V, 3].

    `eyes` [2, E] are the vertices of the eyeballs.
    """
    rest = human.vertices - human.vertices[eyes].mean((0, 1))
    x, y, z = rest.T
    skin = (_PALE + (_DARK - _PALE) * rng.random() ** 1.6) * rng.normal(1, 0.02, 3)
    hair = np.array([0.55, 0.75, 1]) * (20 + 130 * rng.random() ** 3)
    texture = _draw_face(skin, hair, rng)
    texture[-_EYE:, :_EYE] = _draw_eye(rng)
    texels = np.clip((rest[:, :2] * [1, -1] / _FACE + 0.5) * _SIDE, [_EYE + 1, 0], _SIDE - 1)
    balls = rest[eyes, :2] - rest[eyes, :2].mean(1, keepdims=True)
    texels[eyes] = balls / np.abs(balls).max() * (_EYE / 2 - 1) + [_EYE / 2, _SIDE - _EYE / 2]
    colours = np.tile(skin, (len(rest), 1))

    def mix(share: np.ndarray, colour: np.ndarray | tuple[int, int, int]) -> None:
        colours[:] += np.clip(share, 0, 1)[:, None] * (np.array(colour) - colours)

    def named(word: str) -> np.ndarray:
        return np.char.find(human.part, word) >= 0

    mix(human.lips, skin * (1 - np.array([0.25, 0.4, 0.17]) * rng.uniform(0.6, 1.3)))
    mix(human.inside * (1 - human.lips), (22, 20, 48))
    hairline = np.interp(
        z, [-0.12, -0.075, -0.04, 0], [-0.08, 0.02, 0.03, rng.normal(0.062, 0.008)]
    )
    mix((y - hairline) / 0.008, hair)
    mix((np.minimum(-0.165 - 0.3 * (z + 0.06), -0.135) - y) / 0.005, rng.uniform(20, 200, 3))
    mix(np.minimum(np.abs(x) - 0.08, -0.12 - y) / 0.005, colours[y.argmin()])
    mix(named("teeth") * 1.0, (165, 185, 195))
    mix(named("tongue") * 1.0, (50, 48, 105))
    # Lashes are solid strips, so they are not as dark as one hair.
    mix(named("eyelashes-2") * rng.uniform(0.7, 1), (15, 16, 20))
    mix(named("eyelashes-1") * rng.uniform(0.2, 0.6), (15, 16, 20))
    tints = colours / skin
    tints[eyes] = 1
    tints[named("teeth") | named("tongue")] *= np.clip(
        1 + (z[named("teeth") | named("tongue"), None] - 0.02) / 0.04, 0.15, 1
    )
    return texture, texels, tints


def _draw_face(skin: np.ndarray, hair: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    x, y = np.meshgrid(*np.linspace([-0.5, 0.5], [0.5, -0.5], _SIDE, dtype=np.float32).T * _FACE)
    x = np.abs(x)

    def noise(cells: int) -> np.ndarray:
        return cv2.resize(rng.standard_normal((cells, cells), np.float32), (_SIDE, _SIDE))

    def blob(centre: tuple[float, float], radii: tuple[float, float]) -> np.ndarray:
        return np.exp(-(((x - centre[0]) / radii[0]) ** 2) - ((y - centre[1]) / radii[1]) ** 2)

    shade = 1 + 0.025 * noise(24) + 0.025 * noise(160)
    shade -= rng.uniform(0.1, 0.3) * blob((0.028, 0.003), (0.02, 0.012))  # the eye's socket
    shade -= 0.45 * blob((0.008, -0.041), (0.006, 0.003))  # the nostril
    arch = rng.normal(0.019, 0.0015) - rng.uniform(6, 14) * (x - 0.036) ** 2
    brow = np.exp(-(((y - arch) / rng.uniform(0.002, 0.004)) ** 4) - ((x - 0.033) / 0.023) ** 8)
    beard = np.minimum(2 * blob((0, -0.085), (0.055, 0.028)), 1) * (
        1 - blob((0, -0.066), (0.027, 0.01))
    )
    beard *= np.clip((-0.046 - y) / 0.008, 0, 1) * rng.uniform(0.2, 0.9) * (rng.random() < 0.3)
    hairy = np.clip((brow * rng.uniform(0.6, 1) + beard) * (1 + 0.25 * noise(200)), 0, 1)[..., None]
    return (shade[..., None] * (skin + hairy * (0.7 * hair - skin))).astype(np.float32)


def _draw_eye(rng: np.random.Generator) -> np.ndarray:
    eye, middle = np.full((_EYE, _EYE, 3), rng.uniform(150, 215), np.float32), (_EYE // 2,) * 2
    iris = np.array([(25, 35, 55), (35, 55, 85), (120, 105, 80), (65, 90, 85)])[rng.integers(4)]
    for radius, colour in ((0.215, 0.5 * iris), (0.19, iris), (0.08, np.full(3, 10))):
        cv2.circle(eye, middle, round(radius * _EYE), colour.tolist(), -1)
    return eye

"""What rendered people look like: their build, clothes, colours and light."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import unit
from kinemix.models.rows import Rows

SKIN, TOP, BOTTOM, SHOE, HAIR, SOCK, JAW, NOTHING = range(8)


@dataclass(frozen=True)
class Looks(Rows):
    """The appearance of N people. Lengths are in metres, and colours are BGR from 0 to 1."""

    girth: np.ndarray  # [N] 1 is an average build
    curves: np.ndarray  # [N] from 0, broad shoulders, to 1, a bust and broad hips
    bulk: np.ndarray  # [N, 2] how far top and bottom stand off the skin
    sleeves: np.ndarray  # [N] 0 at the shoulder, 1 at the elbow, 2 at the wrist; below 0 a vest
    trousers: np.ndarray  # [N] 0 at the hip, 1 at the knee, 2 at the ankle
    skirt: np.ndarray  # [N] length of a skirt or coat as a share of the thigh, or 0
    waist: np.ndarray  # [N, 2] where the bottom ends and the top begins: 0 at the hips, 1 the belt
    socks: np.ndarray  # [N] share of the shin
    hair: np.ndarray  # [N, 2] length of loose hair as a share of the longest, and a bun's radius
    pack: np.ndarray  # [N] radius of a backpack, or 0
    colours: np.ndarray  # [N, 7, 2, 3] for each material, of the ground and of the pattern
    patterns: np.ndarray  # [N, 7, 5] frequency across and along, threshold, creases, phase
    light: np.ndarray  # [N, 3] unit vector towards the lamp, in the camera frame
    exposure: np.ndarray  # [N, 3] strength of ambient light, the lamp and its highlights


def draw_looks(count: int, rng: np.random.Generator) -> Looks:
    """People dressed for sport, the house and the street."""

    def either(chance: float, these: np.ndarray | float, those: np.ndarray | float) -> np.ndarray:
        return np.where(rng.random(count) < chance, these, those)

    def between(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, count)

    sleeves = either(0.35, between(1.5, 2), either(0.55, between(0.3, 0.9), -1))
    trousers = either(0.5, either(0.85, 2, between(1.2, 2)), between(0.15, 0.95))
    belt = between(0.2, 1.3)
    bare = (sleeves < 0) * either(0.5, 0, either(0.6, between(0.2, 1.1), 4))
    bulk = np.minimum(rng.exponential(0.009, (count, 2)), 0.035)
    bulk[:, 0] *= np.where(sleeves < 0, 0.3, 1)
    lamp = rng.normal((0, -0.9, -0.45), (0.7, 0.4, 0.6), (count, 3))
    ambient = between(0.2, 0.8)
    return Looks(
        girth=0.86 + rng.gamma(3, 0.05, count).clip(0, 0.5),
        curves=either(0.5, between(0, 0.2), between(0.5, 1)),
        bulk=bulk,
        sleeves=sleeves,
        trousers=trousers,
        skirt=either(0.08, between(0.5, 1.25), 0),
        waist=np.stack([belt, belt + bare], 1),
        socks=either(0.35, between(0.1, 0.5), 0),
        hair=np.stack([either(0.25, between(0.4, 1), 0), either(0.2, between(0.03, 0.06), 0)], 1),
        pack=either(0.03, between(0.06, 0.1), 0),
        colours=_draw_colours(count, rng),
        patterns=_draw_patterns(count, rng),
        light=unit(lamp),
        exposure=np.stack([ambient, (1.1 - ambient) * between(0.7, 1.6), between(0, 0.4) ** 2], 1),
    )


def draw_paints(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Colours [*shape, 3] as made things have them: many are black, grey or white."""
    value = rng.beta(0.7, 0.9, (*shape, 1)) * 0.92 + 0.04
    saturation = np.where(rng.random((*shape, 1)) < 0.45, 0.12, rng.uniform(0.2, 1, (*shape, 1)))
    hue = rng.random((*shape, 3))
    hue = (hue - hue.min(-1, keepdims=True)) / np.ptp(hue, axis=-1, keepdims=True)
    return value * (1 - saturation * hue)


def _draw_colours(count: int, rng: np.random.Generator) -> np.ndarray:
    colours = draw_paints((count, NOTHING, 2), rng)

    def chance(share: float) -> np.ndarray:
        return rng.random((count, 1)) < share

    tone = rng.beta(1.1, 1.6, (count, 1))
    skin = (1 - tone) * (0.68, 0.76, 0.95) + tone * (0.14, 0.21, 0.36)
    skin *= rng.normal(1, (0.08, 0.04, 0.02), (count, 3))
    hair = (0.04 + 0.7 * rng.random((count, 1)) ** 4) * rng.normal((0.65, 0.8, 1), 0.08, (count, 3))
    ground = colours[:, :, 0]
    ground[:, SKIN] = skin
    ground[:, BOTTOM] *= np.where(chance(0.45), rng.uniform(0.15, 0.6, (count, 1)), 1)
    ground[:, BOTTOM] = np.where(chance(0.1), ground[:, TOP], ground[:, BOTTOM])
    ground[:, SHOE] = np.where(chance(0.2), skin, ground[:, SHOE])
    ground[:, HAIR] = np.where(chance(0.1), ground[:, HAIR], np.where(chance(0.05), skin, hair))
    ground[:, JAW] = np.where(chance(0.15), ground[:, JAW], np.where(chance(0.12), hair, skin))
    # Half of all patterns are tone on tone.
    subtle = rng.random((count, NOTHING, 1)) < 0.5
    colours[:, :, 1] = np.where(subtle, 0.65 * ground + 0.35 * colours[:, :, 1], colours[:, :, 1])
    return colours


def _draw_patterns(count: int, rng: np.random.Generator) -> np.ndarray:
    """Stripes, prints and panels. On skin they stand for straps, sleeves and tattoos."""
    shape = (count, NOTHING)
    frequency = np.exp(rng.uniform(np.log(3), np.log(25), shape))
    kind = rng.random(shape)
    patterned = rng.random(shape) < (0.25, 0.55, 0.3, 0.6, 0.1, 0.1, 0.0)
    threshold = rng.uniform(0, 1.5, shape) + 0.6 * (np.arange(NOTHING) == SKIN)
    creases = rng.uniform(0.02, 0.16, shape) * (0.5, 1, 1, 1, 1.5, 1, 0.5)
    entries = [frequency * (kind > 0.3), frequency * (kind < 0.9)]
    return np.stack([*entries, np.where(patterned, threshold, 9), creases, rng.random(shape)], -1)

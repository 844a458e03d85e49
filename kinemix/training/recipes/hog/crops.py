"""Quasi-real crops: rendered people in cluttered scenes, seen through a poor camera."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.descriptors.crop import OUTSIDE, SIDE, change_window, window_around
from kinemix.training.mocap.bank import Bank
from kinemix.training.synthesis.backgrounds import cut, draw_scene
from kinemix.training.synthesis.looks import draw_looks
from kinemix.training.synthesis.render import floor_shadows, render
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

# Standard deviations of a window's error, as in `window_change`.
FOLLOWING = np.array([0.03, 0.03, 0.06])  # when the last pose has carried it
SEARCHING = np.array([0.1, 0.1, 0.22])  # when the detector has proposed it
_STAGING = Staging(distance=(1.8, 7.0), wild_roll=0.3)
_FINE = 4 * SIDE // 3  # people are rendered at this size, then shrunk
_BATCH, _SCENES = 64, 6
_NOISE = np.random.default_rng(0).normal(128, 20, (2 * SIDE, SIDE, 3)).clip(0, 255).astype(np.uint8)
_PLACES = (np.indices((SIDE, SIDE), np.float32).T + 0.5) * (_FINE / SIDE) - 0.5


@dataclass(frozen=True)
class Crops:
    """N people, each in V views that differ in everything but the person and the window."""

    images: np.ndarray  # [N, V, SIDE, SIDE, 3]
    shots: Shots
    windows: np.ndarray  # [N, 3] normalised
    joints: np.ndarray  # [N, J, 2] from the window's centre, in window sides
    parts: np.ndarray  # [N, H, W] which part of the body lies where: see `Pictures.part`
    present: np.ndarray  # [N] false where the window holds nobody, or just a piece of somebody


def draw_crops(
    bank: Bank,
    photos: np.ndarray,
    count: int,
    rng: np.random.Generator,
    searching: float = 0.0,
    absent: float = 0.0,
    views: int = 1,
) -> Iterator[Crops]:
    """`count` people, in batches. A share `searching` is framed badly, and `absent` is missed."""
    for done in range(0, count, _BATCH):
        size = min(_BATCH, count - done)
        shots = draw_shots(bank, size, np.zeros(1), rng, _STAGING)
        points = shots.points()[:, 0]
        error = np.where(rng.random((size, 1)) < searching, SEARCHING, FOLLOWING)
        error = error * rng.standard_normal((size, 3)).clip(-2.5, 2.5)
        present = rng.random(size) >= absent
        error[~present] = _misses(size, rng)[~present]
        windows = change_window(window_around(points), error)
        looks = draw_looks(size, rng)
        people = render(shots, looks, windows, (_FINE, _FINE))
        shadows = floor_shadows(shots, looks, windows, (SIDE // 2, SIDE // 2))
        layers = [_roughen(*pair, rng) for pair in zip(people.colour, people.mask, strict=True)]
        scenes = [draw_scene(photos, rng) for _ in range(_SCENES)]
        images = np.empty((size, views, SIDE, SIDE, 3), np.uint8)
        for n, view in np.ndindex(size, views):
            scene, other = scenes[(n + view) % _SCENES], scenes[(n + view + 1) % _SCENES]
            bystander = layers[n - 1] if present[n] and rng.random() < 0.12 else None
            image = _compose(
                layers[n], shadows[n], bystander, cut(scene, rng), cut(other, rng), rng
            )
            images[n, view] = _truncate(_degrade(image, rng), rng)
        joints = (points - windows[:, None, :2]) / windows[:, None, 2:]
        yield Crops(images, shots, windows, joints, people.part, present)


def _misses(count: int, rng: np.random.Generator) -> np.ndarray:
    """Window errors [count, 3]: most miss the person, and some show only a piece."""
    aside = rng.choice([-1, 1], count) * rng.uniform(0.6, 2.5, count)
    piece = rng.normal((0, 0, -1.6), (0.12, 0.3, 0.2), (count, 3))
    return np.where(rng.random((count, 1)) < 0.12, piece, np.outer(aside, [1, 0, 0]))


def _roughen(
    colour: np.ndarray, mask: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Shrink a render to SIDE through a slight ripple, for real outlines are not smooth cones."""
    ripple = rng.standard_normal((14, 14, 2), np.float32) * np.float32(rng.uniform(0.1, 0.8))
    places = cv2.resize(ripple, (SIDE, SIDE)) + _PLACES
    layer = cv2.cvtColor(colour, cv2.COLOR_BGR2BGRA)
    layer[..., 3] = mask
    soft = cv2.GaussianBlur(layer, (3, 3), 0.55)
    layer = cv2.remap(soft, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
    clear = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), clear


def _over(colour: np.ndarray, clear: np.ndarray, behind: np.ndarray) -> np.ndarray:
    return cv2.add(colour, cv2.multiply(behind, clear, scale=1 / 255))


def _compose(
    person: tuple[np.ndarray, np.ndarray],
    shadow: np.ndarray,
    bystander: tuple[np.ndarray, np.ndarray] | None,
    scene: np.ndarray,
    other: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Stack the layers. `other` is a second scene, which lends its texture and an obstacle."""
    light = cv2.resize((255 - shadow * (190 * rng.random() ** 2)).astype(np.uint8), (SIDE, SIDE))
    scene = cv2.multiply(scene, cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), scale=1 / 255)
    if bystander is not None:
        zoom = rng.uniform(0.4, 1)
        left = SIDE * ((1 - zoom) / 2 + rng.choice([-1, 1]) * rng.uniform(0.22, 0.5))
        move = np.array([[zoom, 0, left], [0, zoom, SIDE * (1 - zoom) * rng.uniform(-0.2, 0.5)]])
        colour = cv2.warpAffine(bystander[0], move, (SIDE, SIDE))
        clear = cv2.warpAffine(bystander[1], move, (SIDE, SIDE), borderValue=(255,) * 3)
        scene = _over(colour, clear, scene)
    mottle = 0.7 * rng.random() ** 2
    texture = cv2.convertScaleAbs(other, alpha=mottle, beta=128 * (1 - mottle))
    colour = cv2.multiply(person[0], texture, scale=rng.uniform(0.8, 1.45) / 128)
    image = _over(colour, person[1], scene)
    if rng.random() < 0.25:
        (top, left), (height, width) = rng.integers(15, SIDE - 15, 2), rng.integers(3, 24, 2)
        obstacle = np.s_[top : top + height, left : left + width]
        image[obstacle] = other[obstacle]
    return image


def _degrade(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blur or sharpening, wrong colour, haze, a tone curve and noise."""
    kind = rng.random()
    if kind < 0.2:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.3, 1.1), None, rng.uniform(0.3, 0.9))
    elif kind < 0.65:
        amount = rng.uniform(0, 1)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
    haze = 70 * rng.random() ** 4 - 15 * rng.random()
    mix = (1 / 3 + (np.eye(3) - 1 / 3) * rng.uniform(0.5, 1.5)) * rng.normal(1, 0.05, (3, 1))
    image = cv2.transform(image, np.column_stack([mix * (1 - haze / 255), np.full(3, haze)]))
    curve = 255 * (np.arange(256) / 255) ** np.exp(rng.normal(0.05, 0.2))
    start, grain = rng.integers(SIDE), 0.25 * rng.random() ** 2
    noise = _NOISE[start : start + SIDE]
    return cv2.addWeighted(cv2.LUT(image, curve.astype(np.uint8)), 1, noise, grain, -128 * grain)


def _truncate(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Let the picture end inside the window: at the bottom, the top, the left or the right."""
    sides = image[::-1], image, image.swapaxes(0, 1), image.swapaxes(0, 1)[::-1]
    for side, chance, most in zip(sides, (0.25, 0.15, 0.1, 0.1), (0.5, 0.2, 0.5, 0.5), strict=True):
        if rng.random() < chance:
            side[: int(SIDE * most * rng.random() ** 1.5)] = OUTSIDE
    return image

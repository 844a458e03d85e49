"""The recipe of the landmarks cue."""

from collections.abc import Iterator

import numpy as np

from kinemix.core.body import state
from kinemix.core.descriptors import landmarks
from kinemix.core.descriptors.landmarks import MOMENTS
from kinemix.models.arrays import nest
from kinemix.training.mocap.bank import Bank
from kinemix.training.recipes.base import Recipe, Schedule
from kinemix.training.recipes.landmarks.faults import (
    detect,
)
from kinemix.training.recipes.landmarks.rates import learn_rates
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

_WHOLE = Staging(distance=(1.7, 9.0), roll=0.04, wild_roll=0.45, resting=0.5)
_CLOSE = Staging(distance=(0.6, 3.0), aim=0.6, variation=0.8)
_CHUNK = 2000  # examples that fit in the processor's cache
_STEP = MOMENTS[MOMENTS > 0].min()
_BESIDE = np.flatnonzero(abs(MOMENTS) == _STEP)  # the moments just before and after


class LandmarksRecipe(Recipe):
    cue = descriptor = "landmarks"
    schedule = Schedule(width=384, blocks=3, rounds=32, kept=6, steps=1100, by_heading=False)
    rate_examples, rate_steps = 800_000, 50_000

    def prepare(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        (own,) = rng.spawn(1)
        parts = []
        for shots, descriptors, window, usable in _film(bank, self.rate_examples, 0.0, own):
            usable &= (shots.inside & (shots.joints[:, :, :6, 2] > 0.25).all(2))[:, _BESIDE].all(1)
            before, after, now = (
                shots.states(window, m)[usable, state.POSE] for m in (*_BESIDE, 0)
            )
            rates = np.stack(
                [(after - before) / (2 * _STEP), (after + before - 2 * now) / _STEP**2], 1
            )
            parts.append((descriptors[usable].astype(np.float16), rates.astype(np.float16)))
        descriptors, rates = (np.concatenate(part) for part in zip(*parts, strict=True))
        return nest("rates", learn_rates(descriptors, rates, self.rate_steps, own).to_arrays())

    def draw(
        self, bank: Bank, count: int, rng: np.random.Generator, arrays: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        parts = [
            (descriptors[usable], shots.states(window)[usable])
            for shots, descriptors, window, usable in _film(bank, count, 0.6, rng)
        ]
        descriptors, states = (np.concatenate(part) for part in zip(*parts, strict=True))
        rows = np.arange(count) % len(states)
        return descriptors[rows], states[rows]


def _film(
    bank: Bank, count: int, recorded: float, rng: np.random.Generator
) -> Iterator[tuple[Shots, np.ndarray, np.ndarray, np.ndarray]]:
    """Chunks of shots, with their descriptors, their normalised windows, and which are usable.

    A share `recorded` of them knows the future too.
    """
    frames = rng.choice(len(bank.chance), count, p=bank.chance)
    for number, chunk in enumerate(np.array_split(frames, max(count // _CHUNK, 5))):
        close = number % 5 == 4
        shots = draw_shots(bank, len(chunk), MOMENTS, rng, _CLOSE if close else _WHOLE, chunk)
        points = detect(shots, MOMENTS, rng, cropped=0.9 if close else 0.08)
        points[..., 2] *= _known_moments(shots, recorded, rng)[..., None]
        _move_camera(points, rng)
        # The focal length is only ever a guess.
        zoom = np.exp(rng.normal(0, 0.2, (len(chunk), 1))).astype(np.float32)
        points[..., :2] *= zoom[..., None, None]
        descriptors, window = landmarks.describe(points)
        usable = (points[:, 0, :3, 2] > 0.3).sum(1) >= 2
        usable &= (shots.joints[:, 0, :6, 2] > 0.25).all(1)
        yield shots, descriptors, window / zoom, usable


def _known_moments(shots: Shots, recorded: float, rng: np.random.Generator) -> np.ndarray:
    """Which moments [N, T] are known: live there is no future, and tracks begin and end."""
    count = len(shots.joints)
    past = np.where(rng.random((count, 1)) < 0.2, rng.random((count, 1)) ** 2 * 1.2, 9)
    future = np.where(rng.random((count, 1)) < 0.2, rng.random((count, 1)) ** 2 * 1.2, 9)
    future *= rng.random((count, 1)) < recorded
    return shots.inside & (-past <= MOMENTS) & (future >= MOMENTS)


def _move_camera(points: np.ndarray, rng: np.random.Generator) -> None:
    """Pan and shake a quarter of the cameras, in place."""
    count = len(points)
    strength = (rng.random((count, 1, 1)) < 0.25) * rng.random((count, 1, 1))
    pan = rng.normal(0, (0.15, 0.04), (count, 1, 2)) * MOMENTS[:, None]
    shake = rng.normal(0, 0.02, (count, len(MOMENTS), 2)) * np.abs(MOMENTS[:, None]) ** 0.5
    points[..., :2] += (strength * (pan + shake)).astype(np.float32)[:, :, None]

"""The recipe of the landmarks cue."""

import numpy as np

from kinemix.core.descriptors import landmarks
from kinemix.core.descriptors.landmarks import MOMENTS
from kinemix.training.mocap.bank import Bank
from kinemix.training.recipes.base import Recipe, Schedule
from kinemix.training.recipes.landmarks.faults import (
    detect,
)
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

_WHOLE = Staging(distance=(1.7, 9.0), roll=0.04, wild_roll=0.45, resting=0.5)
_CLOSE = Staging(distance=(0.6, 3.0), aim=0.6, variation=0.8)
_CHUNK = 2000  # examples that fit in the processor's cache


class LandmarksRecipe(Recipe):
    cue = descriptor = "landmarks"
    schedule = Schedule(width=384, blocks=3, rounds=32, kept=6, steps=1100, by_heading=False)

    def draw(
        self, bank: Bank, count: int, rng: np.random.Generator, arrays: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        frames = rng.choice(len(bank.chance), count, p=bank.chance)
        parts = []
        for number, chunk in enumerate(np.array_split(frames, max(count // _CHUNK, 5))):
            close = number % 5 == 4
            shots = draw_shots(bank, len(chunk), MOMENTS, rng, _CLOSE if close else _WHOLE, chunk)
            points = detect(shots, MOMENTS, rng, cropped=0.9 if close else 0.08)
            points[..., 2] *= _known_moments(shots, rng)[..., None]
            _move_camera(points, rng)
            # The focal length is only ever a guess.
            zoom = np.exp(rng.normal(0, 0.2, (len(chunk), 1))).astype(np.float32)
            points[..., :2] *= zoom[..., None, None]
            descriptors, window = landmarks.describe(points)
            usable = (points[:, 0, :3, 2] > 0.3).sum(1) >= 2
            usable &= (shots.joints[:, 0, :6, 2] > 0.25).all(1)
            parts.append((descriptors[usable], shots.states(window / zoom)[usable]))
        descriptors, states = (np.concatenate(part) for part in zip(*parts, strict=True))
        rows = np.arange(count) % len(states)
        return descriptors[rows], states[rows]


def _known_moments(shots: Shots, rng: np.random.Generator) -> np.ndarray:
    """Which moments [N, T] are known: live there is no future, and tracks begin and end."""
    count = len(shots.joints)
    past = np.where(rng.random((count, 1)) < 0.2, rng.random((count, 1)) ** 2 * 1.2, 9)
    future = np.where(rng.random((count, 1)) < 0.2, rng.random((count, 1)) ** 2 * 1.2, 9)
    future *= rng.random((count, 1)) < 0.6
    return shots.inside & (-past <= MOMENTS) & (future >= MOMENTS)


def _move_camera(points: np.ndarray, rng: np.random.Generator) -> None:
    """Pan and shake a quarter of the cameras, in place."""
    count = len(points)
    strength = (rng.random((count, 1, 1)) < 0.25) * rng.random((count, 1, 1))
    pan = rng.normal(0, (0.15, 0.04), (count, 1, 2)) * MOMENTS[:, None]
    shake = rng.normal(0, 0.02, (count, len(MOMENTS), 2)) * np.abs(MOMENTS[:, None]) ** 0.5
    points[..., :2] += (strength * (pan + shake)).astype(np.float32)[:, :, None]

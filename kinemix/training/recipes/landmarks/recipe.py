"""The recipe of the landmarks cue."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinemix.core.body import state
from kinemix.core.cues.landmarks.blazepose import Landmarker
from kinemix.core.cues.landmarks.networks import find_networks
from kinemix.core.descriptors import landmarks
from kinemix.core.descriptors.landmarks import MOMENTS
from kinemix.core.progress import Progress
from kinemix.models.arrays import nest, part
from kinemix.training.mocap.bank import Bank
from kinemix.training.recipes.base import Recipe, Schedule
from kinemix.training.recipes.landmarks.detection import Cropping, detect
from kinemix.training.recipes.landmarks.faults import Faults
from kinemix.training.recipes.landmarks.rates import learn_rates
from kinemix.training.recipes.landmarks.readings import take_readings
from kinemix.training.recipes.landmarks.sites import FACE, SHOULDERS
from kinemix.training.synthesis.backgrounds import read_backgrounds
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

_WHOLE = Staging(distance=(1.7, 11.0), wild_roll=0.45, any_roll=0.05, overhead=0.04, resting=0.4)
# Arms that are out of a close picture are mostly at rest.
_CLOSE = Staging(distance=(0.6, 3.0), aim=0.6, variation=0.8, level=0.3, idle_arms=0.4)
_FACE = Staging(distance=(0.4, 1.0), aim=1.0, variation=0.7, level=0.8, idle_arms=0.8)
_FULL_LENGTH, _UPPER_BODY = (_WHOLE, Cropping(0.08)), (_CLOSE, Cropping(0.9))
# The kinds of picture that chunks of examples take in turn.
_PICTURES = [*([_FULL_LENGTH] * 4 + [_UPPER_BODY]) * 4, (_FACE, Cropping(1.0, -0.12, 0.1))]
_GAUSSIAN_EVERY = 4  # chunks; these have Gaussian errors and no confidence
_RECORDED = 0.6  # the share of examples that know the future too
_FOCAL_ERROR = 0.2  # the deviation of a guessed focal length's logarithm
_NEAREST = 0.25  # metres from the camera to the spine and head
_SHORT_TRACKS = 0.2  # the share of examples near a track's start, and that near its end
_MOVING_CAMERAS = 0.25
_PAN, _SHAKE = (0.15, 0.04), 0.02  # radians a second across and up, and per root second
_CHUNK = 2000  # examples that fit in the processor's cache
_STEP = MOMENTS[MOMENTS > 0].min()
_BESIDE = np.flatnonzero(abs(MOMENTS) == _STEP)  # the moments just before and after


class LandmarksRecipe(Recipe):
    cue = descriptor = "landmarks"
    schedule = Schedule(width=384, blocks=5, rounds=40, kept=6, steps=1100, by_heading=False)
    rate_examples, rate_steps = 800_000, 50_000
    readings = 15_000

    def __init__(self, backgrounds: Path | None = None) -> None:
        """With pictures in `backgrounds`, the real network's faults are measured on renders."""
        self._photos = read_backgrounds(backgrounds)[0] if backgrounds else None

    def measure_faults(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        if self._photos is None:
            return {}
        landmarker = Landmarker(find_networks(None, Progress()))
        readings = take_readings(bank, self.readings, landmarker, self._photos, rng.spawn(1)[0])
        return nest("faults", vars(Faults.measure(readings)))

    def prepare(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        (own,) = rng.spawn(1)
        parts = []
        for shots, descriptors, window, usable in _film(bank, self.rate_examples, 0.0, own):
            in_front = (shots.joints[:, :, :6, 2] > _NEAREST).all(2)
            usable &= (shots.inside & in_front)[:, _BESIDE].all(1)
            before, after, now = (
                shots.states(window, m)[usable, state.POSE] for m in (*_BESIDE, 0)
            )
            rates = np.stack(
                [(after - before) / (2 * _STEP), (after + before - 2 * now) / _STEP**2], 1
            )
            parts.append((descriptors[usable].astype(np.float16), rates.astype(np.float16)))
        descriptors, rates = (np.concatenate(column) for column in zip(*parts, strict=True))
        return nest("rates", learn_rates(descriptors, rates, self.rate_steps, own).to_arrays())

    def draw(
        self, bank: Bank, count: int, rng: np.random.Generator, arrays: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        faults = Faults(**measured) if (measured := part("faults", arrays)) else None
        parts = [
            (descriptors[usable], shots.states(window)[usable])
            for shots, descriptors, window, usable in _film(bank, count, _RECORDED, rng, faults)
        ]
        descriptors, states = (np.concatenate(column) for column in zip(*parts, strict=True))
        rows = np.arange(count) % len(states)
        return descriptors[rows], states[rows]


def _film(
    bank: Bank, count: int, recorded: float, rng: np.random.Generator, faults: Faults | None = None
) -> Iterator[tuple[Shots, np.ndarray, np.ndarray, np.ndarray]]:
    """Chunks of shots, with their descriptors, their normalised windows, and which are usable.

    A share `recorded` of them knows the future too.
    """
    frames = rng.choice(len(bank.chance), count, p=bank.chance)
    for number, chunk in enumerate(np.array_split(frames, max(count // _CHUNK, len(_PICTURES)))):
        staging, cropping = _PICTURES[number % len(_PICTURES)]
        shots = draw_shots(bank, len(chunk), MOMENTS, rng, staging, chunk)
        points = detect(shots, MOMENTS, rng, cropping, faults if number % _GAUSSIAN_EVERY else None)
        points[..., landmarks.VISIBILITY] *= _known_moments(shots, recorded, rng)[..., None]
        _move_camera(points, rng)
        zoom = np.exp(rng.normal(0, _FOCAL_ERROR, (len(chunk), 1))).astype(np.float32)
        points[..., :2] *= zoom[..., None, None]
        descriptors, window = landmarks.describe(points)
        seen = landmarks.presence(points[:, 0, :, landmarks.VISIBILITY]) == 1
        usable = (seen[:, [0, *SHOULDERS]].sum(1) >= 2) | seen[:, FACE].all(1)
        usable &= (shots.joints[:, 0, :6, 2] > _NEAREST).all(1)
        yield shots, descriptors, window / zoom, usable


def _known_moments(shots: Shots, recorded: float, rng: np.random.Generator) -> np.ndarray:
    """Which moments [N, T] are known: live there is no future, and tracks begin and end."""
    count = len(shots.joints)
    short = rng.random((2, count, 1)) < _SHORT_TRACKS
    past, future = np.where(short, rng.random(short.shape) ** 2, 1) * MOMENTS.max()
    future *= rng.random((count, 1)) < recorded
    return shots.inside & (-past <= MOMENTS) & (future >= MOMENTS)


def _move_camera(points: np.ndarray, rng: np.random.Generator) -> None:
    """Pan and shake some of the cameras, in place."""
    count = len(points)
    strength = (rng.random((count, 1, 1)) < _MOVING_CAMERAS) * rng.random((count, 1, 1))
    pan = rng.normal(0, _PAN, (count, 1, 2)) * MOMENTS[:, None]
    shake = rng.normal(0, _SHAKE, (count, len(MOMENTS), 2)) * np.abs(MOMENTS[:, None]) ** 0.5
    points[..., :2] += (strength * (pan + shake)).astype(np.float32)[:, :, None]

"""Training examples for the silhouette cue."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import KMeans

from kinemix.core.body.skeleton import ANKLES, BODY, HIPS
from kinemix.core.descriptors import shape_context, silhouettes
from kinemix.core.descriptors.outline import frame_mask, frame_moments, mirror_outlines
from kinemix.training.mocap.bank import Bank
from kinemix.training.recipes.base import Recipe, Schedule
from kinemix.training.recipes.silhouette.faults import spoil
from kinemix.training.recipes.silhouette.negatives import draw_negatives, learn_person_odds
from kinemix.training.synthesis.backgrounds import draw_scene, read_backgrounds
from kinemix.training.synthesis.looks import draw_looks, draw_paints
from kinemix.training.synthesis.render import floor_shadows, render
from kinemix.training.synthesis.shots import Shots, draw_shots

_SIDE = 96  # pixels of each render
_BATCH = 50  # renders that fit the processor's cache
# Each joint's share of a silhouette's area, to frame a body without rendering it.
_AREAS = np.array([7, 7, 7, 7, 3, 8] + [1, 3, 3, 2.5] * 2 + [6, 8, 4, 1.5] * 2) / 97


class SilhouetteRecipe(Recipe):
    """Shaded bodies, cut out with the faults of real subtraction.

    Scenery shows only where a mask is wrong. It comes from the pictures in `backgrounds`, or
    without them is made of random paints.
    """

    cue = "silhouette"
    schedule = Schedule(width=448, features=192, rounds=25, examples=80_000, kept=5, batch=384)

    def __init__(self, descriptor: str = "outline", backgrounds: Path | None = None) -> None:
        self.descriptor = silhouettes.check_descriptor(descriptor)
        self._scenery = _scenery(backgrounds)

    def prepare(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        (own,) = rng.spawn(1)
        arrays = {} if self.descriptor == "outline" else self.learn_codebooks(bank, own)
        count = self.schedule.examples // 3
        shapes, frames = [], []
        for picture, mask in islice(draw_negatives(bank, self._scenery, own), count):
            frames.append(frame_mask(mask))
            shapes.append(silhouettes.describe(self.descriptor, arrays, picture, mask, frames[-1]))
        bounds = np.tile([-np.inf, -np.inf, np.inf, np.inf], (count, 1))
        rest = silhouettes.circumstances(np.array(frames), bounds, np.zeros((count, 4)))
        people = self.draw(bank, count, own, arrays)[0]
        return arrays | learn_person_odds(
            people, np.hstack([shapes, rest]), int(own.integers(2**31))
        )

    def learn_codebooks(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """The arrays that the shape context needs."""
        shots = draw_shots(bank, 400, np.zeros(1), rng)
        contexts = [shape_context.point_contexts(*cut[:2]) for cut in self._cut_outs(shots, rng)]
        means = KMeans(shape_context.WORDS, random_state=rng.integers(2**31))
        books = [means.fit(np.concatenate(c)).cluster_centers_ for c in zip(*contexts, strict=True)]
        return {"codebooks": np.array(books, np.float32)}

    def draw(
        self, bank: Bank, count: int, rng: np.random.Generator, arrays: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        # An outline's mirror image is a second example that costs nothing.
        twins = count // 2 if self.descriptor == "outline" else 0
        shots = draw_shots(bank, count - twins, np.array([0, -silhouettes.LOOK_BACK]), rng)
        rows, places = [], []
        for picture, mask, corner, pitch, bounds in self._cut_outs(shots, rng):
            frame = frame_mask(mask)
            rows.append(silhouettes.describe(self.descriptor, arrays, picture, mask, frame))
            places.append((frame * pitch + (*corner, 0, 0), bounds))
        descriptors, (frames, bounds) = np.array(rows), np.swapaxes(places, 0, 1)
        examples = [_complete(descriptors, shots, frames, bounds, rng)]
        if twins:
            flipped = frames * (-1, 1, 1, 1), bounds[:, [2, 1, 0, 3]] * (-1, 1, -1, 1)
            examples.append(_complete(mirror_outlines(descriptors), _mirror(shots), *flipped, rng))
        inputs, states = (
            np.hstack(column).reshape(-1, column[0].shape[1])
            for column in zip(*examples, strict=True)
        )
        return inputs[:count], states[:count]

    def _cut_outs(
        self, shots: Shots, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, float, np.ndarray]]:
        """For each shot a picture, its faulty mask, and three things in normalised coordinates.

        These are the picture's corner, its pixel pitch, and the bounds of the camera's view.
        """
        count = len(shots.joints)
        points, metres = shots.points()[:, 0], 1 / shots.joints[:, 0, 0, 2]
        windows = shots.windows()
        sides = windows[:, 2]
        corners, pitches = windows[:, :2] - sides[:, None] / 2, sides / _SIDE
        bounds = _draw_bounds(points, metres, rng)
        cuts = (
            ((bounds - np.tile(corners, 2)) / pitches[:, None]).clip(0, _SIDE).astype(int).tolist()
        )
        scales = (metres / pitches).tolist()
        joints = (points - corners[:, None]) / pitches[:, None, None]
        looks = draw_looks(count, rng)
        places = rng.integers(np.array(self._scenery.shape[:2]) - _SIDE, size=(count, 2)).tolist()
        looks.colours[:] *= np.exp(rng.normal(-0.1, 0.25, (count, 1, 1, 1)))  # exposure
        looks.colours[:] *= np.exp(rng.normal(0, (0.07, 0.02, 0.06), (count, 1, 1, 3)))  # tint
        blurs = rng.uniform(0.3, 0.7, count)
        for start in range(0, count, _BATCH):
            rows = slice(start, start + _BATCH)
            batch = shots[rows], looks[rows]
            people = render(*batch, windows[rows], (_SIDE, _SIDE))
            shadows = floor_shadows(*batch, windows[rows], (_SIDE, _SIDE))
            for n, alone in enumerate(zip(people.mask, people.colour, shadows, strict=True), start):
                (y, x), (left, top, right, bottom) = places[n], cuts[n]
                picture = self._scenery[y : y + _SIDE, x : x + _SIDE].copy()
                cv2.copyTo(alone[1], alone[0], picture)
                mask = spoil(*alone, joints[n], scales[n], rng)
                mask[:top] = mask[bottom:] = mask[:, :left] = mask[:, right:] = 0
                if cv2.countNonZero(mask) < 50:
                    mask = alone[0] // 255
                picture = cv2.GaussianBlur(picture, (3, 3), blurs[n])
                yield picture, mask, corners[n], pitches[n], bounds[n]


def _complete(
    descriptors: np.ndarray,
    shots: Shots,
    frames: np.ndarray,
    bounds: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors with their circumstances, and the states to predict."""
    zoom = np.exp(rng.normal(0, 0.12, (len(frames), 1)))  # the cue has to guess the focal length
    rest = silhouettes.circumstances(zoom * frames, zoom * bounds, _draw_motion(shots, rng))
    return np.hstack([descriptors, rest]), shots.states(frames[:, :3])


def _mirror(shots: Shots) -> Shots:
    flip = np.array([-1, 1, 1], np.float32)
    return replace(
        shots,
        joints=shots.joints[:, :, BODY.mirror] * flip,
        rotations=shots.rotations[:, :, BODY.mirror] * np.outer(flip, flip),
        contacts=shots.contacts[..., ::-1],
        up=shots.up * flip,
    )


def _draw_bounds(points: np.ndarray, metres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The edges [N, 4] of views of joints `points` [N, J, 2]. Some cut off legs, head or a side."""
    count = len(points)
    low, high = points.min(1), points.max(1)
    gaps = 0.12 + rng.exponential(0.7, (count, 4))
    cut = rng.random((count, 4)) < (0.02, 0.05, 0.02, 0)
    gaps = np.where(cut, rng.uniform(-0.15, 0.15, (count, 4)), gaps) * metres[:, None]
    bounds = np.hstack([low - gaps[:, :2], high + gaps[:, 2:]])
    hips, ankles = points[:, HIPS, 1].max(1), points[:, ANKLES, 1].max(1)
    legs = ankles + (hips - ankles) * (1.5 * rng.random(count) ** 1.5 - 0.1)
    shortened = (rng.random(count) < 0.1) & (legs > low[:, 1] + 0.3 * metres)
    bounds[:, 3] = np.where(shortened, legs, bounds[:, 3])
    return bounds


def _draw_motion(shots: Shots, rng: np.random.Generator) -> np.ndarray:
    """Each body's `frame_motion` [N, 4], as noisy as masks make it, and sometimes unknown."""
    points = shots.points()
    centres = _AREAS @ points
    variances = (
        _AREAS @ (points - centres[:, :, None]) ** 2 + (0.05 / shots.joints[:, :, 0, 2:]) ** 2
    )
    motion = silhouettes.frame_motion(*frame_moments(centres, variances).swapaxes(0, 1))
    count = len(motion)
    motion *= np.exp(rng.normal(0, 0.2, (count, 4)))
    motion += rng.standard_t(2.5, (count, 4)) * (0.005, 0.008, 0.012, 0.03)
    motion[(rng.random(count) < 0.15) | ~shots.inside[:, 1]] = np.nan
    return motion


def _scenery(backgrounds: Path | None) -> np.ndarray:
    """One tall BGR picture from which to cut what stands behind a person."""
    if backgrounds is None:
        paints = (255 * draw_paints((400, 16), np.random.default_rng(0))).astype(np.uint8)
        return paints.repeat(20, 0).repeat(20, 1)
    photos, rng = read_backgrounds(backgrounds)[0], np.random.default_rng(0)
    return np.vstack([draw_scene(photos, rng) for _ in range(150)])

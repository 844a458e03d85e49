"""What the 2D network would make of a true body, without running it."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.descriptors.landmarks import CONFIDENCE, LIMBS, USED, VISIBILITY
from kinemix.training.recipes.landmarks.faults import Faults
from kinemix.training.recipes.landmarks.sites import (
    CARRIER,
    ERROR,
    HIPS,
    LEG,
    LIMB,
    OTHER_SIDE,
    SHOULDERS,
    draw_offsets,
    place_sites,
)
from kinemix.training.synthesis.shots import Shots

_NEAREST = 0.2  # metres from the camera
_TABLES = 0.2  # the share of cut-off people who are behind a table, and not beyond the edge
_DRIFT_RATES = (1.0, 9.0)  # radians a second at which one error gives way to another
# Errors last: of their usual size, this much stays, drifts, and is new in each frame.
_STAYING, _DRIFTING, _FRESH = 0.55, 0.6, 0.35
_HIDDEN_ERROR = 3.0  # usual errors that being hidden adds
_WILD_SHARE, _WILD_ERROR = 0.01, 5.0  # of limbs' landmarks, and their usual errors
_IN_PROFILE = 0.1  # metres between the hips in the picture, below which legs may be swapped
# The share of people whose legs, or whole sides, are ever swapped, and of their moments.
_LEG_SWAPS, _SIDE_SWAPS, _SWAPPED_MOMENTS = 0.2, 0.03, 0.2
_FAULTS_GAUSSIAN = 0.4  # usual errors that are added to measured faults, so that none repeats
_COVERED_CONFIDENCE = 0.4  # what is left of it behind a table
_TABLE_COVER, _SELF_COVER = (0.4, 1.3), (0.0, 1.15)  # how far covering hides a landmark
_ERROR_SPREAD = 0.3  # the deviation of an error's log size, between people and between landmarks
_FULL_ERROR_AT, _LEAST_ERROR = 2.1, 0.3  # metres from the camera, and the share left at none
_TRUNK_RADIUS, _TRUNK_DEPTH = 0.14, 0.12  # metres within and behind which the trunk hides a limb
_TWIN_RADIUS, _TWIN_DEPTH, _TWIN_COVER = 0.35, 0.15, 0.7  # the same for its twin, and its most
_EDGE = 0.04  # metres over which a landmark fades out at the picture's edge
_LEGS_SWAPPED = np.where(LEG, OTHER_SIDE, np.arange(len(USED)))


@dataclass(frozen=True)
class Cropping:
    """How people are cut off by the picture's lower edge, or by a table."""

    share: float
    highest: float = 0.06  # metres below the shoulders
    lowest: float = np.inf


def detect(
    shots: Shots,
    times: np.ndarray,
    rng: np.random.Generator,
    cropping: Cropping,
    faults: Faults | None = None,
) -> np.ndarray:
    """Landmarks [N, T, USED, 5], as `landmarks.describe` takes them.

    Without the network's measured `faults` the errors are Gaussian, and the confidence unknown.
    """
    count = len(shots.joints)
    body = place_sites(shots.joints, shots.rotations, draw_offsets(count, rng))
    depth = np.maximum(body[..., 2:], _NEAREST)
    distance = depth[:, :1, SHOULDERS].mean(2, keepdims=True)
    flat = body[..., :2] / depth * distance  # metres, at the person's distance

    # Behind a table the network still guesses, where beyond the picture's edge it is ignored.
    framed = _framing(flat, rng, cropping).astype(np.float32)
    table = rng.random((count, 1)) < _TABLES
    covered = (table * (1 - framed[:, 0]) * rng.uniform(*_TABLE_COVER, (count, 1))).astype(
        np.float32
    )
    framed[table[:, 0]] = 1

    phase = (times * rng.uniform(*_DRIFT_RATES, (count, 1))).astype(np.float32)
    points = np.zeros((*flat.shape[:-1], CONFIDENCE + 1), np.float32)
    if faults:
        errors, visibility, confidence, legs, sides = faults.draw(body[:, 0], phase, rng)
        errors += _gaussian_errors(_HIDDEN_ERROR * covered, phase, rng, _FAULTS_GAUSSIAN)
        clear = np.clip(1 - covered, 0, 1)[:, None]
        visibility *= clear
        points[..., CONFIDENCE] = confidence * (
            _COVERED_CONFIDENCE + (1 - _COVERED_CONFIDENCE) * clear
        )
    else:
        hidden = _self_occlusion(flat[:, 0], depth[:, 0, :, 0])
        hidden *= rng.uniform(*_SELF_COVER, hidden.shape).astype(np.float32)[:, CARRIER]
        hidden = np.maximum(hidden, LIMB * rng.random(hidden.shape, np.float32) ** 8 * 0.5)
        hidden = np.maximum(hidden, covered)
        errors = _gaussian_errors(_HIDDEN_ERROR * hidden, phase, rng)
        visibility = np.clip(1 - hidden, 0, 1)[:, None]
        legs, sides = (
            rng.random(phase.shape) < _SWAPPED_MOMENTS * (rng.random((count, 1)) < share)
            for share in (_LEG_SWAPS, _SIDE_SWAPS)
        )
        legs &= np.abs(flat[:, :, HIPS[0], 0] - flat[:, :, HIPS[1], 0]) < _IN_PROFILE
    # A near person fills more of the network's crop, so that errors are smaller in metres.
    errors *= np.interp(distance, [0, _FULL_ERROR_AT], [_LEAST_ERROR, 1]).astype(np.float32)
    points[..., :2] = (flat + errors) / distance
    points[..., VISIBILITY] = visibility * framed * (body[..., 2] > _NEAREST)
    points[legs] = points[legs][:, _LEGS_SWAPPED]
    points[sides] = points[sides][:, OTHER_SIDE]
    return points


def _gaussian_errors(
    extra: np.ndarray, phase: np.ndarray, rng: np.random.Generator, least: float = 1.0
) -> np.ndarray:
    """Metres [N, T, USED, 2], of `least` and `extra` [N, USED] times the usual size."""
    count, moments = phase.shape

    def normal(*shape: int) -> np.ndarray:
        return rng.standard_normal((count, *shape), np.float32)

    shape, phase = (len(USED), 2), phase[..., None, None]
    noise = _STAYING * normal(1, *shape) + _FRESH * normal(moments, *shape)
    noise += _DRIFTING * (np.cos(phase) * normal(1, *shape) + np.sin(phase) * normal(1, *shape))
    size = ERROR * np.exp(_ERROR_SPREAD * (normal(1) + normal(len(USED)))) * (least + extra)
    size *= np.where(LIMB & (rng.random(size.shape) < _WILD_SHARE), _WILD_ERROR, 1)
    noise *= size[:, None, :, None]
    noise[:, :, len(LIMBS) :] += noise[:, :, CARRIER[len(LIMBS) :]]
    return noise


def _self_occlusion(flat: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """How far [N, USED] limbs lie behind the trunk or their twin, from positions in metres."""
    trunk = SHOULDERS + HIPS
    top, bottom = flat[:, SHOULDERS].mean(1, keepdims=True), flat[:, HIPS].mean(1, keepdims=True)
    axis = bottom - top
    along = np.clip(((flat - top) * axis).sum(-1) / ((axis**2).sum(-1) + 1e-6), -0.3, 1.3)
    beside = np.linalg.norm(flat - top - along[..., None] * axis, axis=-1)
    behind = np.clip((depth - depth[:, trunk].mean(1, keepdims=True)) / _TRUNK_DEPTH, 0, 1)
    twin = np.linalg.norm(flat - flat[:, OTHER_SIDE], axis=-1)
    farther = np.clip((depth - depth[:, OTHER_SIDE]) / _TWIN_DEPTH, 0, 1)
    by_trunk = np.clip(2 - beside / _TRUNK_RADIUS, 0, 1)
    by_twin = np.clip(1 - twin / _TWIN_RADIUS, 0, _TWIN_COVER)
    return LIMB * np.maximum(behind * by_trunk, farther * by_twin)


def _framing(flat: np.ndarray, rng: np.random.Generator, cropping: Cropping) -> np.ndarray:
    """1 inside the picture and 0 outside, for positions [N, T, USED, 2] in metres."""
    count, now = len(flat), flat[:, 0]
    shoulders, low, high = now[:, SHOULDERS].mean(1), now.min(1), now.max(1)

    def edge(chance: float, start: np.ndarray, end: np.ndarray, beyond: float) -> np.ndarray:
        place = start + (end - start) * rng.random(count) ** 1.3
        return np.where(rng.random(count) < chance, place, beyond)[:, None, None]

    x, y, side = flat[..., 0], flat[..., 1], 0.02 + 0.25 * cropping.share
    highest = shoulders[:, 1] + cropping.highest
    lowest = np.minimum(high[:, 1], shoulders[:, 1] + cropping.lowest)
    inside = np.minimum(
        np.minimum(
            edge(cropping.share, highest, lowest, np.inf) - y,
            y - edge(side, low[:, 1], shoulders[:, 1] - 0.04, -np.inf),
        ),
        np.minimum(
            x - edge(side, low[:, 0], shoulders[:, 0], -np.inf),
            edge(side, high[:, 0], shoulders[:, 0], np.inf) - x,
        ),
    )
    return np.clip(inside / _EDGE + 0.5, 0, 1)

"""Learning the background from pictures that may all have somebody in them.

A median would keep whoever stays on the spot. Instead the people are cut out of every picture, by
their colours and their motion, and each pixel takes the commonest of the values left uncovered.
The two steps take turns. What is never uncovered stays untrusted.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.cues.silhouette import cutting, palettes, pixels
from kinemix.core.cues.silhouette.background import KNOWN, Background
from kinemix.core.cues.silhouette.blobs import (
    GAP,
    LEAST,
    despeckle,
    grow,
    main_pieces,
    overlaps,
    paint,
    pieces,
    surround,
)
from kinemix.core.cues.silhouette.standing import standing_people
from kinemix.core.cues.silhouette.zones import CORE
from kinemix.core.descriptors.outline import frame_mask

MOST = 24  # pictures; each takes one bit of a uint32
_ROUNDS = 4
_NEARLY_WHITE = 6  # grey levels below saturation, to which compression spreads what is burnt out
_ALIKE = -0.4  # mean odds over a neighbourhood, below which two views show the same
_MOSTLY = 0.7  # the share of the views in which scenery recurs, or from which a rare value differs
_RECURRING = 0.45  # the share of the views beyond which a value speaks for scenery
# That share's weight in log odds: in a flat place, and per level of contrast up to a limit.
_FLAT, _PER_LEVEL, _SHARP = 2.1, 0.09, 50
_UNLIKELY, _REMOTE = 0.2, 20  # log odds against a person: anywhere, and a picture away from motion
_BY_ZONE = np.array([-np.inf, -np.inf, -0.5, 2], np.float32)  # the least, on a detected person
_TRUSTED = 0.2  # the share of the views that must show a value uncovered, for full trust
_ASIDE = 0.17  # heights by which a figure must move to be clear of where it was
_LEFT_BEHIND = 4.0  # log odds against a pixel that stays when its figure has gone
# Beside the foremost piece, the share that another needs: of its change, area and rare pixels.
_MOVED_SHARE, _AREA_SHARE, _RARE_SHARE = 0.25, 0.1, 0.15


@dataclass(frozen=True)
class Survey:
    background: Background
    masks: np.ndarray  # [T, h, w] the people in each picture
    colours: np.ndarray  # their palette


def survey(pictures: list[np.ndarray]) -> Survey:
    """Learn from 3 to MOST reduced pictures of a still camera, in order."""
    first, count = pixels.to_planes(pictures[0]), len(pictures)
    nowhere = np.zeros(first.shape[1:], np.uint8)
    views = np.array([_expose_like(picture, first) for picture in pictures])
    noise = pixels.measure_noise(views[::2], np.roll(views[::2], count // 4 + 1, 0))
    precision, moving, moved = pixels.precision(first, noise), nowhere.copy(), nowhere.copy()
    for n, view in enumerate(views):
        odds = pixels.compare(view, views[n - count // 3][None], precision, pixels.WHITE)
        changed = (odds > pixels.CHANGED).view(np.uint8)
        moving |= changed
        moved |= main_pieces(despeckle(changed), GAP, _MOVED_SHARE, LEAST // 2)

    plate, trust = first.copy(), np.ones(nowhere.shape, np.float32)
    masks, colours = np.zeros((count, *moved.shape), np.uint8), palettes.empty_palette()
    upright = standing_people(pictures[0], views, precision, moving)
    if moved.any() or upright.any():
        box = surround(moved | upright.max(0), 0.2)
        part = np.ascontiguousarray(views[..., *box])
        plate[:, *box], trust[box], masks[:, *box], colours = _separate(
            part, moved[box], upright[:, *box], noise
        )
    return Survey(Background(plate, trust, noise), masks, colours)


def _expose_like(picture: np.ndarray, first: np.ndarray) -> np.ndarray:
    """A picture's planes at the exposure of `first`, which also fills in what is burnt out."""
    exposure = pixels.match_exposure(picture, first, np.zeros(first.shape[1:], np.uint8))
    planes = pixels.to_planes(picture, exposure)
    burnt = planes >= pixels.white_level(exposure, _NEARLY_WHITE)[:, None, None]
    return np.maximum(planes, first * burnt)


def _separate(
    views: np.ndarray, moved: np.ndarray, upright: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The plate, its trust, the masks and the people's palette, for planes [T, 3, h, w]."""
    count = len(views)
    alike, rare = _cross_compare(views, noise)
    support = np.bitwise_count(alike) / np.float32(count)
    bins = [palettes.colour_bins(view) for view in views]
    seeds, guesses = upright == CORE, _first_guesses(views, support, moved, upright)
    person = np.sum([palettes.palette(*pair) for pair in zip(bins, rare | seeds, strict=True)], 0)
    scene = palettes.palette(bins[0], (support[0] > _MOSTLY) & (grow(moved | upright[0], 6) == 0))

    numbers = np.arange(count, dtype=np.uint32)[:, None, None]
    plate, trust, masks = views[0], np.zeros(moved.shape, np.float32), np.empty_like(rare)
    left = np.zeros_like(guesses)
    for _ in range(_ROUNDS):
        colours, precision = palettes.colour_odds(person, scene), pixels.precision(plate, noise)
        person, scene = 0 * person, 0 * scene
        for n, view in enumerate(views):
            odds = pixels.compare(view, plate[None], precision, pixels.WHITE)
            prior = (guesses[n] - left[n]) * (1 - trust)
            evidence = cutting.weigh(odds, bins[n], colours, prior, trust)
            masks[n] = _moving_pieces(cutting.cut(evidence, view, plate, trust), rare[n])
            if n % 2 == 0:
                sure = (odds > pixels.SURE) & (trust > KNOWN) if trust.any() else rare[n]
                person += palettes.person_colours(bins[n], masks[n], sure | seeds[n])
                scene += palettes.scene_colours(bins[n], masks[n])
        left = np.maximum(left, np.float32(_LEFT_BEHIND) * _left_behind(masks, alike))
        free = np.array([1 - grow(mask, 1) for mask in masks])
        votes = np.bitwise_count(alike & (free << numbers).sum(0, np.uint32)) * free
        most, best = np.divmod((votes * np.uint32(MOST) + numbers).max(0), MOST)
        plate = np.take_along_axis(views, best[None, None], 0)[0]
        trust = np.minimum(most / (_TRUSTED * count), 1).astype(np.float32)
    return plate, trust, masks, person


def _first_guesses(
    views: np.ndarray, support: np.ndarray, moved: np.ndarray, upright: np.ndarray
) -> np.ndarray:
    """The odds [T, h, w] of a person, before colours are known."""
    remote = np.minimum(cv2.distanceTransform(1 - moved, cv2.DIST_L2, 3) / max(moved.shape), 1)
    # A value that recurs is likelier to be scenery, above all on an edge: people always sway.
    contrast = np.minimum([pixels.contrast(view[1]) for view in views], _SHARP)
    odds = (_RECURRING - support) * (contrast * np.float32(_PER_LEVEL) + _FLAT)
    return np.maximum(odds - (_UNLIKELY + _REMOTE * remote), _BY_ZONE.take(upright))


def _cross_compare(views: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """For each view's pixels: bits for the views that are alike, and whether most are far off."""
    count, shape = len(views), views.shape[2:]
    alike, far = np.zeros((count, *shape), np.uint32), np.zeros((count, *shape), np.uint8)
    precisions = [pixels.precision(view, noise) for view in views]
    for n, view in enumerate(views):
        alike[n] |= 1 << n
        for m in range(n):
            precision = np.maximum(precisions[n], precisions[m])
            odds = pixels.compare(view, views[m : m + 1], precision, pixels.WHITE)
            same = (cv2.blur(np.minimum(odds, pixels.CHANGED), (3, 3)) < _ALIKE).astype(np.uint32)
            alike[n] |= same << m
            alike[m] |= same << n
            far[[n, m]] += odds > pixels.SURE
    return alike, np.array([despeckle((f > _MOSTLY * (count - 1)).view(np.uint8)) for f in far])


def _left_behind(masks: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """Which pixels [T, h, w] of the largest figure stay the same when it has moved well aside."""
    largest = [main_pieces(mask, GAP, 1) for mask in masks]
    frames = np.array([frame_mask(mask) if mask.any() else [np.nan] * 4 for mask in largest])
    aside = np.abs(frames[:, 0] - frames[:, :1]) > _ASIDE * np.maximum(frames[:, 2], frames[:, 2:3])
    bits = (aside << np.arange(len(masks))).sum(1).astype(np.uint32)
    return (np.bitwise_count(alike & bits[:, None, None]) > 1) & (np.array(largest) > 0)


def _moving_pieces(mask: np.ndarray, rare: np.ndarray) -> np.ndarray:
    """Without the pieces that are small, or that look the same in most views."""
    runs, areas = pieces(mask, GAP)
    motion = overlaps(runs, len(areas), rare, 0, 0)
    large = areas >= max(_AREA_SHARE * areas.max(initial=0), LEAST)
    return paint(runs, large & (motion >= _RARE_SHARE * motion.max(initial=0)), mask.shape)

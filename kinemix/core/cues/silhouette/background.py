"""The non-parametric background model: a few recent samples of every pixel."""

import numpy as np
from numba import njit

from kinemix.core.cues.silhouette import pixels
from kinemix.core.cues.silhouette.alignment import find_corners, find_motion, warp
from kinemix.core.cues.silhouette.blobs import surround

SAMPLES = 4
KNOWN = 0.5  # the trust above which the plate is taken for scenery
_TRUST_STEP = 0.25  # what each update adds; with less, a pixel has never been uncovered
_STEADY = 1.0  # odds against the last update below which a pixel has not changed
_NOISE_PERIOD, _CORNER_PERIOD = 4, 50  # updates between measurements of each
_ROW_STEP = 3  # between the rows in which an outline's contrast is measured
_FAINT = 500 / _ROW_STEP  # summed contrast that noise alone can give an outline


class Background:
    """A pixel is background if it is near any of its samples, or a shadow of one.

    The first sample, the *plate*, follows the median and the others are replaced in turn. All keep
    the exposure of the first picture, to which later ones are matched.
    """

    def __init__(self, plate: np.ndarray, trust: np.ndarray | None = None, noise: float = 1.5):
        """Start from the planes `plate`. `trust` [h, w] is 0 where they may show a person."""
        self.samples = np.repeat(plate[None], SAMPLES, 0)
        self.trust = np.ones(plate.shape[1:], np.float32) if trust is None else trust
        self.stillness = np.zeros(plate.shape[1:], np.uint8)  # updates since each pixel changed
        self._noise, self._last, self._updates = noise, plate, 0
        self._precision = pixels.precision(plate, noise)
        self._corners = self._find_corners()

    @property
    def plate(self) -> np.ndarray:
        return self.samples[0]

    def compare(self, picture: np.ndarray, busy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The planes of a BGR `picture` and their odds. `busy` masks where people were."""
        exposure = pixels.match_exposure(picture, self.plate, busy)
        planes, white = pixels.to_planes(picture, exposure), pixels.white_level(exposure)
        return planes, pixels.compare(planes, self.samples, self._precision, white)

    def misfit(self, odds: np.ndarray, busy: np.ndarray) -> tuple[float, float]:
        """The shares of the scene's corners, and of its area, that no longer match."""
        return _misfit(odds, busy, self._corners)

    def find_motion(self, planes: np.ndarray) -> np.ndarray | None:
        return find_motion(self.plate[1], planes[1], self._corners)

    def move(self, motion: np.ndarray, planes: np.ndarray) -> None:
        """Follow a bumped camera, which now sees `planes`."""
        self.samples[:] = [
            warp(old, motion, new) for old, new in zip(self.plate, planes, strict=True)
        ]
        self.trust = warp(self.trust, motion, np.ones_like(self.trust))
        self._precision = pixels.precision(self.plate, self._noise)
        self._corners = self._find_corners()

    def learn(self, planes: np.ndarray, odds: np.ndarray, free: np.ndarray) -> None:
        """Update from `planes` where the mask `free` says that nobody is."""
        self._updates += 1
        change = pixels.compare(planes, self._last[None], self._precision, pixels.WHITE)
        self._last, due = planes, 1 + self._updates % (SAMPLES - 1)
        _learn(self.samples, self.trust, self.stillness, planes, odds, change, free, due)
        if self._updates % _NOISE_PERIOD == _NOISE_PERIOD // 2:
            self._noise += 0.5 * (pixels.measure_noise(planes, self.plate) - self._noise)
            self._precision = pixels.precision(self.plate, self._noise)
        if self._updates % _CORNER_PERIOD == 0:
            self._corners = self._find_corners()

    def presence(self, planes: np.ndarray, mask: np.ndarray) -> float:
        """How much sharper the outline of `mask` is in `planes` than in the plate.

        It is well above 1 where something has arrived, and below 1 where something has left.
        """
        box = surround(mask, 0)
        outline = pixels.contrast(mask[box])
        now, before = (
            _contrast_along(outline, view, box[1].start, box[0].start)
            for view in (planes, self.plate)
        )
        return (now + _FAINT) / (before + _FAINT)

    def _find_corners(self) -> np.ndarray:
        return find_corners(self.plate[1], (self.trust > KNOWN).view(np.uint8))


@njit(cache=True, nogil=True)
def _learn(
    samples: np.ndarray,
    trust: np.ndarray,
    stillness: np.ndarray,
    planes: np.ndarray,
    odds: np.ndarray,
    change: np.ndarray,
    free: np.ndarray,
    due: int,
) -> None:
    """Update the first three in place. `change` is the odds against the last update's planes."""
    known, here = samples.reshape(SAMPLES, 3, -1), planes.reshape(3, -1)
    trusts, still, open_ = trust.reshape(-1), stillness.reshape(-1), free.reshape(-1)
    unlike, changes = odds.reshape(-1), change.reshape(-1)
    hidden, replaced = np.empty_like(open_), np.empty_like(open_)
    for i in range(len(open_)):
        still[i] = (min(still[i], 254) + 1) * (changes[i] < np.float32(_STEADY))
    # What was hidden so far, or has come to rest, takes the plate's place at once.
    for i in range(len(open_)):
        hidden[i] = open_[i] & (trusts[i] < np.float32(_TRUST_STEP))
        replaced[i] = hidden[i] | open_[i] & (unlike[i] > 0) & (still[i] > 1)
    for i in range(len(open_)):
        trusts[i] = min(trusts[i] + np.float32(_TRUST_STEP) * np.float32(open_[i]), np.float32(1))
    for channel in range(3):
        plane, plate = here[channel], known[0, channel]
        for i in range(len(plate)):
            plate[i] += (open_[i] & (plane[i] > plate[i])) - (open_[i] & (plane[i] < plate[i]))
        for number in range(SAMPLES):
            sample = known[number, channel]
            where = replaced if number == 0 else open_ if number == due else hidden
            for i in range(len(sample)):
                new, old = plane[i], sample[i]
                sample[i] = new if where[i] else old


@njit(cache=True, nogil=True)
def _contrast_along(outline: np.ndarray, planes: np.ndarray, left: int, top: int) -> int:
    """The summed `pixels.contrast` of `planes` under a mask whose corner is at (left, top)."""
    total, (_, height, width) = 0, planes.shape
    for y in range(top, top + outline.shape[0], _ROW_STEP):
        for x in range(left, left + outline.shape[1]):
            for channel in range(3 if outline[y - top, x - left] else 0):
                low = high = planes[channel, y, x]
                for row in (max(y - 1, 0), y, min(y + 1, height - 1)):
                    for column in (max(x - 1, 0), x, min(x + 1, width - 1)):
                        level = planes[channel, np.uint64(row), np.uint64(column)]
                        low, high = min(low, level), max(high, level)
                total += int(np.int64(high - low))
    return total


@njit(cache=True, nogil=True)
def _misfit(odds: np.ndarray, busy: np.ndarray, corners: np.ndarray) -> tuple[float, float]:
    # The counts start above zero, so that a few corners or pixels cannot make a large share.
    moved, tried, changed, seen = 0, 4, 0, 100
    for i in range(len(corners)):
        x, y = int(corners[i, 0]), int(corners[i, 1])
        if not busy[y, x]:
            moved, tried = moved + (max(odds[y, x], odds[y - 1, x], odds[y, x - 1]) > 0), tried + 1
    for y in range(0, odds.shape[0], 6):
        for x in range(0, odds.shape[1], 6):
            if not busy[y, x]:
                changed, seen = changed + (odds[y, x] > 0), seen + 1
    return moved / tried, changed / seen

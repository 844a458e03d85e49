"""The non-parametric background model: a few recent samples of every pixel."""

import cv2
import numpy as np
from numba import njit

from kinemix.core.cues.silhouette import pixels
from kinemix.core.cues.silhouette.alignment import find_corners, find_motion, warp
from kinemix.core.cues.silhouette.blobs import surround

SAMPLES = 4


class Background:
    """A pixel is background if it is near any of its samples, or a shadow of one.

    The first sample, the *plate*, follows the median and the others are replaced in turn. All keep
    the exposure of the first picture, to which later ones are matched.
    """

    def __init__(self, plate: np.ndarray, trust: np.ndarray | None = None, noise: float = 1.5):
        """Start from the planes `plate`. `trust` [h, w] is 0 where they may show a person."""
        self.samples = np.repeat(plate[None], SAMPLES, 0)
        self.trust = np.ones(plate.shape[1:], np.float32) if trust is None else trust
        self.stillness = np.zeros(plate.shape[1:], np.uint8)  # lessons since each pixel changed
        self._noise, self._last, self._lessons = noise, plate, 0
        self._precision = pixels.precision(plate, noise)
        self._corners = self._find_corners()

    @property
    def plate(self) -> np.ndarray:
        return self.samples[0]

    def compare(self, picture: np.ndarray, busy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The planes of a BGR `picture` and their odds. `busy` masks where people were."""
        exposure = pixels.match_exposure(picture, self.plate, busy)
        planes, white = (pixels.to_planes(p, exposure) for p in (picture, pixels.WHITE[None, None]))
        return planes, pixels.compare(planes, self.samples, self._precision, white.ravel())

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
        """Take a lesson from `planes` where the mask `free` says that nobody is."""
        self._lessons += 1
        steady = pixels.compare(planes, self._last[None], self._precision, pixels.WHITE) < 1
        self.stillness = (np.minimum(self.stillness, 200) + 1) * steady
        self._last = planes
        # What was hidden so far, or has come to rest, takes the plate's place at once.
        hidden = free & (self.trust < 0.25)
        replaced = hidden | free & (odds > 0) & (self.stillness > 1)
        for channel, plane in enumerate(planes):
            plate = self.plate[channel]
            plate += free & (plane > plate)
            plate -= free & (plane < plate)
            cv2.copyTo(plane, replaced, plate)
            for number in range(1, SAMPLES):
                due = number == 1 + self._lessons % (SAMPLES - 1)
                cv2.copyTo(plane, free if due else hidden, self.samples[number, channel])
        self.trust = np.minimum(self.trust + np.float32(0.25) * free, 1)
        if self._lessons % 4 == 2:
            self._noise += 0.5 * (pixels.measure_noise(planes, self.plate) - self._noise)
            self._precision = pixels.precision(self.plate, self._noise)
        if self._lessons % 50 == 0:
            self._corners = self._find_corners()

    def presence(self, planes: np.ndarray, mask: np.ndarray) -> float:
        """How much sharper the outline of `mask` is in `planes` than in the plate.

        It is well above 1 where something has arrived, and below 1 where something has left.
        """
        box = surround(mask, 0)
        outline = pixels.contrast(mask[box])
        now, before = (
            sum(cv2.norm(pixels.contrast(plane[box]), cv2.NORM_L1, outline) for plane in view)
            for view in (planes, self.plate)
        )
        return float((now + 500) / (before + 500))

    def _find_corners(self) -> np.ndarray:
        return find_corners(self.plate[1], (self.trust > 0.5).view(np.uint8))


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

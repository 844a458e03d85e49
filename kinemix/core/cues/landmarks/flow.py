"""Carrying landmarks from frame to frame by optical flow."""

import cv2
import numpy as np

from kinemix.core.descriptors.landmarks import LIMBS, USED

_SIZE = 256  # pixels along the patch's longer side
_DRAG = 1.15  # the still background around a limb holds its flow back by about this much
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
# Points too small to follow on their own move with a neighbour in USED.
_LEADER = np.array([0, 2, 2, 2, 5, 5, 5, *range(7, 17), *[15, 16] * 3, *range(23, 33)])
_FOLLOWED = np.intersect1d(USED, _LEADER)
_SLOT = np.searchsorted(_FOLLOWED, _LEADER)


class Flow:
    """Follows a keyframe's landmarks [33, 3] in a patch that stays fixed around them."""

    def __init__(self, image: np.ndarray, points: np.ndarray, velocity: np.ndarray) -> None:
        self.points, self.velocity = points.copy(), velocity  # [33, 2] pixels per second
        self._seen = points[_FOLLOWED, 2] > 0.15
        seen = points[points[:, 2] > 0.15, :2]
        low, high = seen.min(0), seen.max(0)
        self._scale = min(float(1.5 * (high - low).max() + 40) / _SIZE, *image.shape[:2])
        margin = (_SIZE * self._scale - (high - low).max()) / 2
        corners = low - margin, high + margin
        # Far faster to cut than a square that may reach beyond the picture.
        size = np.array(image.shape[1::-1])
        first = np.clip(corners[0], 0, np.maximum(size - self._scale, 0)).astype(int)
        (left, top), (right, bottom) = (
            first,
            np.maximum(corners[1], first + self._scale + 1).astype(int),
        )
        self._box = np.s_[top:bottom, left:right]
        self._origin = (first + (self._scale - 1) / 2).astype(np.float32)  # of the first pixel
        self._patch = self._cut(image)
        self.drift = 0.0  # grows as points move fast or change their look

    def step(self, image: np.ndarray, elapsed: float) -> None:
        patch = self._cut(image)
        start = (self.points[_FOLLOWED, :2] - self._origin) / self._scale
        guess = start + (0.7 * elapsed / self._scale * self.velocity[_FOLLOWED]).astype(np.float32)
        end, found, error = cv2.calcOpticalFlowPyrLK(
            self._patch,
            patch,
            start,
            guess.copy(),
            winSize=(11, 11),
            maxLevel=2,
            criteria=_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        good = (found[:, 0] > 0) & self._seen & (np.abs(end - guess).max(1) < 16)
        shift = np.where(good[:, None], end, guess) - start
        if good.any():
            shift[~self._seen] = shift[good].mean(0)
        trouble = np.where(good, np.hypot(*shift.T) / 12 + error[:, 0] / 60, 0.6) * self._seen
        self.drift += float(np.sort(trouble[_SLOT[LIMBS]])[-2:].mean())
        shift = shift[_SLOT] * self._scale * _DRAG
        self.points[:, :2] += shift
        self.velocity, self._patch = shift / elapsed, patch

    def _cut(self, image: np.ndarray) -> np.ndarray:
        patch = cv2.resize(image[self._box], None, fx=1 / self._scale, fy=1 / self._scale)
        return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)

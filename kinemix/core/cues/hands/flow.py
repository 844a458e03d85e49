"""Carrying a hand from a keyframe by optical flow, and noticing when it has changed."""

import cv2
import numpy as np

_SIZE, _PALM = 72, 18.0  # pixels of the patch, and of a palm's length in it
_FOLLOWED = [0, 2, 4, 5, 6, 8, 10, 12, 13, 14, 16, 17, 20]  # neighbours' windows would overlap
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
# Each of these alone is a `change` of 1.
_BENT = 0.2  # palm lengths that the two freest points have moved within the hand
_TRAVELLED = 2.0  # palm lengths that the hand has moved
_RESHADED = 30.0  # grey levels by which the points' windows differ


class HandFlow:
    """Moves a keyframe's points [21, 3] as a whole. Each frame is compared with the keyframe."""

    def __init__(self, image: np.ndarray, points: np.ndarray, palm: float) -> None:
        """`palm` is the palm's length in pixels, were it seen flat."""
        self._points, self._zoom = points, palm / _PALM
        self._corner = points[:, :2].mean(0) - self._zoom * _SIZE / 2
        self._start = ((points[_FOLLOWED, :2] - self._corner) / self._zoom).astype(np.float32)
        self.shift = np.zeros(2)  # pixels since the keyframe
        self.change = 0.0  # from 1 on, the keyframe no longer describes the hand
        self._patch = self._cut(image)

    @property
    def points(self) -> np.ndarray:
        return self._points + np.append(self.shift, 0)

    def step(self, image: np.ndarray, guess: np.ndarray) -> None:
        """Follow the hand, which has moved by about `guess` [2] pixels since the last frame."""
        self.shift = self.shift + guess
        end, found, error = cv2.calcOpticalFlowPyrLK(  # type: ignore[call-overload]
            self._patch,
            self._cut(image),
            self._start,
            None,
            winSize=(9, 9),
            maxLevel=2,
            criteria=_CRITERIA,
        )
        moves = end - self._start
        middle = np.sort(moves, 0)[len(moves) // 2]
        strays = np.hypot(*(moves - middle).T) / _PALM
        if np.count_nonzero(strays < _BENT) > len(strays) / 2:  # or the flow is lost
            self.shift += middle * self._zoom
        self.change = float(
            np.sort(strays)[-2] / _BENT
            + np.hypot(*self.shift) / (self._zoom * _PALM * _TRAVELLED)
            + np.where(found, error, _RESHADED).mean() / _RESHADED
        )

    def _cut(self, image: np.ndarray) -> np.ndarray:
        warp = np.column_stack([np.eye(2) * self._zoom, self._corner + self.shift])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(
            image, warp, (_SIZE, _SIZE), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)

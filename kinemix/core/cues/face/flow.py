"""Carrying a keyframe's face landmarks by Kanade, Lucas and Tomasi's tracker."""

import cv2
import numpy as np

from kinemix.core.cues.face import points
from kinemix.core.cues.face.mesh import crop_around
from kinemix.core.cues.face.shapes import ShapeFit, ShapeSpace

_SIZE = 112  # of the patch, in pixels; an eye is about 13 wide
_WINDOW, _LEVELS = (9, 9), 2
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)
_DEVIATION = 0.3  # of a followed point, in pixels of the patch
_LEAST_TRUSTED = 0.6  # the share of the points that must move as one face
# Lids and lips close too fast, and lie too near each other, for flow to follow. So the network is
# due when their look has changed, by this share of the face's contrast more than the others' has.
_QUICK = points.named("iris", "upper_lip_inside", "lower_lip_inside")
_CHANGES = np.array([0.1, 0.1, 0.07, 0.07])
# Flow sees only two thirds of a turn. It is trusted until a depth changes by these pixels: 3°.
_DEEPER = 1.5


class FaceFlow:
    """Every frame is matched with the keyframe itself, so errors do not add up."""

    def __init__(self, space: ShapeSpace, image: np.ndarray, landmarks: np.ndarray) -> None:
        self._warp = crop_around(landmarks) / [_SIZE, _SIZE, 1]
        self._scale = float(np.hypot(*self._warp[:, 0]))
        self._patch = self._cut(image)
        self._contrast = float(
            self._patch[_SIZE // 4 : -_SIZE // 4, _SIZE // 4 : -_SIZE // 4].std()
        )
        self._start = self._guess = self._to_patch(landmarks)
        self._fit, self._depths = ShapeFit(space, landmarks, points.TEXTURED), landmarks[:, 2]

    def step(self, image: np.ndarray, visible: np.ndarray) -> tuple[np.ndarray, bool]:
        """The landmarks [P, 3] in `image`, and whether they are good without a new keyframe.

        Only those that are `visible` [P] are followed.
        """
        end, statuses, errors = cv2.calcOpticalFlowPyrLK(
            self._patch,
            self._cut(image),
            self._start,
            self._guess.copy(),
            winSize=_WINDOW,
            maxLevel=_LEVELS,
            criteria=_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        visible, found = visible[points.TEXTURED], statuses[:, 0] > 0
        # Landmarks put a pixel's centre at +0.5, and OpenCV at 0.
        pixels = end @ self._warp[:, :2].T + self._warp[:, 2] + 0.5
        landmarks, trust = self._fit(pixels, 1.0 * found * visible, _DEVIATION * self._scale)
        self._guess = self._to_patch(landmarks)
        errors = np.where(found, errors[:, 0], 255)
        changes = (errors[_QUICK] - np.median(errors)) * visible[_QUICK]
        turned = np.abs(landmarks[:, 2] - self._depths).max() > _DEEPER * self._scale
        changed = (changes > _CHANGES * self._contrast).any()
        return landmarks, bool(trust[visible].mean() > _LEAST_TRUSTED and not (turned or changed))

    def _to_patch(self, landmarks: np.ndarray) -> np.ndarray:
        offsets = landmarks[points.TEXTURED, :2] - 0.5 - self._warp[:, 2]
        return (offsets @ self._warp[:, :2] / self._scale**2).astype(np.float32)

    def _cut(self, image: np.ndarray) -> np.ndarray:
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        patch = cv2.warpAffine(image, self._warp, (_SIZE, _SIZE), flags=flags, borderMode=border)
        return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)

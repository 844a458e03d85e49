"""Telling a person from a picture of one, or from furniture.

However the camera moves, a picture stays rigid with the wall around it. A person sways.
"""

import cv2
import numpy as np

from kinemix.core.cues.base import Detection
from kinemix.core.cues.region import Region

_SIZE = 192  # pixels along the patch; one is about 12 mm on the person
_PERIOD = 0.12  # seconds between checks
_NEAR_BODY = 0.07  # sides of the patch from a keypoint within which a corner is on the body
_SWAY = 0.6  # pixels by which a corner must leave the wall's motion; compression does up to 0.3
_MATCHED = 12.0  # grey levels by which a corner's surroundings may differ and still be the same
_GESTURE = 0.06  # sides by which keypoints must have moved, where corners cannot be matched
_PROOF = 3  # checks that must show movement, less those between that do not


class Liveness:
    """Compares a person's first picture with later ones, until they have been seen to move."""

    def __init__(self, image: np.ndarray, first: Detection) -> None:
        self._first, self._time, self._score = first, first.time, 0
        self._patch = _cut(image, first.region)
        corners = cv2.goodFeaturesToTrack(self._patch, 120, 0.01, 5)
        self._corners = np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]
        seen = first.keypoints[first.keypoints[:, 2] > 0.5, :2]
        body = (seen - first.region.centre) / first.region.side + 0.5
        apart = np.linalg.norm(self._corners[:, None] / _SIZE - body, axis=-1)
        self._on_body = (apart < _NEAR_BODY).any(1)

    def check(self, image: np.ndarray, detection: Detection) -> bool:
        """Whether, with this further picture, it is proved that the person moves."""
        if abs(detection.time - self._time) > _PERIOD:
            self._time = detection.time
            self._score = max(self._score + (1 if self._differs(image, detection) else -1), 0)
        return self._score >= _PROOF

    def _differs(self, image: np.ndarray, detection: Detection) -> bool:
        first = self._first
        shifts = detection.keypoints[:, :2] - first.keypoints[:, :2]
        if self._on_body.any():
            patch = _cut(image, first.region.moved(np.median(shifts, 0)))
            moved, found, error = cv2.calcOpticalFlowPyrLK(
                self._patch, patch, self._corners, self._corners.copy(), winSize=(9, 9), maxLevel=2
            )
            matched = (found[:, 0] > 0) & (error[:, 0] < _MATCHED)
            start, end, on_body = self._corners[matched], moved[matched], self._on_body[matched]
            if matched.sum() >= 8 and on_body.sum() > 0.6 * self._on_body.sum():
                wall = cv2.findHomography(start, end, cv2.LMEDS)[0]
                if wall is not None:
                    miss = np.linalg.norm(cv2.perspectiveTransform(start[None], wall) - end, axis=2)
                    return bool((miss[0, on_body] > _SWAY).mean() > 0.25)
        seen = np.minimum(detection.keypoints[:, 2], first.keypoints[:, 2]) > 0.5
        return bool((np.linalg.norm(shifts[seen], axis=1) > _GESTURE * first.region.side).sum() > 1)


def _cut(image: np.ndarray, region: Region) -> np.ndarray:
    """The upright square of `region` in grey, sampled twice as finely first, against aliasing."""
    pitch, (left, top) = region.side / (2 * _SIZE), region.centre - region.side / 2
    warp = np.array([[pitch, 0, left], [0, pitch, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(image, warp, (2 * _SIZE,) * 2, None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY), (_SIZE, _SIZE))

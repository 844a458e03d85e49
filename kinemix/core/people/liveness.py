"""Telling a person from a picture of one, or from furniture.

However the camera moves, a picture stays rigid with the wall around it. A person sways.
"""

import cv2
import numpy as np

from kinemix.core.cues.base import Detection
from kinemix.core.cues.region import Region

_SIZE = 192  # pixels along the patch; one is about 12 mm on the person
_PERIOD = 0.12  # seconds between checks
_NEAR_BODY = 0.07  # sides of the region from a keypoint within which a corner is on the body
_SWAY = 0.15  # pixels by which the body must miss the wall's motion, beyond the wall's own noise
_FEWEST = 8  # corners that it takes to measure that
_MATCHED = 12.0  # grey levels by which a corner's surroundings may differ and still be the same
_GESTURE = 0.06  # sides by which a keypoint must have moved to make a gesture
_PROOF = 3  # checks that must show movement, less those between that do not


class Liveness:
    """Compares a person's first picture with later ones, until they have been seen to move."""

    def __init__(self, image: np.ndarray, first: Detection) -> None:
        self._first, self._time, self._score = first, first.time, 0
        seen = first.keypoints[first.keypoints[:, 2] > 0.3, :2]
        centre = seen.mean(0) if len(seen) else first.region.centre
        self._square = Region.of(centre, min(first.region.side, max(image.shape)))
        self._patch = _cut(image, self._square)
        corners = cv2.goodFeaturesToTrack(self._patch, 120, 0.01, 5)
        self._corners = np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]
        pixels = centre + (self._corners / _SIZE - 0.5) * self._square.side
        apart = np.linalg.norm(pixels[:, None] - seen, axis=-1)
        self._on_body = (apart < _NEAR_BODY * first.region.side).any(1)

    def check(self, image: np.ndarray, detection: Detection, crowded: bool) -> bool:
        """Whether, with this further picture, it is proved that the person moves.

        If `crowded`, what moves in the picture may be somebody else.
        """
        if abs(detection.time - self._time) > _PERIOD:
            self._time, first = detection.time, self._first
            shifts = detection.keypoints[:, :2] - first.keypoints[:, :2]
            shift = np.median(shifts, 0)
            sways = None if crowded else self._sways(image, shift)
            # Where the pictures could be matched, a shift of the whole is the camera's.
            seen = np.minimum(detection.keypoints[:, 2], first.keypoints[:, 2]) > 0.5
            moved = np.linalg.norm(shifts[seen] - (0 if sways is None else shift), axis=1)
            trusted = (detection.sure and detection.steady) or (sways is None and not crowded)
            moves = sways or (trusted and (moved > _GESTURE * first.region.side).any())
            self._score = max(self._score + (1 if moves else -1), 0)
        return self._score >= _PROOF

    def _sways(self, image: np.ndarray, shift: np.ndarray) -> bool | None:
        """Whether the body has left the wall's motion, or None if it has changed too much."""
        if not self._on_body.any():
            return None
        patch = _cut(image, self._square.moved(shift))
        moved, found, error = cv2.calcOpticalFlowPyrLK(
            self._patch, patch, self._corners, self._corners.copy(), winSize=(9, 9), maxLevel=2
        )
        matched = (found[:, 0] > 0) & (error[:, 0] < _MATCHED)
        start, end, on_body = self._corners[matched], moved[matched], self._on_body[matched]
        if matched.sum() < _FEWEST or on_body.sum() < 0.6 * self._on_body.sum():
            return None
        if (wall := cv2.findHomography(start, end, cv2.LMEDS)[0]) is None:
            return None
        miss = np.linalg.norm(cv2.perspectiveTransform(start[None], wall)[0] - end, axis=1)
        noise = np.percentile(miss[~on_body], 75) if (~on_body).sum() >= _FEWEST else _SWAY
        return bool(np.percentile(miss[on_body], 75) > _SWAY + 1.2 * noise)


def _cut(image: np.ndarray, region: Region) -> np.ndarray:
    """The upright square of `region` in grey, sampled twice as finely first, against aliasing."""
    pitch, (left, top) = region.side / (2 * _SIZE), region.centre - region.side / 2
    warp = np.array([[pitch, 0, left], [0, pitch, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(image, warp, (2 * _SIZE,) * 2, None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY), (_SIZE, _SIZE))

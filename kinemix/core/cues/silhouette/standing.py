"""Finding what motion does not reveal of a standing person, such as the legs of one who waves."""

import cv2
import numpy as np

from kinemix.core.cues.pedestrians import SURE, find_people
from kinemix.core.cues.silhouette import pixels
from kinemix.core.cues.silhouette.blobs import LEAST, surround
from kinemix.core.cues.silhouette.zones import CORE, LIMB

_SCORE = 0.4  # of the detector, below which most boxes are clutter
# Ellipses in a detection, in its heights: how far down the centre is, and the width and height.
_ELLIPSES = ((LIMB, 0.5, (0.36, 1.05)), (CORE, 0.43, (0.11, 0.68)))
_REACH = 0.6  # heights from a person's middle to their fingertips
_GESTURE, _WITHIN_REACH = 0.25, 0.8  # heights squared that arms sweep, and the share in reach
_ON_BODY = 0.6  # the share of any other motion that must lie on the person
_STAYING, _USUALLY = 0.45, 0.7  # shares: of the trunk that stays put, and of the views for a pixel


def standing_people(
    picture: np.ndarray, views: np.ndarray, precision: np.ndarray, moving: np.ndarray
) -> np.ndarray:
    """Zones [T, h, w], as `draw_body` has them, of the people detected in the first view.

    Only pixels that stay put are marked. What is `moving` must lie mostly on a detection or
    within its reach: else it may be a poster or a coat that somebody passes.
    """
    zones = np.zeros((len(views), *moving.shape), np.uint8)
    if not moving.any():
        return zones
    columns = surround(moving, _REACH)[1]
    region = np.array([columns.start, 0, columns.stop, len(moving)])
    for left, top, right, bottom, score in find_people(picture, region, threshold=_SCORE):
        height, figure = bottom - top, np.zeros_like(moving)
        for zone, middle, size in _ELLIPSES:
            centre = (left + right) / 2, top + middle * height
            cv2.ellipse(figure, (centre, np.multiply(size, height).tolist(), 0), zone, cv2.FILLED)
        own, total = np.count_nonzero(moving * figure), np.count_nonzero(moving)
        reach = _REACH * height
        nearby = moving[:, max(int(centre[0] - reach), 0) : int(centre[0] + reach)]
        gesturing = total < _GESTURE * height**2 and nearby.sum() > _WITHIN_REACH * total
        if own > LEAST / 4 and (gesturing or (own > _ON_BODY * total and score > SURE)):
            odds = [pixels.compare(view, views[:1], precision, pixels.WHITE) for view in views]
            same = np.less(odds, pixels.SURE)
            if same[:, figure == CORE].mean() > _STAYING:
                zones = np.maximum(zones, (same & (same.mean(0) > _USUALLY)) * figure)
    return zones

"""Finding what motion does not reveal of a standing person, such as the legs of one who waves."""

import cv2
import numpy as np

from kinemix.core.cues.pedestrians import SURE, find_people
from kinemix.core.cues.silhouette import pixels
from kinemix.core.cues.silhouette.blobs import LEAST, surround
from kinemix.core.cues.silhouette.body import CORE, LIMB


def standing_people(
    picture: np.ndarray, views: np.ndarray, precision: np.ndarray, stirred: np.ndarray
) -> np.ndarray:
    """Zones [T, h, w], as `draw_body` has them, of the people detected in the first view.

    Only pixels that stay put are marked. What has `stirred` must lie mostly on a detection or
    within its reach: else it may be a poster or a coat that somebody passes.
    """
    zones = np.zeros((len(views), *stirred.shape), np.uint8)
    if not stirred.any():
        return zones
    columns = surround(stirred, 0.6)[1]
    region = np.array([columns.start, 0, columns.stop, len(stirred)])
    for left, top, right, bottom, score in find_people(picture, region, threshold=0.4):
        height, figure = bottom - top, np.zeros_like(stirred)
        for zone, middle, size in ((LIMB, 0.5, (0.36, 1.05)), (CORE, 0.43, (0.11, 0.68))):
            centre = (left + right) / 2, top + middle * height
            cv2.ellipse(figure, (centre, np.multiply(size, height).tolist(), 0), zone, cv2.FILLED)
        own, total = np.count_nonzero(stirred * figure), np.count_nonzero(stirred)
        nearby = stirred[:, max(int(centre[0] - 0.6 * height), 0) : int(centre[0] + 0.6 * height)]
        gesturing = total < 0.25 * height**2 and nearby.sum() > 0.8 * total
        if own > LEAST / 4 and (gesturing or (own > 0.6 * total and score > SURE)):
            odds = [pixels.compare(view, views[:1], precision, pixels.WHITE) for view in views]
            same = np.less(odds, pixels.SURE)
            if same[:, figure == CORE].mean() > 0.45:
                zones = np.maximum(zones, (same & (same.mean(0) > 0.7)) * figure)
    return zones

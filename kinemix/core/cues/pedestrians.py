"""OpenCV's HOG detector of upright people, searched at a bounded cost."""

from functools import cache

import cv2
import numpy as np

from kinemix.core.errors import KinemixError
from kinemix.core.video.sizes import shrink

if not hasattr(cv2, "HOGDescriptor"):  # any other OpenCV package overwrites ours
    raise KinemixError(
        f"OpenCV {cv2.__version__} has no person detector. Bring back version 4 with: "
        'pip install --force-reinstall --no-deps "opencv-python-headless<5"'
    )

SURE = 1.0  # clutter seldom scores this high
_WINDOW = np.array([64, 128])  # the detector's, in pixels
_PERSON = np.array([40, 100])  # who stands in the middle of it
_MARGIN = 16  # lets people touch the picture's edge; more would pass for upright stripes
_STEP = 1.16  # between one height and the next
_MOST_PIXELS = 200_000  # searched at any one height


def find_people(
    image: np.ndarray,
    region: np.ndarray | None = None,
    heights: np.ndarray | None = None,
    threshold: float = 0.0,
) -> np.ndarray:
    """Boxes [K, 5] of (left, top, right, bottom, score) in pixels, the best first.

    They lie in `region` (left, top, right, bottom), around people of about the given `heights`, by
    default `search_heights`. The score is the distance from the classifier's boundary.
    """
    size = image.shape[1::-1]
    corners = np.clip([0, 0, *size] if region is None else region, 0, size * 2).astype(int)
    view = image[corners[1] : corners[3], corners[0] : corners[2]]
    boxes = [np.empty((0, 5))]
    for height in search_heights(*view.shape[1::-1]) if heights is None else heights:
        scale = _PERSON[1] / height
        # OpenCV reads out of bounds in a picture that its window does not fit.
        if (np.array(view.shape[1::-1]) * scale + 2 * _MARGIN < _WINDOW + 2).any():
            continue
        small = np.pad(
            shrink(view, scale), [(_MARGIN,) * 2] * 2 + [(0, 0)] * (view.ndim - 2), "edge"
        )
        places, scores = _detector().detect(small, hitThreshold=threshold, winStride=(8, 8))
        start = np.reshape(places, (-1, 2)) + (_WINDOW - _PERSON) / 2 - _MARGIN
        found = np.hstack([start, start + _PERSON]) / scale + np.tile(corners[:2], 2)
        boxes.append(np.column_stack([found, np.ravel(scores)]))
    return _suppress(np.concatenate(boxes))


def search_heights(width: int, height: int) -> np.ndarray:
    """The heights of people to look for in a picture, in pixels, the tallest first."""
    least = max(_PERSON[1] * np.sqrt(width * height / _MOST_PIXELS), height / 5, 70)
    return 1.05 * height / _STEP ** np.arange(np.log(max(1.05 * height / least, 1)) / np.log(_STEP))


def _suppress(boxes: np.ndarray) -> np.ndarray:
    """Keep the best of each group of boxes that overlap."""
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:4] - boxes[:, :2]]).tolist()
    kept = cv2.dnn.NMSBoxes(rectangles, np.exp(boxes[:, 4]).tolist(), 0, 0.3)
    return boxes[np.array(kept, int)]


@cache
def _detector() -> cv2.HOGDescriptor:
    detector = cv2.HOGDescriptor()
    detector.setSVMDetector(np.asarray(cv2.HOGDescriptor.getDefaultPeopleDetector()))
    return detector

"""Looking for people a slice at a time, so that no frame waits long."""

from collections.abc import Iterator

import cv2
import numpy as np

from kinemix.core.cues.landmarks.blazepose import Crop, Detector
from kinemix.core.cues.people import find_people, search_heights, shrink

_SMALL = 160  # pixels along the longer side, for finding motion


class Search:
    """Each call takes one step: the whole picture, or a closer look at a part of it.

    The face detector misses small people, so motion and the HOG detector propose where to zoom.
    """

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._image = np.zeros((0, 0, 3), np.uint8)
        self._before: np.ndarray | None = None
        self._steps = self._plan()

    def whole(self, image: np.ndarray) -> list[Crop]:
        """The people whom the detector sees in the whole picture."""
        height, width = image.shape[:2]
        return self.around(image, np.array([width, height]) / 2, max(width, height))

    def around(self, image: np.ndarray, pixel: np.ndarray, side: float) -> list[Crop]:
        """The people in a square about `pixel`."""
        return self._detector(image, np.array([*pixel, side]))

    def closer(self, image: np.ndarray) -> list[Crop]:
        """The people in the next of the places that are worth a closer look."""
        self._image = image
        return next(self._steps)

    def _plan(self) -> Iterator[list[Crop]]:
        while True:
            height, width = self._image.shape[:2]
            side = 0.55 * max(width, height)
            tiles = [
                np.array([x, y, side])
                for y in _centres(height, side)
                for x in _centres(width, side)
            ]
            for tile, tall in zip(tiles * 4, search_heights(width, height)[::-1], strict=False):
                for box in self._moving()[:2]:
                    yield self._zoom(box)
                yield self._detector(self._image, tile)
                boxes = find_people(self._image, heights=np.array([tall]), threshold=0.3)
                yield []
                for box in boxes[:1]:
                    yield self._zoom(box)
            yield self.whole(self._image)

    def _zoom(self, box: np.ndarray) -> list[Crop]:
        centre, side = (box[:2] + box[2:4]) / 2, 1.5 * (box[2:4] - box[:2]).max()
        return self.around(self._image, centre, side)

    def _moving(self) -> list[np.ndarray]:
        """Boxes (left, top, right, bottom) of what changed since the last call, largest first."""
        scale = _SMALL / max(self._image.shape)
        small = shrink(self._image, scale)
        before, self._before = self._before, small
        if before is None or before.shape != small.shape:
            return []
        changed = (cv2.absdiff(small, before).max(2) > 25).astype(np.uint8)
        joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((9, 5), np.uint8))
        blobs = cv2.connectedComponentsWithStats(joined)[2][1:]
        blobs = blobs[(blobs[:, 4] > 25) & (blobs[:, 2:4].max(1) < 0.6 * _SMALL)]
        return [
            np.array([x, y, x + w, y + h]) / scale
            for x, y, w, h, _ in blobs[np.argsort(-blobs[:, 4])]
        ]


def _centres(length: int, side: float) -> np.ndarray:
    """The centres of overlapping tiles along one side of the picture."""
    if length < 1.15 * side:
        return np.array([length / 2])
    return np.linspace(
        side / 2, length - side / 2, int(np.ceil((length - side) / (0.6 * side))) + 1
    )

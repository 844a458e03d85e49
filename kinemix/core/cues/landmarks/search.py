"""Looking for people a slice at a time, so that no frame waits long."""

from collections.abc import Iterator

import cv2
import numpy as np

from kinemix.core.cues.landmarks.blazepose import Detector
from kinemix.core.cues.landmarks.findings import Crop
from kinemix.core.cues.people import find_people, search_heights
from kinemix.core.video.frame import Frame
from kinemix.core.video.sizes import shrink

_SMALL = 160  # pixels along the longer side, for finding motion
_LATELY = 0.3  # seconds


class Search:
    """Each call takes one step: the whole picture, or a closer look at a part of it.

    The face detector misses small people, so motion and the HOG detector propose where to zoom.
    """

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._image = np.zeros((0, 0, 3), np.uint8)
        self._before, self._since = np.zeros((0, 0, 3), np.uint8), -np.inf
        self._changed, self._scale = np.zeros((1, 1), np.uint8), 1.0
        self._steps = self._plan()

    def watch(self, frame: Frame) -> None:
        """Note what has moved lately."""
        if frame.time == self._since:
            return
        self._scale = _SMALL / max(frame.image.shape)
        small = shrink(frame.image, self._scale)
        if self._before.shape == small.shape:
            # A change of exposure is no motion.
            gain = (small.mean() + 1) / (self._before.mean() + 1)
            change = cv2.absdiff(small, cv2.convertScaleAbs(self._before, alpha=gain))
            self._changed = (change.max(2) > 18).astype(np.uint8)
        if frame.time - self._since > _LATELY:
            self._before, self._since = small, frame.time

    def moves(self, pixels: np.ndarray) -> bool:
        """Whether the picture has changed lately at a fair share of `pixels` [P, 2]."""
        near = cv2.dilate(self._changed, np.ones((3, 3), np.uint8))
        x, y = np.clip(pixels * self._scale, 0, np.array(near.shape[::-1]) - 1).astype(int).T
        return bool(near[y, x].mean() > 0.2)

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
                for left in (0, 0.4 * width):  # in halves, to keep each step short
                    region = np.array([left, 0, left + 0.6 * width, height])
                    boxes = find_people(self._image, region, np.array([tall]), threshold=0.3)
                    yield []
                    for box in boxes[:1]:
                        yield self._zoom(box)
            yield self.whole(self._image)

    def _zoom(self, box: np.ndarray) -> list[Crop]:
        centre, side = (box[:2] + box[2:4]) / 2, 1.5 * (box[2:4] - box[:2]).max()
        return self.around(self._image, centre, side)

    def _moving(self) -> list[np.ndarray]:
        """Boxes (left, top, right, bottom) of what has moved, largest first."""
        changed, scale = self._changed, self._scale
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

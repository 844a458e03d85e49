"""Finding people for the HOG cue: the detector proposes, and the descriptor's gauge decides."""

from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.cues.people import find_people, shrink
from kinemix.core.descriptors.crop import change_window, crop, window_change
from kinemix.core.descriptors.hog import Reader, Reading
from kinemix.core.video.frame import Frame

FOUND, KEPT = 5.0, -1.0  # log odds that it takes to start following somebody, and to go on
_SNUG = np.array([0.06, 0.06, 0.12])  # twice the framing error that models are trained on
_PROPOSALS = 6
_PAUSE, _LONG_PAUSE = 0.4, 3.0  # seconds between searches, if the picture changes and if not
_THUMBNAIL, _CHANGE = 80, 20  # pixels along its longer side, and grey levels


@dataclass(frozen=True)
class Sight:
    """What one window of a picture shows."""

    window: np.ndarray
    reading: Reading

    @property
    def presence(self) -> float:
        return self.reading.presence

    @property
    def joints(self) -> np.ndarray:
        """[J, 2] in pixels."""
        return self.window[:2] + self.window[2] * self.reading.joints

    @property
    def fitted(self) -> np.ndarray:
        """The window that would frame the person best."""
        return change_window(self.window, self.reading.change)

    @property
    def snug(self) -> bool:
        return bool((np.abs(self.reading.change) < _SNUG).all())

    def overlaps(self, window: np.ndarray) -> bool:
        return bool((np.abs(window_change(self.window, window)) < (0.15, 0.35, 0.7)).all())


def look(reader: Reader, image: np.ndarray, window: np.ndarray, tries: int) -> Sight:
    """Read `window`, and move it until it fits, unless it is plainly empty."""
    window = np.append(window[:2], np.clip(window[2], 16, 4 * max(image.shape)))
    sight = Sight(window, reader.read(crop(image, window)))
    if tries == 1 or sight.snug or sight.presence < KEPT - 2:
        return sight
    return look(reader, image, sight.fitted, tries - 1)


class Search:
    """Searches the whole picture, seldom enough to be cheap on average."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._time = -np.inf
        self._thumbnail = np.zeros((0, 0), np.uint8)

    def when_due(self, frame: Frame) -> list[Sight]:
        """Everybody in `frame`, the largest first, or nobody if it is too soon to look again."""
        if frame.time - self._time < _PAUSE:
            return []
        scale = max(_THUMBNAIL / max(frame.image.shape), 1 / min(frame.image.shape[:2]))
        thumbnail, leads = shrink(frame.image, scale), []
        if thumbnail.shape == self._thumbnail.shape:
            rows, columns = np.nonzero(cv2.absdiff(thumbnail, self._thumbnail).max(2) > _CHANGE)
            if len(rows) >= 4:  # whoever moves is worth a look, upright or not
                low, high = np.percentile([columns, rows], [2, 98], axis=1)
                leads.append(np.append((low + high + 1) / 2, 1.4 * (high - low + 1).max()) / scale)
            elif frame.time - self._time < _LONG_PAUSE:
                return []
        self._time, self._thumbnail = frame.time, thumbnail
        return self.now(frame.image, leads)

    def now(self, image: np.ndarray, leads: list[np.ndarray]) -> list[Sight]:
        """Everybody at the detector's boxes, at the windows `leads`, or filling the picture."""
        height, width = image.shape[:2]
        boxes = find_people(image, threshold=-0.5)[:_PROPOSALS]
        centres, sides = (boxes[:, :2] + boxes[:, 2:4]) / 2, 1.15 * (boxes[:, 3] - boxes[:, 1])
        windows = [
            *np.column_stack([centres, sides]),
            *leads,
            np.array([width / 2, height / 2, height]),
        ]
        sights = [look(self._reader, image, window, 4) for window in windows]
        people: list[Sight] = []
        for sight in sorted(sights, key=lambda sight: -sight.presence):
            if convincing(sight, image) and not any(p.overlaps(sight.window) for p in people):
                people.append(sight)
        return sorted(people, key=lambda sight: -sight.window[2])


def convincing(sight: Sight, image: np.ndarray) -> bool:
    """Whether `sight` is enough to start on."""
    return sight.presence > FOUND and sight.snug and in_picture(sight, image) > 0.6


def in_picture(sight: Sight, image: np.ndarray) -> float:
    """The share of the joints that lie inside `image`."""
    joints = sight.joints
    return float(((joints >= 0) & (joints < image.shape[1::-1])).all(1).mean())

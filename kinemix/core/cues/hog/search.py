"""Finding people for the HOG cue: the detector proposes, and the descriptor's gauge decides."""

from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.cues.people import find_people
from kinemix.core.descriptors.crop import change_window, crop, window_change
from kinemix.core.descriptors.hog import Reader, Reading
from kinemix.core.video.frame import Frame
from kinemix.core.video.sizes import shrink

FOUND, KEPT = 7.5, -1.0  # log odds that it takes to start following somebody, and to go on
# Furniture can look as much like a person as a person in poor light does. So these add to the odds:
EXPECTED = 3.5  # that it moves, or is where somebody just was, or was pointed at
_DETECTED = 2.0  # each unit of the detector's score
_NEARER = 2.0  # that it is larger than somebody found, who may be a mere bystander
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
        elapsed = frame.time - self._time
        if elapsed < _PAUSE:
            return []
        scale = max(_THUMBNAIL / max(frame.image.shape), 1 / min(frame.image.shape[:2]))
        thumbnail, moving = shrink(frame.image, scale), np.empty((0, 2))
        if thumbnail.shape == self._thumbnail.shape:
            changed = cv2.absdiff(thumbnail, self._thumbnail).max(2) > _CHANGE
            if changed.sum() < 4 and elapsed < _LONG_PAUSE:
                return []
            moving = (np.argwhere(changed)[:, ::-1] + 0.5) / scale
        self._time, self._thumbnail = frame.time, thumbnail
        return self._find(frame.image, [], moving)

    def around(self, image: np.ndarray, pixel: np.ndarray) -> list[Sight]:
        """Everybody in `image`, with a closer look at `pixel`."""
        leads = [(np.append(pixel, share * len(image)), EXPECTED) for share in (0.3, 0.5, 0.8)]
        return self._find(image, leads, np.empty((0, 2)))

    def _find(
        self, image: np.ndarray, leads: list[tuple[np.ndarray, float]], moving: np.ndarray
    ) -> list[Sight]:
        """Try `leads` of (window, odds), the detector's boxes, and the `moving` pixels [M, 2]."""
        height, width = image.shape[:2]
        leads = [*leads, (np.array([width / 2, height / 2, height]), 0.0)]
        for left, top, right, bottom, score in find_people(image, threshold=-0.5)[:_PROPOSALS]:
            window = np.array([(left + right) / 2, (top + bottom) / 2, 1.15 * (bottom - top)])
            leads.append((window, _DETECTED * np.clip(score, 0, 2)))
        if len(moving) >= 4:  # whoever moves is worth a look, upright or not
            low, high = np.percentile(moving, [2, 98], axis=0)
            leads.append((np.append((low + high) / 2, 1.4 * (high - low).max()), 0.0))
        tried = []
        for window, odds in leads:
            sight = look(self._reader, image, window, 4)
            tried.append((sight, odds * sight.overlaps(window) + EXPECTED * _moves(sight, moving)))
        sure = [sight.window[2] for sight, odds in tried if convincing(sight, image, odds)]
        smallest = min(sure, default=np.inf)
        found = [
            sight
            for sight, odds in tried
            if convincing(sight, image, odds + _NEARER * (sight.window[2] > 1.25 * smallest))
        ]
        people: list[Sight] = []
        for sight in sorted(found, key=lambda sight: -sight.presence):
            if not any(other.overlaps(sight.window) for other in people):
                people.append(sight)
        return sorted(people, key=lambda sight: -sight.window[2])


def _moves(sight: Sight, moving: np.ndarray) -> bool:
    """Whether the `moving` pixels gather on this body; those of a moving camera lie everywhere."""
    near = np.linalg.norm(moving[:, None] - sight.joints, axis=-1) < 0.08 * sight.window[2]
    return len(moving) >= 4 and near.any(1).mean() > 0.3 and near.any(0).mean() > 0.4


def convincing(sight: Sight, image: np.ndarray, odds: float) -> bool:
    """Whether `sight` is enough to start on, with log `odds` from other evidence."""
    # A picture holds many more small windows than large ones, and so more that deceive.
    odds += 1.5 * min(np.log(sight.window[2] / (0.6 * min(image.shape[:2]))), 0)
    return sight.presence + odds > FOUND and sight.snug and in_picture(sight, image) > 0.6


def in_picture(sight: Sight, image: np.ndarray) -> float:
    """The share of the joints that lie inside `image`."""
    joints = sight.joints
    return float(((joints >= 0) & (joints < image.shape[1::-1])).all(1).mean())

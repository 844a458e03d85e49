"""The start of a live take, when somebody may already be in the first picture."""

import numpy as np

from kinemix.core.cues.silhouette import pixels
from kinemix.core.cues.silhouette.background import Background
from kinemix.core.cues.silhouette.blobs import LEAST, despeckle, main_pieces
from kinemix.core.cues.silhouette.survey import Survey, survey

_STAGES = (3, 7, 16)  # numbers of pictures at which the background is learned anew
_SPACING = 0.14  # seconds between pictures, at least
_GAP, _SHARE = 4, 0.2  # for `main_pieces`: change between two pictures comes in loose strips
_ARRIVED = 1.5  # a `presence` above which something has come, and nothing has left


class Opening:
    """Collects pictures that differ, until there are enough or the first proves empty."""

    def __init__(self, picture: np.ndarray, time: float) -> None:
        self.over = False
        self._pictures, self._time = [picture], time
        self._changed = -np.inf  # the time of the last picture kept
        self._latest = Background(pixels.to_planes(picture))

    def offer(self, picture: np.ndarray, time: float, busy: np.ndarray) -> Survey | None:
        """Consider a picture. If a survey comes back, the picture was its last."""
        if time - self._time < _SPACING:
            return None
        self._time = time
        planes, odds = self._latest.compare(picture, busy)
        changed = despeckle((odds > pixels.CHANGED).view(np.uint8))
        changed = main_pieces(changed, _GAP, _SHARE, LEAST // 2)
        if not changed.any():
            return None
        if len(self._pictures) == 1 and self._walks_in(planes, changed):
            self.over = True
            return None
        self._pictures.append(picture)
        self._latest.samples[:], self._changed = planes, time
        self.over = len(self._pictures) == _STAGES[-1]
        return survey(self._pictures) if len(self._pictures) in _STAGES else None

    def undecided(self, time: float) -> bool:
        """Whether something has just moved that may be a part of somebody in the first picture."""
        return len(self._pictures) < _STAGES[0] and time - self._changed < 3 * _SPACING

    def _walks_in(self, planes: np.ndarray, changed: np.ndarray) -> bool:
        """Whether the change comes over the picture's edge, and only covers what was there."""
        at_edge = np.count_nonzero(changed) > np.count_nonzero(changed[2:-2, 2:-2])
        return bool(at_edge) and self._latest.presence(planes, changed) > _ARRIVED

"""What somebody has looked like: enough to tell them from the others in a video."""

import numpy as np

from kinemix.core.cues.appearance import PARTS

_WEIGHTS = np.array([1.0, 1.5, 1.5, 1.0, 0.5, 0.5, 0.5])  # by part: small parts are often missed
_SAME = 11.0  # the colour distance that one person seldom exceeds from one look to the next
_PERIOD, _CAPACITY = 0.25, 48  # seconds between the looks that are kept, and their number
assert len(_WEIGHTS) == len(PARTS)


class AppearanceGallery:
    """Many looks, since turning round or raising the arms changes the colours that are seen."""

    def __init__(self) -> None:
        self.looks = np.zeros((0, len(PARTS), 3), np.float32)
        self._time = -np.inf

    def add(self, time: float, colours: np.ndarray) -> None:
        if abs(time - self._time) > _PERIOD:
            self._time, self.looks = time, np.concatenate([self.looks, colours[None]])
        if len(self.looks) > _CAPACITY:  # thin out the older half
            half = _CAPACITY // 2
            self.looks = np.concatenate([self.looks[:half:2], self.looks[half:]])

    def distance(self, colours: np.ndarray) -> float:
        """From the most similar look: under 1 for the same person."""
        return gallery_distance(colours[None], self.looks)


def gallery_distance(looks: np.ndarray, others: np.ndarray) -> float:
    """How unlike two sets of looks [K, parts, 3] are: under 1 for one person, 0 if unknown."""
    apart = np.linalg.norm(looks[:, None] - others, axis=-1)
    shared = ~np.isnan(apart) @ _WEIGHTS
    # A pair of looks with few parts in common would match by chance.
    comparable = shared > 0.6 * shared.max(initial=0)
    means = np.where(comparable, np.nan_to_num(apart) @ _WEIGHTS / (shared + 1e-9), np.inf)
    nearest = means.min(1, initial=np.inf)[comparable.any(1)]
    return float(np.median(nearest)) / _SAME if len(nearest) else 0.0

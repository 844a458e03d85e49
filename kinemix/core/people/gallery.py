"""What somebody has looked like: enough to tell them from the others in a video."""

import numpy as np

from kinemix.core.cues.appearance import PARTS

_SAME_LOOK = 11.0  # the mean colour distance that a person seldom exceeds from look to look
_SAME_PERSON = 14.5  # the same for whole galleries: that of the worst part, plus the mean
_OUTLIERS = 0.15  # the share of a gallery's looks in which a part may have been missed
_FEW = 4.0  # looks at a part, with which its distance counts half
_PERIOD, _CAPACITY = 0.25, 48  # seconds between the looks that are kept, and their number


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
        apart = np.linalg.norm(self.looks - colours, axis=-1)
        shared = (~np.isnan(apart)).sum(1)
        comparable = shared > 0.6 * shared.max()  # with few parts in common, a match is chance
        means = np.nansum(apart[comparable], 1) / shared[comparable]
        return float(means.min()) / _SAME_LOOK if len(means) else 0.0


def gallery_distance(looks: np.ndarray, others: np.ndarray) -> float:
    """How unlike two sets of looks [K, parts, 3] are: under 1 for one person, 0 if unknown.

    People who dress alike may differ only in hair or sleeves, so the worst part counts most.
    """
    parts = [_part_distance(looks[:, part], others[:, part]) for part in range(len(PARTS))]
    known = [distance for distance in parts if distance is not None]
    return (max(known) + sum(known) / len(known)) / _SAME_PERSON if known else 0.0


def _part_distance(first: np.ndarray, second: np.ndarray) -> float | None:
    """From either's usual colour to the nearer of the other's colours [K, 3], if both have any."""
    first, second = (colours[~np.isnan(colours[:, 0])] for colours in (first, second))
    if not (len(first) and len(second)):
        return None
    distances = []
    for own, theirs in ((first, second), (second, first)):
        usual = np.sort(own, 0)[len(own) // 2]
        apart = np.sort(np.linalg.norm(theirs - usual, axis=1))
        distances.append(apart[int(_OUTLIERS * len(apart))])
    # A part that was seen only once or twice may well have been missed each time, while one that
    # was seen for many seconds differs little by chance.
    count = min(len(first), len(second))
    return float(min(distances)) * count / (count + _FEW)

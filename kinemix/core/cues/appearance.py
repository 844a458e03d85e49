"""What a person is wearing: enough to tell them from somebody who crosses."""

import cv2
import numpy as np


def _samples() -> np.ndarray:
    """[parts, 9, 10]: points on chest, belly, thighs, shins and arms, as mixes of the joints."""
    table = np.zeros((5, 9, 10), np.float32)
    shoulders, elbows, hips, knees, ankles = np.arange(10).reshape(5, 2)
    quads = [
        (shoulders, hips, (0.1, 0.25, 0.4), (0.25, 0.5, 0.75)),
        (shoulders, hips, (0.5, 0.62, 0.75), (0.25, 0.5, 0.75)),
        (hips, knees, (0.15, 0.3, 0.45), (0.0, 1.0, 1.0)),
        (knees, ankles, (0.2, 0.4, 0.6), (0.0, 0.0, 1.0)),
        (shoulders, elbows, (0.3, 0.5, 0.7), (0.0, 0.0, 1.0)),
    ]
    for part, (top, bottom, downs, acrosses) in enumerate(quads):
        down, across = (grid.ravel() for grid in np.meshgrid(downs, acrosses))
        for ends, share in ((top, 1 - down), (bottom, down)):
            table[part, :, ends[0]], table[part, :, ends[1]] = share * (1 - across), share * across
    return table


_SAMPLES = _samples()
_WEIGHTS = np.array([1.5, 1.5, 1.0, 0.5, 0.5])
_SCALE = np.array([0.3, 1.0, 1.0])  # light changes lightness far more than hue


def appearance(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Colours [5, 3] of a person's parts; NaN where one is unseen.

    `points` [10, 3] are x, y and visibility of both shoulders, elbows, hips, knees and ankles.
    """
    samples = _SAMPLES @ points
    colours = cv2.remap(
        image, samples[..., 0], samples[..., 1], cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    parts = np.sort(cv2.cvtColor(colours, cv2.COLOR_BGR2Lab), 1)[:, 3:6].mean(1) * _SCALE
    parts[samples[..., 2].mean(1) < 0.6] = np.nan
    return parts


class Wardrobe:
    """A person's recent appearances. Turning or raising the arms changes them, so many are kept."""

    def __init__(self, time: float, looks: np.ndarray) -> None:
        self._time, self._looks = time, looks[None]

    def add(self, time: float, looks: np.ndarray) -> None:
        if time - self._time > 0.25:
            self._time, self._looks = time, np.concatenate([self._looks[-40:], looks[None]])

    def difference(self, looks: np.ndarray) -> float:
        """From the most similar: about 5 for the same person, and 0 if nothing can be compared."""
        distance = np.linalg.norm(self._looks - looks, axis=-1)
        weights = ~np.isnan(distance) @ _WEIGHTS
        comparable = weights > 0.6 * weights.max()
        means = np.nan_to_num(distance[comparable]) @ _WEIGHTS / weights[comparable]
        return float(means.min()) if len(means) else 0.0

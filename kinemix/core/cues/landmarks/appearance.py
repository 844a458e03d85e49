"""What a person is wearing: enough to tell them from somebody who crosses."""

import cv2
import numpy as np


def _samples() -> np.ndarray:
    """[parts, 9, 33]: points on chest, belly, thighs, shins and arms, as mixes of landmarks."""
    table = np.zeros((5, 9, 33), np.float32)
    quads = [
        ((11, 12), (23, 24), (0.1, 0.25, 0.4), (0.25, 0.5, 0.75)),
        ((11, 12), (23, 24), (0.5, 0.62, 0.75), (0.25, 0.5, 0.75)),
        ((23, 24), (25, 26), (0.15, 0.3, 0.45), (0.0, 1.0, 1.0)),
        ((25, 26), (27, 28), (0.2, 0.4, 0.6), (0.0, 0.0, 1.0)),
        ((11, 12), (13, 14), (0.3, 0.5, 0.7), (0.0, 0.0, 1.0)),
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
    """Colours [5, 3] of the parts of the person at landmarks [33, 3]; NaN where one is unseen."""
    samples = _SAMPLES @ points
    colours = cv2.remap(
        image, samples[..., 0], samples[..., 1], cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    parts = np.sort(cv2.cvtColor(colours, cv2.COLOR_BGR2Lab), 1)[:, 3:6].mean(1) * _SCALE
    parts[samples[..., 2].mean(1) < 0.6] = np.nan
    return parts


def difference(a: np.ndarray, b: np.ndarray) -> float:
    """About 5 for one person from moment to moment; 0 if no part was seen in both."""
    distance = np.linalg.norm(a - b, axis=1)
    both = ~np.isnan(distance)
    return float((distance * _WEIGHTS)[both].sum() / (_WEIGHTS[both].sum() + 1e-9))


def blend(old: np.ndarray, new: np.ndarray, share: float) -> np.ndarray:
    mixed = old + share * (new - old)
    return np.where(np.isnan(mixed), np.fmax(old, new), mixed)

"""The measures of `hands.py`."""

import numpy as np

from kinemix.core.body.hand import TIPS

_STILL = 0.25  # palm lengths that the peer's fingertips stay within, while a hand holds still
_HOLD = 9  # frames


def palm_lengths(pixels: np.ndarray) -> np.ndarray:
    """[...] from the wrist to the middle knuckle of hands [..., 21, 2], as the picture has it."""
    return np.linalg.norm(pixels[..., 9, :] - pixels[..., 0, :], axis=-1)


def tip_errors(ours: np.ndarray, seen: np.ndarray, peer: np.ndarray) -> np.ndarray:
    """Palm lengths between the fingertips of hands [N, 2, 21, 2] that both found."""
    errors = np.linalg.norm(ours - peer, axis=-1)[..., TIPS] / palm_lengths(peer)[..., None]
    return errors[seen & np.isfinite(peer[..., 0, 0])].ravel()


def jitters(ours: np.ndarray, seen: np.ndarray, peer: np.ndarray) -> np.ndarray:
    """[M, 2] our and the peer's fingertips' steps from frame to frame, in palm lengths.

    They are from the middle of each `_HOLD` frames in which the peer's hand holds still.
    """
    steps = []
    for first in range(len(peer) - _HOLD + 1):
        for side in np.flatnonzero(seen[first : first + _HOLD].all(0)):
            both = np.stack([hands[first : first + _HOLD, side] for hands in (ours, peer)])
            tips = both[:, :, TIPS] / palm_lengths(both[1]).mean()
            if np.linalg.norm(tips[1] - tips[1].mean(0), axis=-1).max() < _STILL:
                step = tips[:, _HOLD // 2 + 1] - tips[:, _HOLD // 2]
                steps.append(np.linalg.norm(step, axis=-1).mean(1))
    return np.reshape(steps, (-1, 2))


def degrees_between(ours: np.ndarray, true: np.ndarray) -> np.ndarray:
    """[...] between rotations [..., 3, 3]."""
    return np.degrees(np.arccos(np.clip(((ours * true).sum((-1, -2)) - 1) / 2, -1, 1)))


def wander(points: np.ndarray) -> float:
    """The largest distance between any two of `points` [N, 3]."""
    return float(np.linalg.norm(points - points[:, None], axis=-1).max())

"""Gaussian mixtures with diagonal covariances."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kinemix.models.rows import Rows

MODES = 5
MEMORY = 0.1  # seconds; frames closer than this repeat each other's evidence
LONGEST_GAP = 0.6  # seconds; frames further apart say nothing about each other
_REACH = 3.0  # the mean squared deviation at which two modes cease to agree


@dataclass(frozen=True)
class Mixture(Rows):
    """One mixture, or a batch of them along the leading axes."""

    weights: np.ndarray  # [..., K], summing to 1
    means: np.ndarray  # [..., K, D]
    variances: np.ndarray  # [..., K, D]

    def mean(self) -> np.ndarray:
        """[..., D]"""
        return (self.weights[..., None] * self.means).sum(-2)

    def best(self) -> np.ndarray:
        """The mean [..., D] of the heaviest mode."""
        index = self.weights.argmax(-1)[..., None, None]
        return np.take_along_axis(self.means, index, -2)[..., 0, :]

    def log_densities(self, points: np.ndarray) -> np.ndarray:
        """The log density [..., K, D] of each entry of each mode at `points` [..., D]."""
        squares = (points[..., None, :] - self.means) ** 2 / self.variances
        return -0.5 * (squares + np.log(2 * np.pi * self.variances))

    def mode_log_densities(self, points: np.ndarray) -> np.ndarray:
        """The log density [..., K] of each mode, unweighted, at `points` [..., D]."""
        return self.log_densities(points).sum(-1)


def softmax(logits: np.ndarray) -> np.ndarray:
    """Normalised exponentials along the last axis."""
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def share_out(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log shares [..., K] that sum to 1, and the log of what they summed to [..., 1]."""
    total = np.logaddexp.reduce(logits, axis=-1, keepdims=True)
    return logits - total, total


def novelty(elapsed: Any) -> Any:
    """How much of a frame's evidence is new, `elapsed` seconds after the one before."""
    return np.minimum(elapsed / MEMORY, 1)


def consensus(mixture: Mixture, centre: np.ndarray) -> np.ndarray:
    """Shares [..., K] of the modes that agree with `centre` [..., D].

    Modes that differ by less than their own spread describe one pose, and their mean is nearer
    the truth than any of them.
    """
    distance = ((mixture.means - centre[..., None, :]) ** 2 / mixture.variances).mean(-1)
    return softmax(np.log(mixture.weights + 1e-12) - (distance / _REACH) ** 2)

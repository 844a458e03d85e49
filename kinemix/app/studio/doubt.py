"""How sure the tracker is, in the terms that the window shows.

Hypotheses often lie close to the selected pose. Only those that are both likely and different
compete with it.
"""

from dataclasses import dataclass

import numpy as np

from kinemix.core.scene.poses import Poses
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.models.rows import chunks

SAME, DIFFERENT = 0.04, 0.25  # metres between the joints that disagree most
COMPETING = 0.2  # the probability at which different hypotheses, together, are worth a look
HOPELESS = 0.35  # the expected joint error, in metres, that counts as no confidence


def _departures(poses: Poses) -> np.ndarray:
    """Distances [..., 5, J] of the hypotheses' joints from the selected pose's, about the hips."""
    centred = poses.hypotheses - poses.hypotheses[..., :1, :]
    return np.linalg.norm(centred - centred[..., :1, :, :], axis=-1)


def differences(poses: Poses) -> np.ndarray:
    """[..., 5] metres: how far each hypothesis is from the selected pose, where it is farthest."""
    return _departures(poses).max(-1)


def ranking(poses: Poses) -> np.ndarray:
    """One frame's hypotheses [5]: the selected pose, then the others from the likeliest down."""
    return np.r_[0, 1 + np.argsort(-poses.weights[1:], kind="stable")]


def opacities(poses: Poses) -> np.ndarray:
    """[..., 5] from 0 to 1: how strongly to draw each hypothesis as a ghost."""
    distinct = np.clip(differences(poses) / SAME - 1, 0, 3) / 3
    return distinct * np.minimum(np.sqrt(2 * poses.weights), 1)


@dataclass(frozen=True)
class Overview:
    """What the timeline shows of a track."""

    confidence: np.ndarray  # [N] from 0 to 1; 0 where untracked
    contested: np.ndarray  # [N] whether hypotheses compete
    handovers: np.ndarray  # [N] the untracked frames that part one person from the next

    @classmethod
    def of(cls, track: Track) -> "Overview":
        error, rivals = np.zeros((2, len(track)))
        for rows in chunks(len(track)):
            poses = track.poses[rows]
            apart = _departures(poses)
            squares = (apart**2 + np.square(poses.spread, dtype=float).sum(-1)).mean(-1)
            error[rows] = np.sqrt((poses.weights * squares).sum(-1))
            rivals[rows] = (poses.weights * (apart.max(-1) >= DIFFERENT)).sum(-1)
        confidence = np.clip(1 - error / HOPELESS, 0, 1)
        handovers = track.evidence.sightings.status == Status.SOMEBODY_ELSE
        return cls(confidence * track.tracked, (rivals >= COMPETING) & track.tracked, handovers)


def stretches(flags: np.ndarray) -> np.ndarray:
    """The [start, stop) rows [n, 2] of each run of true `flags`."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)

"""What a person is doing in each frame."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kinemix.core.body import activity
from kinemix.core.files import ASSETS
from kinemix.models.crf import ChainCRF

NAMES = ("idle", "walk", "run", "jump", "sit", "crouch", "lie", "other", "unseen")
UNSEEN = NAMES.index("unseen")
_BRIDGED = 0.6  # seconds of a gap that an action carries on through, as the motion does
_SHORTEST = 4  # steps, of a tenth of a second, that an action lasts at least


@dataclass(frozen=True)
class Segment:
    """Consecutive frames of one shot with one action."""

    action: str
    first: int
    last: int


@dataclass(frozen=True)
class ActionModel:
    """A CRF on piecewise linear functions of each measure."""

    knots: np.ndarray  # [F, K] increasing values of each measure
    crf: ChainCRF

    @staticmethod
    @cache
    def shipped() -> "ActionModel":
        with np.load(ASSETS / "actions.npz") as file:
            crf = ChainCRF(file["context"].tolist())
            crf.weights_, crf.transitions_ = file["weights"], file["transitions"]
            return ActionModel(file["knots"], crf)

    def save(self, path: Path) -> None:
        crf = self.crf
        weights = crf.weights_.astype(np.float32)
        np.savez(
            path,
            knots=self.knots,
            context=crf.context,
            weights=weights,
            transitions=crf.transitions_,
        )

    def expand(self, measures: np.ndarray) -> np.ndarray:
        """The CRF's inputs [n, F * (K - 1)]: ramps from -1 to 1 between neighbouring knots."""
        knots = self.knots.astype(np.float32)
        ramps = measures.astype(np.float32)[..., None] - (knots[:, :-1] + knots[:, 1:]) / 2
        ramps /= np.diff(knots) / 2
        return np.clip(ramps, -1, 1, out=ramps).reshape(len(measures), -1)

    def predict(self, measures: np.ndarray) -> np.ndarray:
        """Each step's action, from `activity.measure`'s values [n, F]."""
        return without_blips(self.crf.predict(self.expand(measures)))


def label_actions(
    time: np.ndarray, joints: np.ndarray, scale: float, tracked: np.ndarray, shot: np.ndarray
) -> np.ndarray:
    """Indices [N] into `NAMES`, for joints [N, J, 3] whose legs are `scale` times the average."""
    actions, seen = np.full(len(time), UNSEEN, np.uint8), np.flatnonzero(tracked)
    breaks = np.flatnonzero((np.diff(time[seen]) > _BRIDGED) | (np.diff(shot[seen]) != 0)) + 1
    for run in filter(len, np.split(seen, breaks)):
        rows = slice(run[0], run[-1] + 1)
        place = (time[rows] - time[run[0]]) * activity.RATE
        even, curves = np.arange(round(place[-1]) + 1), joints[rows].reshape(len(place), -1).T
        resampled = np.array(
            [np.interp(even, place, curve) / scale for curve in curves], np.float32
        )
        measures = activity.measure(resampled.T.reshape(len(even), -1, 3))
        steps = ActionModel.shipped().predict(np.column_stack(list(measures.values())))
        actions[rows] = steps[np.rint(place).astype(int) // activity.STRIDE]
    return actions


def segments(actions: np.ndarray, shot: np.ndarray) -> list[Segment]:
    """Those in which somebody was seen, in order."""
    starts = np.flatnonzero(np.r_[True, (actions[1:] != actions[:-1]) | (shot[1:] != shot[:-1])])
    return [
        Segment(NAMES[actions[first]], first, stop - 1)
        for first, stop in zip(starts.tolist(), [*starts[1:].tolist(), len(actions)], strict=True)
        if actions[first] != UNSEEN
    ]


def without_blips(steps: np.ndarray) -> np.ndarray:
    """Labels [n] in which a run that is too short goes to the nearest step of one that is not."""
    runs = np.cumsum(np.r_[0, steps[1:] != steps[:-1]])
    lengths = np.bincount(runs)[runs]
    kept = np.flatnonzero(lengths >= min(_SHORTEST, lengths.max()))
    nearest = np.rint(np.interp(np.arange(len(steps)), kept, np.arange(len(kept))))
    return steps[kept[nearest.astype(int)]]

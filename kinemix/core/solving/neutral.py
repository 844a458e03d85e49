"""A person's face at rest, learned as the usual value of each of its measures."""

import numpy as np

from kinemix.core.cues.face.points import MEASURES

# Millimetres: each measure's least, usual and greatest value on faces at rest. They keep a smile
# that lasts the whole take from being taken for the neutral face.
_RANGES = {
    "eye": (4.5, 9.0, 13.0),
    "brow": (12.0, 21.0, 30.0),
    "corner": (-4.0, 2.0, 5.5),
    "inner_brows": (13.0, 22.0, 31.0),
    "look_left": (-0.4, 0.0, 0.4),
    "look_up": (-0.5, 1.0, 2.5),
    "gap": (-0.5, 0.4, 2.0),
    "width": (38.0, 48.0, 56.0),
    "upper_lip": (-29.0, -20.0, -13.0),
}
_LOW, USUAL, _HIGH = np.array([_RANGES.get(m) or _RANGES[m.rpartition("_")[0]] for m in MEASURES]).T
_LEVELS = np.linspace(2 * _LOW - _HIGH, 2 * _HIGH - _LOW, 256).T  # [M, bins]
OF_MOUTH = np.array([m.startswith(("corner", "gap", "width", "upper")) for m in MEASURES])
_GAP = MEASURES.index("gap")
_PARTED = 3.0  # millimetres between lips that are not at rest
_PARTED_WEIGHT = 0.01  # what such a mouth counts for
_PROFILE = 0.3  # the cosine of a turn beyond which a frame counts no less
_PRIOR = 0.2  # seconds of evidence that the usual face is worth
_FRONTAL = 8  # a frame counts as the cosine of the head's turn to this power: half at 24°
_MEMORY = 120.0  # seconds, live
_SITTING, _SITTING_WEIGHT = 1.0, 200.0  # seconds after a reset, and how many times they count


class Neutral:
    """Weighted medians, kept as histograms so that a live take needs no history."""

    def __init__(self) -> None:
        self._prior = np.exp(-(((_LEVELS.T - USUAL) / (0.1 * (_HIGH - _LOW))) ** 2)).T
        self._prior *= _PRIOR / self._prior.sum(1, keepdims=True)
        self._seconds = np.zeros_like(_LEVELS)
        self._sitting = 0.0
        self._limits = _LOW, _HIGH

    @property
    def measures(self) -> np.ndarray:
        """[M] millimetres"""
        totals = (self._seconds + self._prior).cumsum(1)
        medians = _LEVELS[np.arange(len(_LEVELS)), (totals < totals[:, -1:] / 2).sum(1)]
        return medians.clip(*self._limits)

    def reset(self) -> None:
        """Forget all, and take the face of the next second as neutral, however unusual."""
        self._limits = _LEVELS[:, 0], _LEVELS[:, -1]
        self._seconds[:], self._sitting = 0, _SITTING

    def add(
        self, measures: np.ndarray, turns: np.ndarray, mouth: np.ndarray, seconds: float
    ) -> None:
        """Frames of `seconds` with `measures` [N, M], `turns` [N, 3, 3] and a seen `mouth`."""
        resting = np.where(measures[:, _GAP] < _PARTED, 1, _PARTED_WEIGHT) * mouth
        weights = (
            np.where(OF_MOUTH, resting[:, None], 1) * turns[:, 2, 2:].clip(_PROFILE) ** _FRONTAL
        )
        places = (measures - _LEVELS[:, 0]) / (_LEVELS[:, 1] - _LEVELS[:, 0])
        places = places.clip(0, _LEVELS.shape[1] - 1)
        np.add.at(
            self._seconds, (np.arange(len(_LEVELS)), places.round().astype(int)), weights * seconds
        )

    def follow(
        self, measures: np.ndarray, turns: np.ndarray, mouth: np.ndarray, seconds: float
    ) -> None:
        """`add` the latest frame of a live take, in which older ones count less and less."""
        self._seconds *= np.exp(-seconds / _MEMORY)
        self.add(measures, turns, mouth, seconds * (_SITTING_WEIGHT if self._sitting > 0 else 1))
        self._sitting -= seconds

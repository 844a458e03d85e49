"""Keeping a character's planted feet as still as the person's."""

import numpy as np

_RELEASE = 0.12  # seconds in which a lifted foot gives up most of its correction
_CREEP = 10.0  # seconds, likewise for a planted one, so that shuffling cannot add up
_LONGEST_STEP = 0.5  # seconds between frames; more is a seek


class FootLock:
    """Cancels the slide that another size of foot and hips would add as a foot rolls and turns.

    It remembers the last frame, so give it one person's frames in order, any number at a time.
    """

    def __init__(self) -> None:
        self._last: list[np.ndarray] = []
        self._correction = np.zeros((2, 3))

    def corrections(
        self, time: np.ndarray, ours: np.ndarray, theirs: np.ndarray, planted: np.ndarray
    ) -> np.ndarray:
        """What to add to the character's ankles [N, 2, 3].

        `ours` and `theirs` [N, 2, 2, 3] are each foot's ankle and ball, of the person (to scale)
        and of the character. `planted` [N, 2] is from 0 to 1.
        """
        series = time, ours, theirs - ours
        before = self._last or [values[:1] for values in series]
        self._last = [values[-1:] for values in series]
        seconds, steps, slips = (
            np.diff(values, axis=0, prepend=last)
            for values, last in zip(series, before, strict=True)
        )
        seconds = np.where((seconds > 0) & (seconds < _LONGEST_STEP), seconds, 0)[:, None]
        # The foot turns about whichever point the person keeps stiller.
        stillness = 1 / ((steps[..., ::2] ** 2).sum(-1, keepdims=True) + 1e-12)
        slips = (slips * stillness).sum(2) / stillness.sum(2) * [1, 0, 1]
        slips *= (planted * (seconds > 0))[..., None]
        kept = np.exp(-seconds * ((1 - planted) / _RELEASE + 1 / _CREEP))[..., None]
        corrections = np.empty_like(slips)
        for frame in range(len(time)):
            corrections[frame] = self._correction = kept[frame] * self._correction - slips[frame]
        return corrections

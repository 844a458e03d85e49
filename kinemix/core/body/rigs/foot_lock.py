"""Keeping a character's planted feet still."""

import numpy as np

_RELEASE = 0.12  # seconds in which a lifted foot gives up most of its correction
# Metres of correction at which a planted foot gives way within a second: for the character's
# shape, and for the person's own slide.
_LEASHES = np.array([0.25, 0.07])
_GLIDING = (0.2, 0.4)  # metres a second over which the person's own slide becomes meant
_LONGEST_STEP = 0.5  # seconds between frames; more is a seek


class FootLock:
    """Cancels the slide that another size of foot and hips would add as a foot rolls and turns.

    It cancels the person's own slow slide too, unless the motion is `in_place`.

    It remembers the last frame, so give it one person's frames in order, any number at a time.
    """

    def __init__(self, in_place: bool = False) -> None:
        self._in_place = in_place
        self._last: list[np.ndarray] = []
        self._correction = np.zeros((2, len(_LEASHES), 3))

    def corrections(
        self, time: np.ndarray, ours: np.ndarray, theirs: np.ndarray, planted: np.ndarray
    ) -> np.ndarray:
        """What to add to the character's ankles [N, 2, 3].

        `ours` and `theirs` [N, 2, 2, 3] are each foot's ankle and ball, of the person and of the
        character, in the person's metres. `planted` [N, 2] is from 0 to 1.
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
        steps, slips = (
            (v * stillness).sum(2) / stillness.sum(2) * [1, 0, 1] for v in (steps, slips)
        )
        speed = np.linalg.norm(steps, axis=-1) / (seconds + 1e-9)
        steps *= np.interp(speed, _GLIDING, (not self._in_place, 0))[..., None]
        slips = np.stack([slips, steps], 2) * (planted * (seconds > 0))[..., None, None]
        release = (1 - planted[..., None]) / _RELEASE
        corrections = np.empty_like(slips)
        for frame in range(len(time)):
            strain = ((self._correction**2).sum(-1) / _LEASHES**2) ** 3
            kept = np.exp(-seconds[frame] * (release[frame] + strain))[..., None]
            corrections[frame] = self._correction = kept * self._correction - slips[frame]
        return corrections.sum(2)

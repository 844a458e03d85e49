"""How far a picture is enlarged in its view, and where."""

import numpy as np

_MOST = 4.0  # times the size at which it fits


class Zoom:
    def __init__(self) -> None:
        self.factor = 1.0
        self._shift = np.zeros(2)  # pixels from the view's centre to the picture's

    def by(self, factor: float, pointer: np.ndarray) -> None:
        """What is under the `pointer` [2], in pixels from the view's centre, stays there."""
        old, self.factor = self.factor, float(np.clip(self.factor * factor, 1, _MOST))
        self._shift = pointer + (self._shift - pointer) * self.factor / old

    def shift_within(self, overhang: np.ndarray) -> list[int]:
        """The picture's shift, which keeps the view covered if it is `overhang` [2] larger."""
        slack = np.maximum(overhang, 0) / 2
        self._shift = np.clip(self._shift, -slack, slack)
        return self._shift.round().astype(int).tolist()

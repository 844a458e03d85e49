"""Rationing runs of the network."""

LONGEST = 0.19  # seconds between keyframes, however calm


class Allowance:
    """Earns `rate` runs a second and saves up to `most`, so that calm spells pay for fast ones."""

    def __init__(self, rate: float, most: float) -> None:
        self._rate, self._most = rate, most
        self._saved, self._time = most, 0.0

    def spend(self, time: float) -> None:
        self._saved = max(self._saved + self._rate * max(time - self._time, 0) - 1, 0)
        self._saved, self._time = min(self._saved, self._most), max(time, self._time)

    @property
    def thrift(self) -> float:
        """A factor for thresholds: 1 with full savings, rising steeply as they run out."""
        return self._most / (self._saved + 0.02 * self._most)

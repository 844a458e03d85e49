"""Rationing runs of a network."""

_RESERVE = 0.25  # the share of the savings that is kept for what cannot be done without


class InferenceBudget:
    """A token bucket: calm spells save up for fast ones."""

    def __init__(self, rate: float, capacity: float) -> None:
        """It earns `rate` runs a second, and starts with its `capacity`."""
        self.rate, self.capacity, self.saved = rate, capacity, capacity
        self._time = 0.0

    def earn(self, time: float, share: float = 1.0) -> None:
        self.saved = min(self.saved + share * self.rate * max(time - self._time, 0), self.capacity)
        self._time = max(time, self._time)

    def spend(self, runs: float = 1) -> None:
        self.saved = max(self.saved - runs, 0)

    @property
    def ample(self) -> bool:
        """Whether there is enough for looks that are merely worth trying."""
        return self.saved > _RESERVE * self.capacity

    @property
    def scarcity(self) -> float:
        """A factor for tolerances: 1 until the savings are low, and up to 20 as they run out."""
        return 1 / min(max(self.saved / (2 * _RESERVE * self.capacity), 0.05), 1)

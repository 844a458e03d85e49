"""Rationing runs of a network."""

# Shares of the savings: below the first, tolerances begin to widen; at the second they are at their
# widest, which keeps the rest for trying failed looks again; below the third that ends too.
_PLENTY, _RESERVE, _EMPTY = 0.4, 0.17, 0.05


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
        """Whether there is enough to try a failed look again."""
        return self.saved > _EMPTY * self.capacity

    @property
    def scarcity(self) -> float:
        """A factor for tolerances: 1 until the savings are low, and up to 20 as they run out."""
        left = (self.saved / self.capacity - _RESERVE) / (_PLENTY - _RESERVE)
        return 1 / min(max(left, 0.05), 1)

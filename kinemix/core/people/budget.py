"""Rationing runs of a network."""

# Shares of the savings between which tolerances widen. The rest is kept for looks that fail:
_THRIFTY = 0.8, 0.55
_PLENTY, _AMPLE = 0.25, 0.05  # down to these they are tried again in every way, and in a few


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
    def plentiful(self) -> bool:
        return self.saved > _PLENTY * self.capacity

    @property
    def ample(self) -> bool:
        return self.saved > _AMPLE * self.capacity

    @property
    def scarcity(self) -> float:
        """A factor for tolerances: 1 with good savings, and up to 20 as they are used."""
        high, low = _THRIFTY
        return 1 / min(max((self.saved / self.capacity - low) / (high - low), 0.05), 1)

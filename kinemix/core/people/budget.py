"""Rationing runs of a network."""


class InferenceBudget:
    """A token bucket: calm spells save up for fast ones."""

    def __init__(self, rate: float, capacity: float) -> None:
        """It earns `rate` runs a second, and starts with its `capacity`."""
        self.rate, self.capacity, self.saved = rate, capacity, capacity
        self._time = 0.0

    def earn(self, time: float) -> None:
        self.saved = min(self.saved + self.rate * max(time - self._time, 0), self.capacity)
        self._time = max(time, self._time)

    def spend(self, runs: float = 1) -> None:
        self.saved = max(self.saved - runs, 0)

    @property
    def scarcity(self) -> float:
        """A factor for tolerances: 1 with full savings, and up to 50 as they run out."""
        return 1 / max(self.saved / self.capacity, 0.02)

"""Where a job reports."""

from collections.abc import Callable


class Listener:
    """Hears how a job is going. This one ignores it all."""

    def progress(self, task: str) -> Callable[[int, int | None], None]:
        """A callback for the frames done, and their total if known, of a new task."""
        return lambda done, total: None

    def notify(self, text: str, fraction: float | None = None) -> None:
        """Take note of a download, a compilation or a warning."""

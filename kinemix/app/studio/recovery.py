"""Offering the takes that an earlier run left behind."""

from collections.abc import Callable
from pathlib import Path

from kinemix import Journal
from kinemix.app.studio.notices import Notice


class Recovery:
    def __init__(self, folder: Path, restore: Callable[[Journal], None]) -> None:
        self._journals, self._restore = Journal.abandoned(folder), restore

    @property
    def offer(self) -> Notice | None:
        if not self._journals:
            return None
        names = ", ".join(journal.header.name for journal in self._journals)
        actions = ("Recover", self.recover), ("Discard", self.discard)
        return Notice(f"kinemix stopped before this was saved: {names}.", actions=actions)

    def recover(self) -> None:
        self._settle(self._restore)

    def discard(self) -> None:
        self._settle(Journal.discard)

    def postpone(self) -> None:
        """Leave them for the next start to offer."""
        self._settle(Journal.close)

    def _settle(self, treat: Callable[[Journal], None]) -> None:
        while self._journals:
            treat(self._journals.pop(0))

"""The open takes. A click reviews one."""

from PyQt5.QtWidgets import QWidget

from kinemix.app.studio.studio import Studio
from kinemix.app.studio.take import Take
from kinemix.app.window.controls import button, clock, column, holding, label, refill, row, yielding
from kinemix.app.window.dialogs import Dialogs


class TakeList(QWidget):
    def __init__(self, studio: Studio, dialogs: Dialogs) -> None:
        super().__init__()
        self._studio, self._dialogs, self._rows = studio, dialogs, column(gap=2)
        self._shown: object = None
        self.setLayout(self._rows)

    def refresh(self) -> None:
        replay = self._studio.replay
        entries = [
            (take, _describe(take), bool(replay and replay.take is take))
            for take in reversed(self._studio.library.takes)
        ]
        if entries != self._shown:
            self._shown = entries
            rows = [self._row(*entry) for entry in entries]
            refill(self._rows, rows or [label("What you record appears here.", "muted", True)])

    def _row(self, take: Take, state: str, current: bool) -> QWidget:
        def review() -> None:
            self._shown = None
            self._studio.review(take)

        entry = button(f"{take.name}\n{state}", review, "row", tip=f"Review {take.name}")
        entry.setCheckable(True)
        entry.setChecked(current)
        remove = button("", lambda: self._dialogs.discard(take), "flat", "close", "Close this take")
        return holding(row(yielding(entry), remove, gap=2))


def _describe(take: Take) -> str:
    if take.finished is None:
        return "working…" if take.task else "not tracked"
    time = take.finished.track.time
    return clock(time[-1] - time[0], 1) + " · not saved" * take.unsaved

"""Everybody in the take or in view. A click selects one. It hides while there is only one."""

import numpy as np
from PyQt5.QtWidgets import QWidget

from kinemix.app.studio.studio import Studio
from kinemix.app.window.controls import button, clock, column, label, refill


class PeopleList(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._rows = studio, column(gap=2)
        self._shown: object = None
        self._version: object = None
        self._stays: list[str] = []
        self.setLayout(column(label("PEOPLE", "section"), self._rows, gap=7))

    def refresh(self) -> None:
        entries = self._entries()
        self.setVisible(len(entries) > 1)
        if entries != self._shown:
            self._shown = entries
            refill(self._rows, [self._row(*entry) for entry in entries])

    def _entries(self) -> list[tuple[int, str, bool]]:
        """Each person's number, when they are seen, and whether they are selected."""
        replay, moment = self._studio.replay, self._studio.moments[1]
        if not replay:
            figures = moment.figures if moment else ()
            return sorted((f.person, "", bool(moment and f is moment.figure)) for f in figures)
        if (version := replay.take.version) is None:
            return []
        if version is not self._version:
            times = (track.time[np.flatnonzero(track.tracked)] for track in version.scene.tracks)
            self._stays = [f"{clock(time[0], 0)} to {clock(time[-1], 0)}" for time in times]
            self._version = version
        return [(n + 1, stay, n == version.person) for n, stay in enumerate(self._stays)]

    def _row(self, number: int, stay: str, selected: bool) -> QWidget:
        def select() -> None:
            self._shown = None
            self._studio.select(number)

        tip = "Edit and export this person" if stay else "Follow this person"
        entry = button(f"Person {number}    {stay}".strip(), select, "row", tip=tip)
        entry.setCheckable(True)
        entry.setChecked(selected)
        return entry

"""The timeline's rows for each limb's doubt and each foot's contact, and the edits made on them."""

from collections.abc import Iterable

import numpy as np
from PyQt5.QtCore import QPoint, QPointF, Qt
from PyQt5.QtGui import QPainter
from PyQt5.QtWidgets import QApplication, QMenu

from kinemix import Choose, Edit, Move, Plant, Rebuild, Smooth, Swap
from kinemix.app.studio.doubt import DOUBTFUL
from kinemix.app.studio.edit_names import edit_name, spoken
from kinemix.app.studio.studio import Studio
from kinemix.app.studio.take import Version
from kinemix.app.window.canvas import pen
from kinemix.app.window.theme import colour
from kinemix.app.window.timeline import Lane, Row
from kinemix.toolkit import FEET, LIMB_NAMES

_LEVELS = np.linspace(DOUBTFUL, 1, 4)[:-1]  # of doubt; each adds a coat of colour


class LimbRow(Row):
    selects = True
    tip = "Red where this limb is in doubt. Drag along a stretch to rebuild it, or to swap sides."

    def __init__(self, studio: Studio, limb: int) -> None:
        self._studio, self.limb = studio, limb
        self.name = spoken(LIMB_NAMES[limb]).capitalize()

    def draw(self, painter: QPainter, lane: Lane, version: Version) -> None:
        painter.fillRect(lane.rect, colour("hover", 0.45))
        for level in _LEVELS:
            for run in lane.runs(version.overview.limbs[:, self.limb] >= level):
                painter.fillRect(run, colour("doubt", 0.45))
        draw_edits(painter, lane, version.track.edits, LIMB_NAMES[self.limb])

    def selected(self, start: int, end: int, at: QPoint) -> None:
        if not ((editor := self._studio.editor) and editor.track):
            return
        (start, end), limb = sorted((start, end)), LIMB_NAMES[self.limb]
        menu = QMenu(QApplication.activeWindow())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        swaps = Swap(start, end, _pair(limb)), Swap(start, end)
        for edit in (Rebuild(start, end, limb), Rebuild(start, end), *swaps):
            menu.addAction(edit_name(edit), lambda edit=edit: editor.add(edit))
        menu.popup(at)


class ContactRow(Row):
    selects = True
    tip = "Grey where this foot is planted. Drag from a gap to plant it, or from a bar to free it."

    def __init__(self, studio: Studio, side: int) -> None:
        self._studio, self.side = studio, side
        self.name = spoken(FEET[side]).capitalize()

    def draw(self, painter: QPainter, lane: Lane, version: Version) -> None:
        painter.fillRect(lane.rect, colour("hover", 0.45))
        track = version.track
        painter.setBrush(colour("faint"))
        for run in lane.runs((track.poses.contacts[:, self.side] > 0.5) & track.tracked):
            painter.drawRoundedRect(run.adjusted(0, 2, 0, -2), 3, 3)
        draw_edits(painter, lane, track.edits, FEET[self.side])

    def selected(self, start: int, end: int, at: QPoint) -> None:
        if (editor := self._studio.editor) and editor.track:
            free = editor.track.poses.contacts[start, self.side] <= 0.5
            editor.add(Plant(FEET[self.side], min(start, end), max(start, end), free))


def draw_edits(painter: QPainter, lane: Lane, edits: Iterable[Edit], part: str | None) -> None:
    """Mark the edits of a limb, a foot or else the body: a diamond each, or an outline."""
    for edit in edits:
        if isinstance(edit, Smooth) or part not in _parts(edit):
            continue
        if isinstance(edit, Move | Choose):
            x, y = lane.x(edit.frame), lane.rect.center().y()
            painter.setPen(pen(colour("panel")))
            painter.setBrush(colour("text"))
            corners = [(x - 6, y), (x, y - 6), (x + 6, y), (x, y + 6)]
            painter.drawPolygon(*(QPointF(*corner) for corner in corners))
        else:
            painter.setPen(pen(colour("text")))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(lane.part(edit.start, edit.end), 3, 3)


def _parts(edit: Move | Choose | Plant | Rebuild | Swap) -> list[str | None]:
    """The limbs or the foot that an edit is about; None is the whole body."""
    match edit:
        case Plant():
            return [edit.foot]
        case Swap():
            return [limb for limb in LIMB_NAMES if edit.limbs in ("all", _pair(limb))]
    return [edit.limb]


def _pair(limb: str) -> str:
    return "arms" if limb.endswith("Arm") else "legs"

"""The edits of the take under review. A click goes to one."""

from PyQt5.QtWidgets import QWidget

from kinemix import Edit, Smooth, Track
from kinemix.app.studio.edit_names import SMOOTHING, edit_name
from kinemix.app.studio.editor import Editor
from kinemix.app.studio.studio import Studio
from kinemix.app.window.controls import (
    Picker,
    button,
    clock,
    column,
    holding,
    label,
    refill,
    row,
    yielding,
)
from kinemix.toolkit import smoothing

_HINT = "Drag a joint to where it belongs, or click a limb for its other poses. N finds a red one."


class EditList(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._rows = studio, column(gap=0)
        self._shown: object = None
        tip = "More smoothing calms jitter, and less keeps quick moves sharp"
        self.smoothing = Picker(SMOOTHING, self._smooth, tip)
        self.smoothing.setPlaceholderText("Other")
        self.setLayout(self._rows)

    def refresh(self) -> None:
        editor, replay = self._studio.editor, self._studio.replay
        if not (editor and replay):
            return
        for widget in (self, self.smoothing):
            widget.setEnabled(replay.take.ready)
        track = replay.take.finished.track if replay.take.finished else None
        edits = track.edits if track else ()
        if not editor.pending:
            self.smoothing.show_value(smoothing(edits))
        if (editor, edits) != self._shown:
            self._shown = editor, edits
            rows = [_row(editor, track, edit) for edit in reversed(edits) if track]
            refill(self._rows, rows or [label(_HINT, "muted", True)])

    def _smooth(self, strength: float) -> None:
        editor = self._studio.editor
        if editor and editor.track and strength != smoothing(editor.track.edits):
            editor.add(Smooth(strength))


def _row(editor: Editor, track: Track, edit: Edit) -> QWidget:
    name = edit_name(edit)
    time = None if isinstance(edit, Smooth) else float(track.time[edit.start])
    entry = button(name, lambda: time is None or editor.stop_at(time), "row", tip="Go to this edit")
    remove = button("", lambda: editor.remove(edit), "flat", "close", f"Remove: {name}")
    when = label("" if time is None else clock(time, 1), "muted")
    return holding(row(yielding(entry), when, remove, gap=2))

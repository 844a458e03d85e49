"""Which parts of an avatar kinemix drives over VMC, and what its blend shapes are called."""

from functools import partial

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QCheckBox, QWidget

from kinemix.app.studio.preferences import Preferences
from kinemix.app.window.controls import choice, column, row, yielding

_PARTS = {
    "body": "The trunk and limbs, and where the avatar stands",
    "head": "The neck and head",
    "fingers": "Needs Hands",
    "eyes": "Where the eyes look. Needs Face",
    "expressions": "All blend shapes. Needs Face",
    "mouth": "The mouth's blend shapes. Turn it off for lip sync from a microphone",
}


class AvatarParts(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        tip = "Perfect sync needs an avatar with a blend shape for each of ARKit's"
        names = choice(preferences, "vmc_names", tip)
        names.setAccessibleName("Blend shape names")
        boxes = [yielding(self._box(part)) for part in _PARTS]
        rows = (row(*boxes[first : first + 2]) for first in range(0, len(boxes), 2))
        self.setLayout(column(*rows, yielding(names), gap=7))

    def _box(self, part: str) -> QCheckBox:
        box = QCheckBox(part.title())
        box.setToolTip(f"{_PARTS[part]}.\nWhat is not ticked is left to another program")
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.setChecked(part not in self._preferences.vmc_skip)
        box.toggled.connect(partial(self._send, part))
        return box

    def _send(self, part: str, sent: bool) -> None:
        # A new list, since the tracking thread may be reading the old one.
        others = [other for other in self._preferences.vmc_skip if other != part]
        self._preferences.vmc_skip = others if sent else [*others, part]

"""The choices of Export as. They are kept in the preferences."""

from collections.abc import Iterator, Sequence

from PyQt5.QtWidgets import QFormLayout

from kinemix import ExportOptions
from kinemix.app.studio.preferences import CHOICES
from kinemix.app.studio.presets import PRESETS
from kinemix.app.studio.studio import Studio
from kinemix.app.studio.take import Take
from kinemix.app.window.controls import Picker, choice, clock, label, switch
from kinemix.toolkit import SEVERAL_PEOPLE, WITH_CHARACTER

# A field of `ExportOptions`: its check box's text and tip.
_SWITCHES = {
    "in_place": ("In place", "Keep the hips at the origin"),
    "face_forward": ("Face forward", "Start at the origin, towards +Z"),
    "loop": ("Seamless loop", "Only the best cycle in the range, closed in pose and speed"),
    "clips": ("A clip for each action", "Named animations, or files where a format holds one"),
    "together": ("Everybody", "All the people in one file"),
}


class ExportForm(QFormLayout):
    def __init__(self, studio: Studio, take: Take) -> None:
        super().__init__()
        self._preferences = preferences = studio.preferences
        self._character = studio.character.loaded
        self._several = bool(take.finished and take.finished.others)
        self._person = take.finished.person + 1 if take.finished else 1
        tip = "Sets the format and the frame rate"
        self._preset = Picker(CHOICES["export_preset"], self._use_preset, tip)
        self._preset.setObjectName("export_preset")
        self._format = choice(preferences, "export_format", "", self._refresh)
        self._fps = choice(
            preferences, "export_fps", "Frames per second in the file", self._refresh
        )
        self._units = choice(preferences, "export_units", "glTF is in metres, FBX in centimetres")
        self._advice, span = label(role="muted", wrap=True), take.playhead.span
        self._advice.setMinimumSize(340, 3 * self._advice.fontMetrics().height())
        self.setSpacing(10)
        self.addRow("For", self._preset)
        self.addRow("Format", self._format)
        self.addRow("Frame rate", self._fps)
        self.addRow("Units", self._units)
        self.addRow("Range", label(" to ".join(map(clock, span)) if span else "The whole take"))
        self._switches = {
            name: switch(preferences, f"export_{name}", *words)
            for name, words in _SWITCHES.items()
            if name != "together" or self._several
        }
        for box in self._switches.values():
            box.toggled.connect(self._refresh)
            self.addRow("", box)
        self.addRow(self._advice)
        self._refresh()

    def options(self) -> ExportOptions:
        ticked = {n: box.isChecked() and box.isEnabled() for n, box in self._switches.items()}
        fps, units = self._preferences.export_fps or None, self._preferences.export_units
        return ExportOptions(fps, units, **ticked)

    def _use_preset(self, key: str) -> None:
        self._preferences.export_preset = key
        if preset := PRESETS.get(key):
            self._preferences.export_format = preset.suffix
            self._preferences.export_fps = preset.fps
        self._refresh()

    def _refresh(self) -> None:
        """Offer only what applies to the format."""
        preferences = self._preferences
        suffix, preset = preferences.export_format, PRESETS.get(preferences.export_preset)
        if preset and (preset.suffix, preset.fps) != (suffix, preferences.export_fps):
            preferences.export_preset, preset = "", None
        self._preset.show_value(preferences.export_preset)
        self._format.show_value(suffix)
        self._fps.show_value(preferences.export_fps)
        self._fps.setEnabled(suffix != ".npz")
        self._units.setEnabled(suffix in (".bvh", ".trc", ".csv"))
        fixed = {".fbx": "cm"}.get(suffix, "m")
        self._units.show_value(preferences.export_units if self._units.isEnabled() else fixed)
        can_join = self._several and suffix in SEVERAL_PEOPLE
        of_one = not (can_join and preferences.export_together)
        for name, box in self._switches.items():
            applies = {"together": can_join, "loop": of_one, "clips": of_one}.get(name, True)
            box.setEnabled(applies and suffix != ".npz")
        lines = [*self._contents(suffix, can_join), *([preset.advice] if preset else [])]
        self._advice.setText(" ".join(lines))

    def _contents(self, suffix: str, can_join: bool) -> Iterator[str]:
        """Whose motion goes into the file, and on what, where the screen shows more than that."""
        if self._several and not can_join:
            yield f"Only person {self._person}: {_listed(SEVERAL_PEOPLE)} hold everybody."
        if self._character and suffix in WITH_CHARACTER:
            yield f"The motion goes onto {self._character.path.name}."
        elif self._character:
            yield f"Without the character: {_listed(WITH_CHARACTER)} take it."


def _listed(suffixes: Sequence[str]) -> str:
    return f"{', '.join(suffixes[:-1])} and {suffixes[-1]}"

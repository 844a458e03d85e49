"""The window's questions. None blocks, so the picture and the pose go on behind them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QKeySequence
from PyQt5.QtWidgets import QAction, QDialog, QFileDialog, QGridLayout, QLayout, QWidget

from kinemix import ExportOptions
from kinemix.app.studio.character import CHARACTER_SUFFIXES, JOINT_MAP_SUFFIXES
from kinemix.app.studio.preferences import CHOICES
from kinemix.app.studio.studio import Studio
from kinemix.app.studio.take import Take
from kinemix.app.window.controls import STRETCH, button, column, label, row, styled
from kinemix.app.window.export_form import ExportForm
from kinemix.toolkit import VIDEO_SUFFIXES, WITH_CHARACTER


class Dialogs:
    def __init__(self, window: QWidget, studio: Studio) -> None:
        self._window, self._studio = window, studio

    def open(self) -> None:
        kinds = f"Videos and tracks ({_patterns({*VIDEO_SUFFIXES, '.npz'})});;All files (*)"
        self._choose("Open a video or a saved track", kinds, self._studio.open)

    def add_view(self) -> None:
        if (take := self._studio.take) and take.video:
            self._choose(
                "Another video of this take",
                f"Videos ({_patterns(VIDEO_SUFFIXES)})",
                lambda path: self._studio.library.add_view(take, Path(path)),
                str(take.video.path.parent),
            )

    def open_character(self) -> None:
        kinds = f"Characters ({_patterns(CHARACTER_SUFFIXES)})"
        kinds += f";;Joint maps ({_patterns(JOINT_MAP_SUFFIXES)})"
        self._choose("Open a character", kinds, lambda p: self._studio.character.open(Path(p)))

    def export(self, suffix: str, options: ExportOptions | None = None) -> None:
        """Ask where to write the current take. A saved track is always whole."""
        if (take := self._studio.take) is None:
            return
        span = None if suffix == ".npz" else take.playhead.span
        as_shown = ExportOptions(loop=bool(self._studio.replay and self._studio.replay.seamless))
        chosen = replace(options or as_shown, span=span)
        if suffix in WITH_CHARACTER:
            chosen = self._studio.character.onto(chosen)
        beside = take.video.path.parent if take.video else Path.home()
        name = Path(take.name).stem if take.from_file else take.name
        if (version := take.finished) and version.others and not chosen.together:
            name += f"-person{version.person + 1}"
        # The film's natural name is that of the video which it is made from.
        name += " in 3D" * (suffix == ".mp4")
        name += (f" on {chosen.character.stem}" if chosen.character else "") + suffix
        start = Path(self._studio.preferences.folder or beside) / name
        dialog = QFileDialog(self._window, "Export", str(start))
        dialog.setNameFilter(CHOICES["export_format"][suffix].replace("(.", "(*."))
        dialog.setAcceptMode(QFileDialog.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.fileSelected.connect(lambda path: self._studio.export(take, Path(path), chosen))
        _show(dialog)

    def export_as(self) -> None:
        take, preferences = self._studio.take, self._studio.preferences
        if take is None or take.finished is None:
            return
        form = ExportForm(self._studio, take)

        def proceed() -> None:
            self.export(preferences.export_format, form.options())

        self._sheet("Export as", form, ("Export…", proceed), ("Cancel", None))

    def confirm_discard(self, names: list[str], verb: str, then: Callable[[], None]) -> None:
        listed = map(label, [*names[:6], "…"] if len(names) > 6 else names)
        advice = label("Only File > Save track keeps all of a take.", "muted")
        self._sheet("This is not saved", column(*listed, advice), ("Keep it", None), (verb, then))

    def discard(self, take: Take) -> None:
        def remove() -> None:
            if take in self._studio.library.takes:
                self._studio.library.discard(take)

        if take.unsaved:
            self.confirm_discard([take.name], "Discard", remove)
        else:
            remove()

    def shortcuts(self) -> None:
        actions = [a for a in self._window.findChildren(QAction) if not a.shortcut().isEmpty()]
        grid, half = QGridLayout(), (len(actions) + 1) // 2
        grid.setHorizontalSpacing(24)
        grid.setVerticalSpacing(7)
        for index, action in enumerate(actions):
            side, line = divmod(index, half)
            keys = action.shortcut().toString(QKeySequence.NativeText)
            grid.addWidget(label(keys, "section"), line, 2 * side, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(label(action.iconText().rstrip("…")), line, 2 * side + 1)
        self._sheet("Keyboard shortcuts", grid, ("Close", None))

    def about(self) -> None:
        lines = [
            f"Version {version('kinemix')}",
            "Motion capture from one ordinary camera. Video never leaves this computer.",
            "Free software under the GNU GPL, version 3 or later.",
        ]
        self._sheet("About kinemix", column(*map(label, lines)), ("Close", None))

    def _choose(
        self, title: str, kinds: str, then: Callable[[str], None], folder: str = ""
    ) -> None:
        """Ask for a file that exists."""
        dialog = QFileDialog(self._window, title, folder, kinds)
        dialog.setFileMode(QFileDialog.ExistingFile)
        dialog.setOption(QFileDialog.HideNameFilterDetails)
        dialog.fileSelected.connect(then)
        _show(dialog)

    def _sheet(
        self, title: str, body: QLayout, *answers: tuple[str, Callable[[], None] | None]
    ) -> None:
        """Each answer closes the dialog. The first is the default."""
        dialog = QDialog(self._window)
        dialog.setWindowTitle(title)
        buttons = [button(text, dialog.accept) for text, _ in answers]
        for widget, (_, effect) in zip(buttons, answers, strict=True):
            if effect:
                widget.clicked.connect(lambda _, effect=effect: effect())
        styled(buttons[0], "primary").setDefault(True)
        parts = label(title, "title"), body, row(STRETCH, *reversed(buttons))
        dialog.setLayout(column(*parts, gap=18, margins=(24, 20)))
        _show(dialog)
        buttons[0].setFocus()


def _patterns(suffixes: Iterable[str]) -> str:
    return " ".join(f"*{suffix}" for suffix in sorted(suffixes))


def _show(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()

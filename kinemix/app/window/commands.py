"""Every command once, with its menu entry, shortcut, tooltip and the state in which it applies."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt5.QtGui import QKeySequence
from PyQt5.QtWidgets import QAction, QMenu

from kinemix import Rebuild, Swap, is_live
from kinemix.app.studio.orbit import NAMED_VIEWS
from kinemix.app.studio.preferences import CHOICES
from kinemix.app.studio.replay import Replay
from kinemix.app.window.icons import icon
from kinemix.models.mixture import MODES

if TYPE_CHECKING:
    from kinemix.app.window.main_window import MainWindow

Test = Callable[[], Any]
OnReplay = Callable[[Replay], Any]
_STEPS = (
    ("previous", "&Previous frame", -1, "Left"),
    ("next", "&Next frame", 1, "Right"),
    ("back", "Ten frames back", -10, "Shift+Left"),
    ("on", "Ten frames on", 10, "Shift+Right"),
    ("first", "&First frame", -(10**9), "Home"),
    ("last", "&Last frame", 10**9, "End"),
)
# Preference: its name on screen, and what it shows.
PICTURE_LAYERS = {
    "skeleton": ("Skeleton", "the pose over the picture"),
    "mask": ("Mask", "the pixels that the silhouette cue takes for the person"),
    "box": ("Box", "the square that the cue describes"),
    "landmarks": ("Landmarks", "the 2D joints, or samples of the outline"),
}
SCENE_LAYERS = {
    "ghosts": ("Ghosts", "the other hypotheses, where they differ"),
    "uncertainty": ("Uncertainty", "two standard deviations around each joint"),
    "trail": ("Trail", "where the hips have been"),
}


def source_name(source: str) -> str:
    return source if is_live(source) else Path(source).name


def _step(frames: int, replay: Replay) -> None:
    replay.playhead.step(frames)


class Commands(dict[str, QAction]):
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._studio = window, window.studio
        self._rules: list[tuple[QAction, Test, Test | None]] = []
        for title, fill in (
            ("&File", self._file),
            ("&Edit", self._edit),
            ("&Take", self._take),
            ("&View", self._view),
        ):
            self._menu = window.menuBar().addMenu(title)
            fill()
        self._menu = window.menuBar().addMenu("&Help")
        self._add("shortcuts", "Keyboard &shortcuts", window.dialogs.shortcuts, "F1")
        self._add("about", "&About kinemix", window.dialogs.about)

    def refresh(self) -> None:
        for action, enabled, checked in self._rules:
            action.setEnabled(bool(enabled()))
            if checked:
                action.setChecked(bool(checked()))
        replay, live = self._studio.replay, self._studio.live
        running = replay.playhead.playing if replay else live and not live.paused
        self._relabel("play", "Pause" if running else "Play", False)
        self._relabel("record", "Stop" if self._studio.recorder else "Record", True)
        what = "character" if self._studio.character.loaded else "BVH"
        self["export"].setText(f"&Export {what}…")

    def _relabel(self, name: str, text: str, on_colour: bool) -> None:
        if self[name].text() != text:
            self[name].setText(text)
            self[name].setIcon(icon(text.lower(), on_colour))

    def _add(
        self,
        name: str,
        text: str,
        run: Callable[[], Any],
        key: str | QKeySequence.StandardKey = "",
        glyph: str = "",
        tip: str = "",
        when: Test = lambda: True,
        checked: Test | None = None,
    ) -> None:
        action = self[name] = QAction(text, self._window)
        action.setShortcuts([QKeySequence(key)] if isinstance(key, str) else key)
        keys = action.shortcut().toString(QKeySequence.NativeText)
        action.setToolTip((tip or action.toolTip()) + f" ({keys})" * bool(keys))
        action.setCheckable(checked is not None)
        action.setIconVisibleInMenu(False)
        if glyph:
            action.setIcon(icon(glyph, on_colour=name == "export"))
        action.triggered.connect(lambda: run())
        action.triggered.connect(self._window.redraw)
        self._menu.addAction(action)
        self._rules.append((action, when, checked))

    def _add_replay(
        self,
        name: str,
        text: str,
        run: OnReplay,
        key: str | QKeySequence.StandardKey,
        glyph: str = "",
        when: OnReplay = bool,
        checked: OnReplay | None = None,
    ) -> None:
        """A command that applies to a replay, which its callbacks are given."""

        def bound(call: OnReplay) -> Test:
            return lambda: self._studio.replay and call(self._studio.replay)

        self._add(
            name, text, bound(run), key, glyph, "", bound(when), bound(checked) if checked else None
        )

    def _toggle(self, name: str, text: str, tip: str, key: str = "", glyph: str = "") -> None:
        shown = vars(self._studio.preferences)

        def flip() -> None:
            shown[name] = not shown[name]

        when = self._masked if name == "mask" else lambda: True
        self._add(name, text, flip, key, glyph, tip, when, lambda: shown[name] and when())

    def _file(self) -> None:
        add, studio, dialogs = self._add, self._studio, self._window.dialogs
        add("open", "&Open video or track…", dialogs.open, QKeySequence.Open)
        recent = self._menu.addMenu("Open &recent")
        recent.aboutToShow.connect(lambda: self._fill_recent(recent))
        tip = "Solve again with another camera's video of the same performance"
        add("view", "Add a &view…", dialogs.add_view, tip=tip, when=lambda: studio.can_add_view)
        tip = "Put the motion on a .glb or .vrm, on screen and in exports"
        add("character", "Open a c&haracter…", dialogs.open_character, "Ctrl+K", tip=tip)
        choice = studio.character
        add("mannequin", "Use the &mannequin", choice.remove, when=lambda: choice.loaded)
        add("demo", "Open the &demo", studio.open_demo)
        tip = "Close this source and go to the start screen"
        add("home", "&Close source", studio.go_home, "Ctrl+W", "home", tip, self._open)
        self._menu.addSeparator()
        add = partial(self._add, when=self._exportable)
        tip = "Save the take with all its hypotheses, to reopen later"
        add("save", "&Save track…", lambda: dialogs.export(".npz"), QKeySequence.Save, tip=tip)
        tip = "Write the take, from its in point to its out point, as BVH or on the character"
        add("export", "&Export BVH…", self._export, "Ctrl+E", "export", tip)
        tip = "Choose the format, frame rate and units"
        add("export_as", "Export &as…", dialogs.export_as, "Ctrl+Shift+E", tip=tip)
        self._menu.addSeparator()
        self._add("quit", "&Quit", self._window.close, "Ctrl+Q")

    def _edit(self) -> None:
        self._add_replay(
            "undo",
            "&Undo",
            lambda r: r.take.undo(),
            QKeySequence.Undo,
            "undo",
            lambda r: r.take.can_undo,
        )
        self._add_replay(
            "redo",
            "&Redo",
            lambda r: r.take.redo(),
            QKeySequence.Redo,
            "redo",
            lambda r: r.take.can_redo,
        )
        self._menu.addSeparator()
        for index in range(1, MODES):
            text, choose = f"Choose hypothesis &{index + 1}", partial(self._choose, index)
            self._add(f"choose{index}", text, choose, str(index + 1), when=self._choosing)
        for kind, text in ((Rebuild, "Re&build"), (Swap, "&Swap sides")):
            run = partial(self._edit_marked, kind)
            self._add(kind.__name__.lower(), f"{text} from in to out", run, when=self._marked)
        self._add("cancel", "&Let go", self._cancel, "Esc", when=self._in_hand)
        self._menu.addSeparator()
        self._add_replay("in", "Set the &in point", lambda r: r.playhead.mark_in(), "I", "in")
        self._add_replay("out", "Set the &out point", lambda r: r.playhead.mark_out(), "O", "out")
        self._add_replay("whole", "&Clear in and out", lambda r: r.playhead.clear_marks(), "X")

    def _take(self) -> None:
        add, studio = self._add, self._studio
        tip = "Start or stop recording a take"
        add("record", "", studio.toggle_recording, "R", tip=tip, when=lambda: studio.can_record)
        add("play", "", studio.toggle_playing, "Space", "", "Play or pause", self._pausable)
        tip = "Return to the camera"
        add("live", "&Back to live", studio.leave_replay, "Esc", "camera", tip, self._away)
        self._menu.addSeparator()
        for name, text, frames, key in _STEPS:
            glyph = name if abs(frames) == 1 else ""
            self._add_replay(name, text, partial(_step, frames), key, glyph)
        for name, direction, key in (("Previous", -1, "Shift+N"), ("Next", 1, "N")):
            seek = partial(Replay.seek_doubt, direction=direction)
            self._add_replay(f"{name.lower()}_doubt", f"{name} place worth a look", seek, key)
        self._add_replay(
            "loop",
            "&Repeat",
            lambda r: r.playhead.toggle_loop(),
            "L",
            "loop",
            checked=lambda r: r.playhead.looping,
        )
        self._add_replay(
            "seamless",
            "Sea&mless loop",
            self._toggle_seamless,
            "Shift+L",
            "seamless",
            checked=lambda r: r.seamless,
        )

    def _toggle_seamless(self, replay: Replay) -> None:
        replay.seamless = self._studio.preferences.export_loop = not replay.seamless
        if replay.seamless and not replay.playhead.playing:
            replay.playhead.toggle()

    def _view(self) -> None:
        for number, view in enumerate(NAMED_VIEWS, 1):
            where = "at the upper body" if view == "close-up" else f"from the {view}"
            tip = f"Look {where}. Drag to turn, right-drag to pan, scroll to zoom"
            look, looking = partial(self._look, view), partial(self._looking, view)
            self._add(view, view.capitalize(), look, f"Ctrl+{number}", tip=tip, checked=looking)
        self._add("reset", "&Reset the view", partial(self._look, ""), "Ctrl+0")
        for layers in (PICTURE_LAYERS, SCENE_LAYERS):
            self._menu.addSeparator()
            for name, (text, what) in layers.items():
                self._toggle(name, text, f"Show {what}")
        self._menu.addSeparator()
        self._toggle("sidebar", "Side&bar", "Show the sidebar", "Ctrl+B", "sidebar")
        for name, text in CHOICES["theme"].items():
            use = partial(self._window.set_theme, name)
            self._add(name, f"{text} theme", use, checked=partial(self._themed, name))

    def _export(self) -> None:
        self._window.dialogs.export(".glb" if self._studio.character.loaded else ".bvh")

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for source in self._studio.preferences.recent:
            entry = menu.addAction(source_name(source).replace("&", "&&"))
            entry.triggered.connect(lambda _, source=source: self._studio.open(source))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _choose(self, rank: int) -> None:
        self._window.workspace.cards.choose(rank)

    def _choosing(self) -> bool:
        return self._window.workspace.cards.can_choose

    def _look(self, view: str) -> None:
        self._window.workspace.scene.orbit.look(view)

    def _looking(self, view: str) -> bool:
        return self._window.workspace.scene.orbit.view == view

    def _themed(self, name: str) -> bool:
        return self._studio.preferences.theme == name

    def _open(self) -> bool:
        return bool(self._studio.live or self._studio.replay)

    def _away(self) -> bool:
        return bool(self._studio.live and self._studio.replay) and not self._in_hand()

    def _in_hand(self) -> bool:
        editor = self._studio.editor
        return bool(editor and (editor.held or editor.offer))

    def _cancel(self) -> None:
        if self._studio.editor:
            self._studio.editor.cancel()

    def _marked(self) -> bool:
        replay = self._studio.replay
        return bool(replay and replay.take.ready and replay.playhead.span)

    def _edit_marked(self, kind: type[Rebuild | Swap]) -> None:
        replay, editor = self._studio.replay, self._studio.editor
        if replay and editor and (span := replay.playhead.span):
            editor.add(kind(replay.playhead.row_at(span[0]), replay.playhead.row_at(span[1])))

    def _pausable(self) -> bool:
        return self._open() and not self._studio.recorder

    def _masked(self) -> bool:
        """Only the silhouette cue makes masks, and saved tracks do not keep them."""
        if replay := self._studio.replay:
            return bool(replay.take.version and replay.take.version.masks)
        return bool(self._studio.live and self._studio.live.cue == "silhouette")

    def _exportable(self) -> bool:
        take = self._studio.take
        busy = self._studio.recorder or self._studio.character.loading
        return take is not None and take.ready and not busy

"""The state of the whole window, and what the user can do to it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kinemix import (
    ExportOptions,
    Journal,
    LiveSource,
    Recorder,
    Settings,
    WouldReplaceError,
    is_live,
    list_cameras,
)
from kinemix.app.studio.avatar import Avatar
from kinemix.app.studio.character import CharacterChoice
from kinemix.app.studio.demo_feed import DemoFeed
from kinemix.app.studio.details import allows_details, with_details, without_details
from kinemix.app.studio.editor import Editor
from kinemix.app.studio.library import Library
from kinemix.app.studio.live import Feed, Live
from kinemix.app.studio.moment import Moment
from kinemix.app.studio.notices import Action, Notice
from kinemix.app.studio.preferences import Folders, Preferences
from kinemix.app.studio.recovery import Recovery
from kinemix.app.studio.replay import Replay
from kinemix.app.studio.take import Take
from kinemix.app.studio.tasks import Tasks
from kinemix.toolkit import MAX_VIEWS, refuse_foreign


class Studio:
    """Shows its replay if it has one, or else its live source, or else the start screen.

    Use it from one thread, and call `update` on that thread soon after each `wake`.
    """

    def __init__(
        self, folders: Folders, wake: Callable[[], None], settings: Settings | None = None
    ) -> None:
        self.folders = folders
        self.preferences = remembered = Preferences.load(folders.preferences)
        settings = settings or Settings(remembered.cue, remembered.model, height=remembered.height)
        self._settings = with_details(settings, remembered)
        self.tasks = Tasks(wake, self.tell, self.complain)
        self.library = Library(self.tasks)
        self.live: Live | None = None
        self.replay: Replay | None = None
        self.editor: Editor | None = None  # of the replay
        self.source: str | None = None  # of the live session; None for the demo
        self.cameras: dict[int, str] = {}
        self.notice: Notice | None = None
        self.recovery = Recovery(folders.journals, self._restore)
        self.character = CharacterChoice(self.tasks)
        self.avatar = Avatar(self.preferences, self.tasks, self.character)
        self._previous: Live | None = None

    # What is on screen

    @property
    def take(self) -> Take | None:
        """What Export would write: the take under review, or else the newest."""
        if self.replay:
            return self.replay.take
        return self.library.takes[-1] if self.library.takes else None

    @property
    def recorder(self) -> Recorder | None:
        return self.live.recorder if self.live else None

    @property
    def can_record(self) -> bool:
        return bool(self.live and self.live.feed and self.live.cue and not self.replay)

    @property
    def settings(self) -> Settings:
        if self.replay and self.replay.take.ready and (version := self.replay.take.finished):
            return version.settings
        return self.live.settings if self.live and not self.replay else self._settings

    @property
    def mirrored(self) -> bool:
        return self.preferences.mirror and not self.replay and self.source is not None

    @property
    def unsaved(self) -> list[str]:
        """The names of the takes that closing would lose."""
        names = [take.name for take in self.library.takes if take.unsaved]
        return [*names, self.recorder.name] if self.recorder else names

    @property
    def moments(self) -> tuple[Moment | None, Moment | None]:
        """For the picture, and for the 3D view."""
        if self.replay and self.editor:
            return self.editor.shown(self.replay.picture), self.editor.shown(self.replay.scene)
        return (self.live.moment,) * 2 if self.live else (None, None)

    @property
    def further_moments(self) -> dict[int, Moment]:
        """For the pictures of the views beyond the first, by their number."""
        if not (self.replay and self.editor):
            return {}
        shown = {view: self.editor.shown(moment) for view, moment in self.replay.further.items()}
        return {view: moment for view, moment in shown.items() if moment}

    @property
    def can_add_view(self) -> bool:
        take = self.replay.take if self.replay else None
        if not (take and take.ready and take.video and take.finished):
            return False
        return len(take.finished.scene.views) < MAX_VIEWS and not take.finished.settings.causal

    def update(self) -> bool:
        """Catch up with the threads and the clock, and say whether any task has reported back."""
        reported = self.tasks.deliver()
        if self.replay and self.replay.take not in self.library.takes:
            self.leave_replay()
        if self.replay and self.editor:
            self.replay.update()
            self.editor.update()
        if self.live:
            self.live.max_fps = self.preferences.max_fps or None
        return reported

    def tell(self, text: str, *actions: Action) -> None:
        self.notice = Notice(text, False, actions)

    def complain(self, text: str, *actions: Action) -> None:
        self.notice = Notice(text, True, actions)

    # Sources

    def find_cameras(self) -> None:
        self.tasks.start(
            "", lambda _: list_cameras(), lambda found: setattr(self, "cameras", found)
        )

    def open(self, source: str) -> None:
        """Open a video, a saved track, a character, a camera number or a stream URL."""
        if is_live(source):
            self._go_live(source, self._settings)
            return
        if self.character.accepts(Path(source)):
            self.character.open(Path(source))
            return
        self.go_home()
        path = Path(source).absolute()
        take = self.library.open_file(path, self._settings, self.preferences.remember)
        self.review(take)

    def open_demo(self) -> None:
        self._go_live(None, Settings("silhouette"))

    def reconnect(self) -> None:
        if self.source is not None:
            self.open(self.source)

    def go_home(self) -> None:
        """Close the source. Unsaved takes stay in the list of takes."""
        self.stop_recording()
        self.leave_replay()
        self.notice = None
        if self.live:
            self.live.stop()
            self._previous, self.live = self.live, None
        for take in [take for take in self.library.takes if not take.unsaved]:
            self.library.discard(take)

    def review(self, take: Take) -> None:
        self.stop_recording()
        self.leave_replay()
        self.replay, take.playhead.playing, self.notice = Replay(take, self.tasks), False, None
        self.editor = Editor(self.replay, self.library, self.tasks)
        if self.live:
            self.live.paused = self.avatar.sender is None

    def toggle_playing(self) -> None:
        if self.replay:
            self.replay.playhead.toggle()
        elif self.live:
            self.live.paused = not self.live.paused

    def leave_replay(self) -> None:
        if self.replay:
            self.replay.close()
        self.replay = self.editor = None
        if self.live:
            self.live.paused = False

    def _go_live(self, source: str | None, settings: Settings) -> None:
        self.go_home()
        width, height = map(int, self.preferences.resolution.split("x"))

        def open_feed() -> Feed:
            if source is None:
                return DemoFeed(lambda: bool(self.live and self.live.cue))
            feed = LiveSource(source, (width, height))
            if not source.isdecimal():
                self.tasks.post(lambda: self.preferences.remember(source))
            return feed

        self.source = source
        self.live = Live(
            open_feed, settings, self.tasks, self.avatar, self._lose, self._abort, self._previous
        )

    def _lose(self, live: Live) -> None:
        if live is not self.live:
            return
        take = self.stop_recording(lambda _: None)
        live.stop()
        self.live = None
        if take:
            self.review(take)
        if live.feed and live.feed.warning:
            kept = " What was recorded is kept." if take else ""
            self.complain(live.feed.warning + kept, ("Reconnect", self.reconnect))

    # Recording

    def toggle_recording(self) -> None:
        if self.recorder:
            self.stop_recording()
        elif self.live:
            preferences, folders = self.preferences, self.folders
            videos = folders.videos if preferences.keep_video else None
            self.live.recorder = Recorder(
                preferences.countdown, self.live.settings, folders.journals, videos
            )
            self.live.paused, self.notice = False, None

    def stop_recording(self, ready: Callable[[Take], None] | None = None) -> Take | None:
        if self.live and (recorder := self.live.recorder):
            self.live.recorder = None
            if journal := recorder.stop():
                return self.library.finish(journal, ready or self._announce, recorder)
        return None

    def _restore(self, journal: Journal) -> None:
        self.review(self.library.finish(journal, lambda _: None))

    def _abort(self, problem: str) -> None:
        self.stop_recording(lambda _: None)
        self.complain(problem)

    def _announce(self, take: Take) -> None:
        if not (self.replay and self.replay.take is take):
            self.tell(f"{take.name} is ready.", ("Review", lambda: self.review(take)))

    # Tracking and editing

    def change_settings(self, **changes: Any) -> None:
        """Change how to track, for what is on screen and for what is opened next."""
        if all(getattr(self.settings, name) == value for name, value in changes.items()):
            return
        vars(self.preferences).update(changes)
        settings = self._changed(self.settings, changes)
        self._settings = self._changed(self._settings, changes)
        if self.replay:
            self.library.change_settings(self.replay.take, settings)
        elif self.live:
            self.live.configure(settings)

    def _changed(self, settings: Settings, changes: dict[str, Any]) -> Settings:
        if "cue" in changes:
            settings = with_details(replace(without_details(settings), **changes), self.preferences)
        if not allows_details(settings):
            changes = changes | {"hands": False, "face": False, "quality": "balanced"}
        return replace(settings, **changes)

    def select(self, number: int) -> None:
        """Make this person, counted from 1, the one who is followed, edited and exported."""
        if self.replay:
            self.replay.take.select(number - 1)
        elif self.live:
            self.live.select(number)

    # Output

    def export(self, take: Take, path: Path, options: ExportOptions, force: bool = False) -> None:
        self.preferences.folder = str(path.parent)
        try:
            if not force:
                refuse_foreign(path, "It may be footage or a character.")
        except WouldReplaceError as error:
            again = partial(self.export, take, path, options, True)
            self.complain(str(error), ("Replace it", again))
            return

        def done(written: list[Path]) -> None:
            if path.suffix.lower() == ".npz":
                self.preferences.remember(str(path))
            self.tell(f"Saved {written[0]}" + f" and {len(written) - 1} more" * (len(written) > 1))

        self.library.export(take, path, options, done, force)

    def close(self) -> None:
        """End all threads, and discard what is unsaved."""
        self.preferences.save(self.folders.preferences)
        self.go_home()
        self.tasks.close()
        self.avatar.switch(False)
        for take in self.library.takes:
            take.mark_saved(None)
        self.recovery.postpone()

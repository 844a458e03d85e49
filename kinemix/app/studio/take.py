"""A take that is open in the window, with its edits."""

from dataclasses import dataclass

from kinemix import Journal
from kinemix.app.studio.doubt import Overview
from kinemix.app.studio.footage import Footage
from kinemix.app.studio.playhead import Playhead
from kinemix.app.studio.tasks import Task
from kinemix.core.capture.masks import Masks
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.track import Track

UNDO_FRAMES = 200_000  # in all the versions kept for undoing, beyond the latest


@dataclass(frozen=True, eq=False)
class Version:
    """One solution of a take, with what led to it."""

    track: Track
    overview: Overview
    settings: Settings
    masks: Masks


class Take:
    def __init__(self, name: str, journal: Journal | None = None) -> None:
        self.name, self.from_file = name, journal is None
        self.journal = journal  # until the take is saved or discarded
        self.video: Footage | None = None
        self.playhead = Playhead()
        self.task: Task | None = None  # the tracking or solving in progress
        self.preview: Version | None = None  # what that task has so far
        self.exports = 0  # in progress
        self._versions: list[Version] = []
        self._undone: list[Version] = []
        self._saved: Version | None = None

    @property
    def version(self) -> Version | None:
        """What to show."""
        return self.preview or self.finished

    @property
    def finished(self) -> Version | None:
        return self._versions[-1] if self._versions else None

    @property
    def ready(self) -> bool:
        """Whether it can be edited and exported now."""
        return self.task is None and self.finished is not None

    @property
    def unsaved(self) -> bool:
        """Whether closing it would lose a recording, an edit or a file being written."""
        return bool(self.journal or self.exports) or self.finished is not self._saved

    @property
    def can_undo(self) -> bool:
        return self.ready and len(self._versions) > 1

    @property
    def can_redo(self) -> bool:
        return self.ready and bool(self._undone)

    def add(self, version: Version) -> None:
        # Opening its file again brings back a first version, or one that only has other settings.
        if self.from_file and not self.unsaved and (self.finished is None or not _edited(version)):
            self._saved = version
        kept = max(UNDO_FRAMES // len(version.track), 1)
        self._versions, self._undone = [*self._versions[-kept:], version], []

    def undo(self) -> None:
        if self.can_undo:
            self._undone.append(self._versions.pop())

    def redo(self) -> None:
        if self.can_redo:
            self._versions.append(self._undone.pop())

    def mark_saved(self, version: Version | None) -> None:
        self._saved = version
        if self.journal:
            self.journal.discard()
            self.journal = None


def _edited(version: Version) -> bool:
    return bool(version.track.pins)

"""A take that is open in the window, with its edits."""

from dataclasses import dataclass, replace

from kinemix import Journal, Scene, Settings, Track
from kinemix.app.studio.doubt import Overview
from kinemix.app.studio.footage import Footage
from kinemix.app.studio.playhead import Playhead
from kinemix.app.studio.tasks import Task
from kinemix.toolkit import Masks

UNDO_FRAMES = 200_000  # in all the versions kept for undoing, beyond the latest
# A preview solves all that is tracked so far, and stays in memory during the last solve.
_PREVIEW_SHARE = 1 / 20  # of the video, up to which previews come unasked
_PREVIEW_FRAMES = 20_000  # beyond which none comes


@dataclass(frozen=True, eq=False)
class Version:
    """One solution of a take, with what led to it."""

    track: Track  # the selected person's
    overview: Overview  # of that track
    settings: Settings
    masks: Masks
    person: int = 0  # the place of `track` among everybody's
    others: tuple[Track, ...] = ()  # everybody else's, in order

    @classmethod
    def of(cls, scene: Scene, settings: Settings, masks: Masks) -> "Version":
        """With the scene's main person selected."""
        track, person = scene.tracks[scene.main], scene.main
        others = scene.tracks[:person] + scene.tracks[person + 1 :]
        return cls(track, Overview.of(track), settings, masks, person, others)

    @property
    def scene(self) -> Scene:
        tracks = (*self.others[: self.person], self.track, *self.others[self.person :])
        return Scene(tracks, self.person)

    def selecting(self, person: int) -> "Version":
        """The same solution with another person selected, if it has them."""
        if person == self.person or not 0 <= person <= len(self.others):
            return self
        return Version.of(replace(self.scene, main=person), self.settings, self.masks)


class Take:
    def __init__(self, name: str, journal: Journal | None = None) -> None:
        self.name, self.from_file = name, journal is None
        self.journal = journal  # until the take is saved or discarded
        self.video: Footage | None = None
        self.further: dict[str, Footage] = {}  # the other views' videos, by path
        self.playhead = Playhead()
        self.task: Task | None = None  # the tracking or solving in progress
        self.preview: Version | None = None  # what that task has so far
        self.exports = 0  # in progress
        self._versions: list[Version] = []
        self._undone: list[Version] = []
        self._saved: dict[int, Track] = {}  # each person's track, as a file could bring it back
        self.person: int | None = None  # whom the user selected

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
    def busy(self) -> bool:
        """Whether it is being tracked or written, which can keep every core busy for long."""
        return bool(self.exports or (self.task and self.task.cancellable))

    @property
    def unsaved(self) -> bool:
        """Whether closing it would lose a recording, an edit or a file being written."""
        tracks = self.finished.scene.tracks if self.finished else ()
        changed = (track is not self._saved.get(person) for person, track in enumerate(tracks))
        return bool(self.journal or self.exports) or any(changed)

    @property
    def can_undo(self) -> bool:
        return self.ready and len(self._versions) > 1

    @property
    def can_redo(self) -> bool:
        return self.ready and bool(self._undone)

    def wants_preview(self, seconds: float) -> bool:
        """Whether to solve the `seconds` that are tracked, or to leave the cores to tracking."""
        if self.finished or not self.video or seconds * self.video.rate > _PREVIEW_FRAMES:
            return False
        if self.preview is None or self.playhead.position > self.preview.track.time[-1] / 2:
            return True
        return seconds * self.video.rate < _PREVIEW_SHARE * (self.video.expected_frames or 0)

    def add(self, version: Version) -> None:
        # Opening its file again brings back a first version, or one that only has other settings.
        if self.from_file and not self.unsaved:
            tracks = enumerate(version.scene.tracks)
            self._saved |= {n: t for n, t in tracks if self.finished is None or not t.edits}
        kept = max(UNDO_FRAMES // (len(version.track) * (len(version.others) + 1)), 1)
        version = version if self.person is None else version.selecting(self.person)
        self._versions, self._undone = [*self._versions[-kept:], version], []

    def select(self, person: int) -> None:
        """Show, edit and export this person. It is no change to the take, and is not undone."""
        self.person = person
        if self.preview:
            self.preview = self.preview.selecting(person)
        if self._versions:
            self._versions[-1] = self._versions[-1].selecting(person)

    def undo(self) -> None:
        if self.can_undo:
            self._undone.append(self._versions.pop())
            self.select(self._undone[-1].person)

    def redo(self) -> None:
        if self.can_redo:
            self._versions.append(self._undone.pop())
            self.select(self._versions[-1].person)

    def mark_saved(self, version: Version | None) -> None:
        """The selected person's track is in a file. None gives the take up."""
        if version:
            self._saved[version.person] = version.track
        if self.journal and (version is None or len(self._saved) > len(version.others)):
            self.journal.discard()
            self.journal = None

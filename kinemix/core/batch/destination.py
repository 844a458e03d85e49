"""Writing an output without losing what was there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

from kinemix.core.batch.outputs import Output, unused
from kinemix.core.batch.provenance import FOLDER, Origin, Record, digest
from kinemix.core.errors import KinemixError, explained
from kinemix.core.formats.authorship import WouldReplaceError, is_track, refuse_foreign
from kinemix.core.formats.export import ExportOptions, check_output, export
from kinemix.core.formats.video_paths import portable_path
from kinemix.core.progress import Progress
from kinemix.core.scene.track import Track

_REMEDY = "Choose another name, or replace it with --force."


class Destination:
    """An output, with the files that an earlier run left there."""

    def __init__(self, output: Output, origin: Origin, force: bool = False) -> None:
        self.output, self._origin, self._force = output, origin, force
        self._folder = output.path.parent
        self._source = portable_path(str(origin.source or ""), self._folder)
        kind = ".clips" if output.split else ""
        self._record_path = self._folder / FOLDER / f"{output.path_of(0).name}{kind}.json"
        self._old = Record.load(self._record_path)

    def is_done(self) -> bool:
        """Whether these very options made all its files from this very video."""
        old, origin = self._old, self._origin
        return (old.content, old.recipe) == (origin.content, origin.recipe) and all(
            (path := self._folder / name).is_file() and digest(path) == written
            for name, written in old.files.items()
        )

    def check(self) -> None:
        """Refuse to replace what the user may still want."""
        if self._force:
            return
        for path in self._existing():
            refuse_foreign(path, _REMEDY)
            if self._origin.source and (objection := self._objection(path)):
                raise WouldReplaceError(f"{path} {objection}. {_REMEDY}")

    def write(
        self,
        tracks: Sequence[Track],
        options: ExportOptions,
        progress: Progress,
        protected: Sequence[Path] = (),
    ) -> list[Path]:
        """Export the tracks in place of all the earlier files, and return the new ones."""
        self._old = Record.load(self._record_path)  # tracking may have taken hours
        self.check()
        origin, written = self._origin, []
        stale = self._make_way(progress)
        kept = {
            name: value for name, value in self._old.files.items() if self._folder / name in stale
        }
        record = Record(self._source, origin.content, "", origin.exported, kept)
        groups = [[track] for track in tracks] if self.output.numbered else [tracks]
        for person, group in enumerate(groups, 1):
            check_output(path := self.output.path_of(person), protected)
            written += (new := export(group, path, options, progress, force=self._force))
            record.files |= {file.name: digest(file) for file in new}
            record.save(self._record_path)
        for path in stale.difference(written):
            with suppress(KinemixError):  # an input stays, whatever its name
                check_output(path, protected)
                path.unlink()
        files = {path.name: record.files[path.name] for path in written}
        replace(record, recipe=origin.recipe, files=files).save(self._record_path)
        return written

    def _existing(self) -> list[Path]:
        paths = [self._folder / name for name in self._old.files]
        if not self.output.split:  # only the record knows what the clips were called
            people = map(self.output.path_of, count(1) if self.output.numbered else [1])
            paths += takewhile(Path.exists, people)
        return [path for path in dict.fromkeys(paths) if path.is_file() and path.stat().st_size]

    def _objection(self, path: Path) -> str:
        old, typed = self._old, self.output.typed
        if path.name in old.files and old.files[path.name] != digest(path):
            return "has been changed since kinemix wrote it"
        if path.name not in old.files or (old.exported and not self._origin.exported):
            if is_track(path):
                return "is a saved track, which may hold edits or a recording"
            return "" if typed else f"exists, and was not made from {self._origin.source} alone"
        if typed or old.content == self._origin.content or old.source == self._source:
            return ""
        return f"is the result of another source, {self._old_source}"

    @property
    def _old_source(self) -> str:
        return self._old.source or "a live take"

    def _make_way(self, progress: Progress) -> set[Path]:
        """Set aside what cannot be made again, and return the files that may go."""
        old, existing = self._old, self._existing()
        live = not self._origin.source or (bool(old.files) and not old.source)
        if self._force or not existing:
            return set(existing)
        if not live and (not old.files or old.content == self._origin.content):
            return set(existing)
        if not live and self.output.typed:
            progress.notify(f"Replacing {existing[0]}, which came from {self._old_source}.")
            return set(existing)
        for path in existing:  # of a live take, or of a video that a retake has replaced
            with explained(f"Cannot rename {path}"):
                kept = path.rename(unused(path, "earlier"))
            progress.notify(f"Kept the earlier take as {kept}.")
        return set()


def write_all(
    destinations: Sequence[Destination],
    tracks: Sequence[Track],
    options: ExportOptions,
    progress: Progress,
    protected: Sequence[Path] = (),
) -> list[Path]:
    """Write each, and return the files. One that fails raises only after the others."""
    written, errors = [], []
    for destination in destinations:
        try:
            written += destination.write(tracks, options, progress, protected)
        except KinemixError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return written

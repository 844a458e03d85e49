"""The open takes, and the slow things that are done to them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from kinemix import (
    AmbiguousOffsetError,
    EmptyTakeError,
    ExportOptions,
    Journal,
    KinemixError,
    Recorder,
    Scene,
    Settings,
    Track,
    export,
    load_track,
    track_scene,
)
from kinemix.app.studio.carrying import with_edits_of, with_height
from kinemix.app.studio.details import allows_details, attainable
from kinemix.app.studio.footage import Footage
from kinemix.app.studio.take import Take, Version
from kinemix.app.studio.tasks import Cancelled, Task, Tasks
from kinemix.app.studio.views import Views
from kinemix.toolkit import CUES, HEIGHTS, Masks, open_video, track_views


class Library:
    """Each method returns at once. A take that ends up with no motion and no video is removed."""

    def __init__(self, tasks: Tasks) -> None:
        self.takes: list[Take] = []
        self._tasks = tasks

    def open_file(self, path: Path, settings: Settings, opened: Callable[[str], None]) -> Take:
        """Track a video, or load a saved track."""
        take = Take(path.name)

        def work(task: Task) -> Version:
            if path.suffix.lower() == ".npz":
                return self._adopt(take, Scene((load_track(path),)))
            take.video = Footage(path)
            version = self._track(take, task, settings)
            if task.cancel.is_set() and take in self.takes:
                self._tasks.tell("Tracking was cancelled. The part before that is kept.")
            return version

        self.takes.append(take)
        self._run(take, "Opening", work, cancellable=True, then=lambda _: opened(str(path)))
        return take

    def finish(
        self,
        journal: Journal,
        ready: Callable[[Take], None],
        recorder: Recorder | None = None,
    ) -> Take:
        """Solve what `recorder` has just made, or what an earlier run left behind."""
        take = Take(journal.header.name, journal)

        def work(_: Task) -> Version:
            if recorder:
                recorder.close()
            try:
                version = self._adopt(take, journal.solve())
            except EmptyTakeError:
                take.mark_saved(None)
                raise
            return replace(version, masks=recorder.masks) if recorder else version

        self.takes.append(take)
        self._run(take, "Finishing the take", work, then=ready)
        return take

    def change_settings(self, take: Take, settings: Settings) -> None:
        """Solve again for a new height, or track the video again with a new cue or model."""
        if take.task:
            return
        version = take.finished
        if version is None or replace(version.settings, height=settings.height) != settings:
            self._retrack(take, settings)
            return

        def work(_: Task) -> Version:
            return Version.of(with_height(version.scene, settings.height), settings, version.masks)

        self._run(take, "Solving for the new height", work)

    def add_view(
        self, take: Take, path: Path, offset: float | None = None, views: Views | None = None
    ) -> None:
        """Join a further video to the take. It starts `offset` seconds into the first."""
        if not take.ready or (version := take.finished) is None or (video := take.video) is None:
            return
        old, views = version.settings, views or Views(version.scene)
        known = tuple(view.offset for view in version.scene.views[1:])
        settings = replace(old, views=(*old.views, path), view_offsets=(*known, offset))

        def work(task: Task) -> Version:
            try:
                scene = track_views(video, settings, task, views.scene_of, everyone=True)
            except AmbiguousOffsetError as error:
                choices = [
                    (f"{s:.2f} s", partial(self.add_view, take, path, s, views))
                    for s in error.offsets
                ]
                text = f"The motion repeats. How far into {take.name} does {path.name} start?"
                self._tasks.tell(text, *choices)
                raise Cancelled from error
            task.report("")  # raises if it was cancelled
            return self._version_of(take, task, scene, settings, version.masks)

        self._run(take, "Tracking", work, cancellable=True)

    def edit(self, take: Take, change: Callable[[Track], Track]) -> None:
        """Change the selected person's track."""
        if not take.ready or (version := take.finished) is None:
            return

        def work(_: Task) -> Version:
            track = change(version.track)
            return replace(
                version, track=track, overview=version.overview.after(version.track, track)
            )

        self._run(take, "Solving with your edit", work)

    def export(
        self,
        take: Take,
        path: Path,
        options: ExportOptions,
        then: Callable[[list[Path]], None],
        force: bool = False,
    ) -> None:
        version, text = take.finished, f"Writing {path.name}"
        assert version is not None

        def work(task: Task) -> list[Path]:
            def report(done: int, total: int | None) -> None:
                task.report(text, done / (total or 1))

            return export(version.scene, path, options, report, force=force)

        def done(written: list[Path]) -> None:
            # Every other file leaves out something that exists nowhere else.
            if path.suffix.lower() == ".npz" and not options.span:
                take.mark_saved(version)
            then(written)

        def ended() -> None:
            take.exports -= 1

        take.exports += 1
        self._tasks.start(text, work, done, ended, cancellable=True)

    def discard(self, take: Take) -> None:
        self.takes.remove(take)
        if take.task:
            take.task.cancel.set()  # its end disposes of the journal
        else:
            take.mark_saved(None)

    def _retrack(self, take: Take, settings: Settings) -> None:
        def work(task: Task) -> Version:
            version = self._track(take, task, settings)
            task.report("")  # if cancelled, the whole old version beats part of a new one
            return version

        if take.video:
            self._run(take, "Tracking", work, cancellable=True)

    def _open_further(self, take: Take, track: Track) -> None:
        for view in track.evidence.views[1:]:
            try:
                video = open_video(replace(track, evidence=view.evidence), Footage)
                take.further.setdefault(view.evidence.source.path, video)
            except KinemixError as error:
                self._tasks.tell(f"A view is shown without its video: {error}")

    def _run(
        self,
        take: Take,
        text: str,
        work: Callable[[Task], Version],
        cancellable: bool = False,
        then: Callable[[Take], None] = lambda _: None,
    ) -> None:
        def ended() -> None:
            take.task = take.preview = None
            if take not in self.takes:
                take.mark_saved(None)
            elif take.finished:
                then(take)
            elif take.journal or not take.video:
                self.takes.remove(take)
                if take.journal:
                    take.journal.close()

        take.task = self._tasks.start(text, work, take.add, ended, cancellable)

    def _adopt(self, take: Take, scene: Scene) -> Version:
        """The first version of a scene that was made elsewhere, with its video if there is one."""
        track = scene.tracks[scene.main]
        evidence = track.evidence
        if evidence.source.path:
            try:
                take.video = open_video(track, Footage)
            except KinemixError as error:
                self._tasks.tell(f"The track is shown without its video: {error}")
        self._open_further(take, track)
        height = float(np.clip(round(track.skeleton.stature, 2), *HEIGHTS))
        cue = evidence.cue if evidence.cue in CUES else "auto"
        model = "kbme" if evidence.model == "kbme" else "bme"
        settings = Settings(cue, model, causal=track.causal, height=height)
        if allows_details(settings):
            settings = replace(settings, hands=track.poses.has_hands, face=bool(track.face_names))
        further = evidence.views[1:]
        settings = replace(
            settings,
            rotate=evidence.source.rotate,
            views=tuple(Path(view.evidence.source.path) for view in further),
            view_offsets=tuple(view.offset for view in further),
        )
        return Version.of(scene, settings, Masks())

    def _track(self, take: Take, task: Task, settings: Settings) -> Version:
        masks, video, settings = Masks(), take.video, attainable(settings, task)
        assert video is not None

        def show(scene: Scene) -> None:
            version = Version.of(scene, settings, masks)
            take.preview = version if take.person is None else version.selecting(take.person)
            self._tasks.wake()

        scene = track_scene(
            video,
            settings,
            progress=task,
            partial_scene=show,
            partial_wanted=take.wants_preview,
            watch=masks.keep,
        )
        return self._version_of(take, task, scene, settings, masks)

    def _version_of(
        self, take: Take, task: Task, scene: Scene, settings: Settings, masks: Masks
    ) -> Version:
        """The version that a newly tracked scene makes, with the edits of the one before."""
        self._open_further(take, scene.tracks[scene.main])
        if take.finished and not task.cancel.is_set():
            scene, kept = with_edits_of(take.finished.scene, scene)
            if not kept:
                self._tasks.tell("Somebody with edits was not found again. Undo brings them back.")
        return Version.of(scene, settings, masks)

"""Tracking a recording, in one pass."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

from threadpoolctl import threadpool_limits

from kinemix.core import memory
from kinemix.core.cues.base import Observation
from kinemix.core.cues.landmarks.blazepose import PoseNetworks
from kinemix.core.cues.landmarks.networks import networks_at_hand
from kinemix.core.errors import KinemixError
from kinemix.core.people.orientation import notice_rotation
from kinemix.core.progress import OnFrames, OnNotice, Progress, announcing_compilation
from kinemix.core.scene.scene import Scene
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import MAX_FRAMES, Track
from kinemix.core.tracking.choice import Choice, choose_cue
from kinemix.core.tracking.keyframed import KeyframedPass
from kinemix.core.tracking.live import Tracker
from kinemix.core.tracking.log import EstimateLog
from kinemix.core.video.ahead import read_ahead
from kinemix.core.video.frame import Frame, Latent
from kinemix.core.video.recording import Recording

Video = str | Path | Recording
Watch = Callable[[float, Observation], None]


def track(source: Video, settings: Settings | None = None, **keywords: Any) -> Track:
    """Track one person through a video: the main one, unless `settings.person` names another.

    The keywords are those of `track_scene`.
    """
    return track_scene(source, settings, everyone=False, **keywords).tracks[0]


def track_everyone(source: Video, settings: Settings | None = None, **keywords: Any) -> list[Track]:
    """One track per person, in order of appearance and in one world."""
    settings = replace(settings or Settings(), person=None)
    return list(track_scene(source, settings, **keywords).tracks)


def track_scene(
    source: Video,
    settings: Settings | None = None,
    *,
    everyone: bool = True,
    progress: Progress | OnFrames | None = None,
    notify: OnNotice | None = None,
    cancel: Event | None = None,
    partial: Callable[[Track], None] | None = None,
    partial_scene: Callable[[Scene], None] | None = None,
    partial_wanted: Callable[[float], bool] = lambda _: True,
    watch: Watch | None = None,
) -> Scene:
    """Everybody in a video, in one world. Without `everyone`, only the main person is solved.

    `partial` and `partial_scene` get the main person's track and the scene so far, at growing
    intervals. Each costs a solve, which waits until `partial_wanted(seconds tracked)`. `watch` gets
    each observation of a cue that looks at every frame.
    """
    settings, progress = settings or Settings(), Progress.of(progress, notify, cancel)
    recording = source if isinstance(source, Recording) else Recording(source)
    if recording.is_longer_than(MAX_FRAMES):
        raise KinemixError(f"{recording.path} has more than {MAX_FRAMES:,} frames. Split it.")
    if settings.views:
        from kinemix.core.tracking.several_views import track_views

        showing: dict[str, Any] = {
            "partial": partial,
            "partial_scene": partial_scene,
            "partial_wanted": partial_wanted,
            "watch": watch,
        }
        return track_views(recording, settings, progress, track_scene, everyone, **showing)
    settings = settings.scaled(recording.scale)
    # Small matrix products are slower with threads, and the decoder wants the other cores.
    with threadpool_limits(1, "blas"), announcing_compilation(progress):
        choice = choose_cue(settings, progress, recording)
        adjust(recording, settings, choice, progress)
        run: KeyframedPass | _EveryFramePass
        if choice.networks and not settings.causal:
            run = KeyframedPass(recording, settings, choice)
        else:
            run = _EveryFramePass(recording, settings, choice, watch)
        due = 0.5 if partial or partial_scene else float("inf")
        with closing(run.frames(recording)) as frames:
            for done, latent in enumerate(frames, 1):
                run.add_frame(latent)
                progress.advance("Tracking", done, recording.expected_frames, "frames")
                if latent.time > due and partial_wanted(latent.time):
                    due = 2 * latent.time + 0.5
                    _show(run.scene(everyone and bool(partial_scene)), partial, partial_scene)
                if progress.cancelled:
                    break
        run.finish()
        memory.give_back()
        if recording.warning:
            progress.notify(recording.warning)
        if scene := run.scene(everyone):
            return scene
    if progress.cancelled:
        raise KinemixError("Stopped before anybody was seen.")
    who = f"Person {settings.person} was not" if run.people() else "Nobody was"
    why = "" if (reason := run.reason()) in (Status.NOBODY, Status.LEARNING) else reason.advice
    raise KinemixError(f"{who} seen in {recording.path}. {why}".strip())


def adjust(recording: Recording, settings: Settings, choice: Choice, progress: Progress) -> None:
    """Turn `recording` upright and put it on the real clock."""
    if settings.capture_fps:
        recording.slowdown *= settings.capture_fps / recording.rate
    elif recording.slowdown != 1:
        progress.notify(
            f"The video is slow motion, filmed at {recording.rate:g} frames a second, "
            "so the motion is in real time."
        )
    if settings.rotate is not None:
        recording.rotate = settings.rotate
    elif not recording.rotate:
        folder = None if choice.networks else networks_at_hand(settings.networks)
        networks = PoseNetworks.load(folder) if folder else choice.networks
        if networks and (degrees := notice_rotation(recording, networks)):
            recording.rotate = degrees
            progress.notify(
                f"The video was stored {'upside down' if degrees == 180 else 'sideways'}, so it "
                f"was turned by {degrees} degrees clockwise. --rotate 0 leaves it as it is."
            )


def _show(
    scene: Scene | None,
    partial: Callable[[Track], None] | None,
    partial_scene: Callable[[Scene], None] | None,
) -> None:
    if scene and partial:
        partial(scene.tracks[scene.main])
    if scene and partial_scene:
        partial_scene(scene)


class _EveryFramePass(EstimateLog):
    """Runs the live tracker on each frame."""

    def __init__(
        self, recording: Recording, settings: Settings, choice: Choice, watch: Watch | None
    ) -> None:
        super().__init__(Tracker(settings, None, choice), recording)
        self._tracker.preview(recording)
        self._watch = watch

    def frames(self, recording: Recording) -> Generator[Latent, None, None]:
        """Every picture is needed, so the decoder's thread converts them too."""
        return read_ahead(Latent(f.time, f.image.view, f.shot) for f in recording)

    def add_frame(self, latent: Latent) -> None:
        assert latent.develop
        self.add(estimate := self._tracker.step(Frame(latent.time, latent.develop(), latent.shot)))
        for seen in estimate.people.values() if self._watch else ():
            self._watch(latent.time, seen.observation)  # type: ignore[misc]

    def finish(self) -> None:
        self.finished = True

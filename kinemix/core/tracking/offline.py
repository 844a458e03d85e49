"""Tracking a recording."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

from threadpoolctl import threadpool_limits

from kinemix.core.cues.base import Status
from kinemix.core.errors import KinemixError
from kinemix.core.notices import Notify, announcing_compilation, silent
from kinemix.core.tracking.choice import choose_cue
from kinemix.core.tracking.passes import EveryFrame, Keyframes, Watch
from kinemix.core.tracking.settings import Settings
from kinemix.core.tracking.track import Track
from kinemix.core.video.ahead import read_ahead
from kinemix.core.video.recording import Recording

_MOST_PEOPLE = 8  # whom the cues that follow one person at a time look for


def track(source: str | Path | Recording, settings: Settings | None = None, **hooks: Any) -> Track:
    """Track one person through a video. See `_run` for the hooks."""
    return _run(source, settings or Settings(), False, **hooks)[0]


def track_everyone(
    source: str | Path | Recording, settings: Settings | None = None, **hooks: Any
) -> list[Track]:
    """One track per person, in order of appearance."""
    return _run(source, settings or Settings(), True, **hooks)


def _run(
    source: str | Path | Recording,
    settings: Settings,
    everyone: bool,
    *,
    progress: Callable[[int, int | None], None] | None = None,
    notify: Notify | None = None,
    cancel: Event | None = None,
    partial: Callable[[Track], None] | None = None,
    watch: Watch | None = None,
    follows: Sequence[tuple[float, tuple[float, float]]] = (),
) -> list[Track]:
    """The tracks of a video.

    `progress` gets the frames done and expected. Once `cancel` is set, what was tracked so far is
    returned. `partial` gets the take so far at growing intervals, and `watch` each observation
    of a cue that looks at every frame.
    `follows` are (time, pixel): from then on, follow whoever is there.
    """
    recording = source if isinstance(source, Recording) else Recording(source)
    notify = notify or silent
    if settings.focal:
        settings = replace(settings, focal=settings.focal * recording.scale)
    choice = choose_cue(settings, notify, recording)

    def through(run: EveryFrame | Keyframes) -> list[Track]:
        clicks, due = sorted(follows), 0.5
        frames = read_ahead(recording.latents(run.sparse))
        try:
            for done, (time, develop) in enumerate(frames, 1):
                if clicks and clicks[0][0] <= time:
                    run.follow(clicks.pop(0)[1])
                run.add(time, develop)
                if progress:
                    progress(done, recording.expected_frames)
                if partial and time > due:
                    due = 1.5 * time + 0.5
                    for so_far in run.tracks()[:1]:
                        partial(so_far)
                if cancel and cancel.is_set():
                    break
        finally:
            frames.close()
            run.finish()
        return run.tracks()

    # Small matrix products are slower with threads, and the decoder wants the other cores.
    with threadpool_limits(1, "blas"), announcing_compilation(notify):
        run: EveryFrame | Keyframes
        if choice.networks and not settings.causal:
            tracks = through(run := Keyframes(recording, settings, choice, everyone))
        else:
            tracks = []
            for person in range(1, _MOST_PEOPLE + 1) if everyone else [settings.person]:
                run = EveryFrame(
                    recording,
                    replace(
                        settings, person=person, successors=settings.successors and not everyone
                    ),
                    choice,
                    watch,
                )
                tracks += (found := through(run))
                if not found or (cancel and cancel.is_set()):
                    break
    if recording.warning:
        notify(recording.warning, None)
    if not tracks and cancel and cancel.is_set():
        raise KinemixError("Stopped before anybody was seen.")
    if not tracks:
        who = (
            "Nobody was"
            if everyone or settings.person == 1
            else f"Person {settings.person} was not"
        )
        why = "" if run.reason() == Status.NOBODY else f" {run.reason().advice}"
        raise KinemixError(f"{who} seen in {recording.path}.{why}")
    return tracks

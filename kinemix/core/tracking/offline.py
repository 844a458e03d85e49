"""Tracking a recording."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

from threadpoolctl import threadpool_limits

from kinemix.core.errors import KinemixError
from kinemix.core.progress import OnFrames, OnNotice, Progress, announcing_compilation
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import MAX_FRAMES, Track
from kinemix.core.tracking.choice import Choice, choose_cue
from kinemix.core.tracking.claims import Claims
from kinemix.core.tracking.passes import EveryFrame, Keyframes, Pass, Watch
from kinemix.core.video.ahead import read_ahead
from kinemix.core.video.recording import Recording

_MOST_PEOPLE = 8  # whom the cues that follow one person at a time look for
Clicks = Sequence[tuple[float, tuple[float, float]]]  # from a time on, who is at a pixel


def track(
    source: str | Path | Recording,
    settings: Settings | None = None,
    *,
    progress: Progress | OnFrames | None = None,
    notify: OnNotice | None = None,
    cancel: Event | None = None,
    **more: Any,
) -> Track:
    """Track one person through a video. `more` are the keywords of `each_track`."""
    progress = Progress.of(progress, notify, cancel)
    (only,) = each_track(source, settings or Settings(), False, progress, **more)
    return only


def track_everyone(
    source: str | Path | Recording,
    settings: Settings | None = None,
    *,
    progress: Progress | OnFrames | None = None,
    notify: OnNotice | None = None,
    cancel: Event | None = None,
    **more: Any,
) -> list[Track]:
    """One track per person, in order of appearance."""
    progress = Progress.of(progress, notify, cancel)
    return list(each_track(source, settings or Settings(), True, progress, **more))


def each_track(
    source: str | Path | Recording,
    settings: Settings,
    everyone: bool,
    progress: Progress,
    partial: Callable[[Track], None] | None = None,  # gets the take so far, at growing intervals
    watch: Watch | None = None,  # gets each observation of a cue that looks at every frame
    follows: Clicks = (),
) -> Iterator[Track]:
    """The tracks of a video, made one at a time. There is at least one."""
    recording = source if isinstance(source, Recording) else Recording(source)
    if recording.is_longer_than(MAX_FRAMES):
        raise KinemixError(f"{recording.path} has more than {MAX_FRAMES:,} frames. Split it.")
    settings, count = settings.scaled(recording.scale), 0
    choice, claims = choose_cue(settings, progress, recording), Claims()
    # Small matrix products are slower with threads, and the decoder wants the other cores.
    with threadpool_limits(1, "blas"), announcing_compilation(progress):
        for run in _passes(recording, settings, choice, everyone, watch):
            _read_through(recording, run, progress, partial, follows)
            anybody = False
            for found in map(claims.unclaimed, run.tracks()):
                anybody = True
                if found:
                    count += 1
                    yield found
                del found  # or it would stay in memory while the next is solved
            if not anybody or progress.cancelled:
                break
        else:
            if everyone and isinstance(run, EveryFrame):
                progress.notify(f"Stopped looking for people after the first {_MOST_PEOPLE}.")
    if recording.warning:
        progress.notify(recording.warning)
    if not count and progress.cancelled:
        raise KinemixError("Stopped before anybody was seen.")
    if not count:
        person = 1 if everyone else settings.person
        who = "Nobody was" if person == 1 else f"Person {person} was not"
        reason = run.reason()
        why = "" if reason in (Status.NOBODY, Status.LEARNING) else f" {reason.advice}"
        raise KinemixError(f"{who} seen in {recording.path}.{why}")


def _passes(
    recording: Recording, settings: Settings, choice: Choice, everyone: bool, watch: Watch | None
) -> Iterator[Pass]:
    if choice.networks and not settings.causal:
        yield Keyframes(recording, settings, choice, everyone)
    elif not everyone:
        yield EveryFrame(recording, settings, choice, watch)
    else:
        for person in range(1, _MOST_PEOPLE + 1):
            alone = replace(settings, person=person, successors=False)
            yield EveryFrame(recording, alone, choice, watch)


def _read_through(
    recording: Recording,
    run: Pass,
    progress: Progress,
    partial: Callable[[Track], None] | None,
    follows: Clicks,
) -> None:
    clicks, due = sorted(follows), 0.5
    with closing(read_ahead(recording.latents(run.sparse))) as frames:
        for done, (time, develop, _) in enumerate(frames, 1):
            if clicks and clicks[0][0] <= time:
                run.follow(clicks.pop(0)[1])
            run.add(time, develop)
            progress.advance("Tracking", done, recording.expected_frames, "frames")
            if partial and time > due:
                due = 2 * time + 0.5
                if so_far := next(run.tracks(), None):
                    partial(so_far)
                del so_far
            if progress.cancelled:
                break
    run.finish()

"""Tracking a performance that several cameras filmed."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, zip_longest
from typing import Any

from kinemix.core import memory
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.core.scene.scene import Scene
from kinemix.core.scene.settings import Settings
from kinemix.core.video.recording import Recording
from kinemix.core.views.combining import combine
from kinemix.core.views.sound import match_sound


def track_views(
    first: Recording,
    settings: Settings,
    progress: Progress,
    track_scene: Callable[..., Scene],
    everyone: bool,
    **showing: Any,
) -> Scene:
    """Track `first` and each further view by itself with `track_scene`, and combine them.

    If tracking is cancelled on the way, the result is what the first video gave.
    """
    others = [Recording(path) for path in settings.views]
    for one, other in combinations([first, *others], 2):
        if one.source.fingerprint == other.source.fingerprint:
            raise KinemixError(f"{other.path} is the same video as {one.path}, not another view.")
    alone = replace(settings, views=(), view_offsets=())
    scene = track_scene(first, alone, everyone=everyone, progress=progress, **showing)
    # What the user said of the first video's lens, clock and people is not true of the others.
    own = Settings(settings.cue, settings.model, height=settings.height, networks=settings.networks)
    own, further = replace(own, quality=settings.quality), []
    for recording in others:
        memory.give_back()
        try:
            if not progress.cancelled:
                further.append(track_scene(recording, own, progress=progress))
        except KinemixError:
            if not progress.cancelled:
                raise
        if progress.cancelled:
            progress.notify("Stopped before every view was tracked, so only the first is used.")
            return scene
    progress.advance("Aligning the views")
    given = [offset for _, offset in zip_longest(others, settings.view_offsets)]
    heard = match_sound(first, others) if None in given else given
    scene = combine(scene, further, given, heard, settings.focal)
    for recording, view in zip(others, scene.views[1:], strict=True):
        when = f"{abs(view.offset):.3f} s {'before' if view.offset < 0 else 'after'}"
        progress.notify(f"{recording.path.name} starts {when} {first.path.name}.")
    return scene

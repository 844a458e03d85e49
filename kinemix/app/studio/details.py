"""Hands and face are on in the window wherever they can be, and never stop the body's tracking."""

from dataclasses import replace

from kinemix import KinemixError, Progress, Settings
from kinemix.app.studio.preferences import Preferences
from kinemix.toolkit import BODY_NETWORKS, FACE, HAND, SHIPPED, PoseModel, find_networks


def allows_details(settings: Settings) -> bool:
    """Whether the cue may turn out to be the one with networks."""
    return settings.cue == "landmarks" or (settings.cue == "auto" and not settings.background)


def with_details(settings: Settings, preferences: Preferences) -> Settings:
    """`settings` with the hands and the face as well, if the user wants them and the cue allows."""
    if not allows_details(settings):
        return settings
    return replace(
        settings, hands=settings.hands or preferences.hands, face=settings.face or preferences.face
    )


def without_details(settings: Settings) -> Settings:
    return replace(settings, hands=False, face=False)


def attainable(settings: Settings, progress: Progress) -> Settings:
    """`settings` without the hands and the face if they cannot be had. This may download."""
    wanted = [name for name, on in ((HAND, settings.hands), (FACE, settings.face)) if on]
    if not wanted:
        return settings
    if settings.model not in SHIPPED and PoseModel.load(None, settings.model).cue != "landmarks":
        return without_details(settings)
    try:
        find_networks(settings.networks, progress, [*BODY_NETWORKS, *wanted])
    except KinemixError as error:
        if progress.cancelled:
            raise
        progress.notify(f"Hands and face are off. {error}")
        return without_details(settings)
    return settings

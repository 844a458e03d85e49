"""The desktop window: thin Qt views over `kinemix.app.studio`."""

from pathlib import Path

from kinemix.core.errors import KinemixError
from kinemix.core.scene.settings import Settings
from kinemix.core.video.live import find_camera, is_live
from kinemix.core.video.recording import Recording


def run(source: str | None = None, demo: bool = False, settings: Settings | None = None) -> int:
    """Show the window until it is closed, and return the exit code.

    `source` is a video, a saved track, a camera number or a stream URL. Without `settings`, the
    remembered ones apply. A source that is plainly wrong raises `KinemixError` instead.
    """
    if source is not None:
        _check(source)
    try:
        from kinemix.app.window.application import run_application
    except ImportError as error:  # Qt links to system libraries, OpenGL's among them
        raise KinemixError(f"The window needs a library that is missing: {error}.") from error
    return run_application(source, demo, settings)


def _check(source: str) -> None:
    """Only what is quick to check. The window reports the rest."""
    if source.isdecimal():
        find_camera(int(source))
    elif not is_live(source) and not (source.lower().endswith(".npz") and Path(source).is_file()):
        Recording(source)

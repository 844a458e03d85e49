"""The desktop window: thin Qt views over `kinemix.app.studio`."""

from kinemix.core.errors import KinemixError
from kinemix.core.tracking.settings import Settings


def run(source: str | None = None, demo: bool = False, settings: Settings | None = None) -> int:
    """Show the window until it is closed, and return the exit code.

    `source` is a video, a saved track, a camera number or a stream URL. Without `settings`, the
    remembered ones apply.
    """
    try:
        from kinemix.app.window.application import run_application
    except ImportError as error:  # Qt links to system libraries, OpenGL's among them
        raise KinemixError(f"The window needs a library that is missing: {error}.") from error
    return run_application(source, demo, settings)

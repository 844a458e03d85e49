"""The desktop window: thin Qt views over `kinemix.app.studio`."""

import ctypes
import sys
from pathlib import Path

from kinemix import ExportOptions, KinemixError, Recording, Settings, is_live
from kinemix.toolkit import check_character, find_camera

_SEARCH_SYSTEM32 = 0x800  # a flag of LoadLibraryEx


def run(
    source: str | None = None,
    demo: bool = False,
    settings: Settings | None = None,
    character: Path | None = None,
    joint_map: Path | None = None,
) -> int:
    """Show the window until it is closed, and return the exit code.

    `source` is a video, a saved track, a camera number or a stream URL. Without `settings`, the
    remembered ones apply. A source that is plainly wrong raises `KinemixError` instead.
    """
    if source is not None:
        _check(source)
    check_character(options := ExportOptions(character=character, joint_map=joint_map), [])
    if sys.platform == "win32":
        _load_system_runtime()
    try:
        from kinemix.app.window.application import run_application
    except ImportError as error:  # Qt links to system libraries, OpenGL's among them
        raise KinemixError(f"The window needs a library that is missing: {error}.") from error
    return run_application(source, demo, settings, options)


def _load_system_runtime() -> None:
    """Get in before Qt, which brings a C++ runtime so old that LiteRT crashes on it.

    Windows uses the first library of a name for the whole process. See microsoft/STL#4730.
    """
    try:
        ctypes.CDLL("msvcp140.dll", winmode=_SEARCH_SYSTEM32)
    except OSError as error:
        raise KinemixError("Install Microsoft's latest Visual C++ Redistributable.") from error


def _check(source: str) -> None:
    """Only what is quick to check. The window reports the rest."""
    if source.isdecimal():
        find_camera(int(source))
    elif not is_live(source) and not (source.lower().endswith(".npz") and Path(source).is_file()):
        Recording(source)

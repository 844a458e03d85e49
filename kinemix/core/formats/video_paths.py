"""How a track file names its video, so that both can be passed on."""

import os
from pathlib import Path

from kinemix.core.files import fingerprint


def portable_path(video: str, folder: Path) -> str:
    """The way from `folder` to `video`. It never spells out the user's home folder."""
    if "://" in video or not Path(video).name:  # a stream's address may hold a password
        return ""
    path, folder, home = Path(video).resolve(), folder.resolve(), Path.home().resolve()
    if path.is_relative_to(home) and not folder.is_relative_to(home):
        return ("~" / path.relative_to(home)).as_posix()
    if path.anchor != folder.anchor:  # there is no way from one Windows drive to another
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def find_video(stored: str, folder: Path, content: str = "") -> str:
    """The video that a track in `folder` names, or its namesake if it has moved along.

    Of the two, one with the fingerprint `content` comes first.
    """
    if not stored:
        return ""
    named = Path.home() / stored[2:] if stored.startswith("~/") else folder.resolve() / stored
    beside = folder / stored.replace("\\", "/").rpartition("/")[2]
    places = [place for place in (os.path.normpath(named), str(beside)) if is_recording(place)]
    if content and len(places) > 1 and not os.path.samefile(*places):  # noqa: PTH121
        places.sort(key=lambda place: not has_content(place, content))
    return places[0] if places else os.path.normpath(named)


def has_content(path: str, content: str) -> bool:
    """Whether that is its fingerprint."""
    try:
        return fingerprint(Path(path)) == content
    except OSError:
        return False


def is_recording(source: str) -> bool:
    """Whether a track's `source`, which may be any text, is a file or folder, and no device."""
    return os.path.isfile(source) or os.path.isdir(source)  # noqa: PTH112, PTH113

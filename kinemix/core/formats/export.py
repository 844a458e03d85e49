"""Writing a track to any format, chosen by the file's extension."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from kinemix.core.body.resample import native_rate
from kinemix.core.errors import KinemixError, Refusal, explained
from kinemix.core.files import replacing
from kinemix.core.formats.authorship import refuse_foreign
from kinemix.core.formats.excerpt import Excerpt, ExportOptions
from kinemix.core.named_files import named_files
from kinemix.core.progress import OnFrames, Progress
from kinemix.core.scene.scene import Scene
from kinemix.core.scene.track import Track

__all__ = ["FORMATS", "ExportOptions", "check_output", "export"]

# Extension: the module with its `write(excerpt, path)`, imported on demand, and what users call it.
_WRITERS = {
    ".bvh": ("bvh", "BVH animation"),
    ".glb": ("gltf.writer", "glTF"),
    ".fbx": ("fbx.writer", "FBX"),
    ".vrma": ("gltf.vrma", "VRM animation"),
    ".vrm": ("gltf.writer", "VRM character with the animation"),
    ".trc": ("trc", "OpenSim markers"),
    ".csv": ("table", "Table of positions and angles"),
    ".mp4": ("movie", "Video with the 3D view"),
    ".npz": ("track_file", "kinemix track"),
}
FORMATS = {extension: label for extension, (_, label) in _WRITERS.items()}
SEVERAL_PEOPLE = (".glb", ".fbx", ".mp4")  # the formats that can hold them
WITH_CHARACTER = (".glb", ".fbx", ".vrm", ".vrma")


def check_output(path: str | Path, sources: Iterable[str | Path] = ()) -> None:
    """Refuse an output that `export` could not write, or that is one of the input files."""
    path = Path(path)
    with explained(f"Cannot write {path}"):
        if path.suffix.lower() not in FORMATS:
            raise Refusal(f"its name must end in {', '.join(FORMATS)}")
        if not path.parent.is_dir():
            raise Refusal(f"there is no folder {path.parent}")
        if path.exists() and not path.is_file():
            raise Refusal("it is not an ordinary file")
        if not os.access(path.parent, os.W_OK | os.X_OK):
            raise Refusal("its folder is read-only")
        if path.exists() and not os.access(path, os.W_OK):
            raise Refusal("it is read-only")
        # Unlike Path.exists, this takes any text, such as a stream's address.
        files = filter(os.path.exists, sources)
        if path.exists() and any(map(path.samefile, files)):
            raise Refusal("that would overwrite the source")


def check_character(options: ExportOptions, paths: Iterable[Path], streamed: bool = False) -> None:
    """Refuse, before any tracking, a character that is unusable or that would go into no file."""
    suffixes = {path.suffix.lower() for path in paths}
    if ".vrm" in suffixes and not (options.character and _is_vrm(options.character)):
        raise KinemixError("A .vrm needs a .vrm character. For the motion alone, write a .vrma.")
    if options.joint_map and not options.character:
        raise KinemixError("A joint map needs a character.")
    if options.character:
        from kinemix.core.formats.gltf.character_file import load_character

        if suffixes and not streamed and suffixes.isdisjoint(WITH_CHARACTER):
            raise KinemixError(f"A character goes only into {', '.join(WITH_CHARACTER)} files.")
        load_character(options.character, options.joint_map)


def _is_vrm(character: Path) -> bool:
    return character.suffix.lower() == ".vrm"


def export(
    track: Track | Scene | Sequence[Track],
    path: str | Path,
    options: ExportOptions = ExportOptions(),  # noqa: B008 (it is frozen)
    progress: Progress | OnFrames | None = None,
    *,
    force: bool = False,
) -> list[Path]:
    """Write `track` to `path`, which changes only once it is complete. Returns the files written.

    A scene stands for its main person. With `together`, a scene or a list of one take's tracks
    goes into one file. `progress(done, total)` counts frames; if it raises, nothing is written.
    Footage, a character or the like at `path` is replaced only with `force`.
    """
    path = Path(path)
    track, *others = _people(track, path, options.together)
    videos = (
        seen.source.path for seen in (track.evidence, *(v.evidence for v in track.evidence.views))
    )
    inputs: list[str | Path] = [*videos, *named_files(options)]
    check_output(path, inputs)
    advance = partial(Progress.of(progress).advance, f"Writing {path.name}", unit="frames")
    suffix = path.suffix.lower()
    if suffix == ".vrm":
        check_character(options, [path])
    if suffix == ".npz":  # a track keeps every frame of its span, where it was
        options = ExportOptions(span=options.span)
    if suffix == ".fbx" and not options.fps:  # Blender's importer mistimes a fractional rate
        options = replace(options, fps=max(round(native_rate(track.time)), 1))
    excerpt = Excerpt(track, options, advance, others)
    files = {path: excerpt}
    if file_per_clip(path, options):
        files = {path.with_stem(f"{path.stem}-{name}"): clip for name, clip in excerpt.clips()}
    for file in files:
        check_output(file, inputs)
        if not force:
            refuse_foreign(file, "Choose another name, or replace it with force=True.")
    writer = import_module(f"kinemix.core.formats.{_WRITERS[suffix][0]}")
    for file, part in files.items():
        with replacing(file) as draft:
            writer.write(part, draft)
            part.report(part.count)
    return list(files)


def file_per_clip(path: Path, options: ExportOptions) -> bool:
    """Whether `path` stands for `dance-walk-1.bvh` and so on, as its format holds one clip."""
    return options.clips and path.suffix.lower() not in (".glb", ".fbx", ".vrm", ".npz")


def _people(given: Track | Scene | Sequence[Track], path: Path, together: bool) -> Sequence[Track]:
    if isinstance(given, Scene):
        given = given.tracks if together else given.tracks[given.main]
    tracks = [given] if isinstance(given, Track) else given
    if len(tracks) > 1 and not (together and path.suffix.lower() in SEVERAL_PEOPLE):
        formats = ", ".join(SEVERAL_PEOPLE)
        raise KinemixError(f"Cannot write {path}: several people go together only into {formats}.")
    if not tracks or any(not np.array_equal(each.time, tracks[0].time) for each in tracks):
        raise KinemixError(f"Cannot write {path}: these are not the tracks of one take.")
    if not all(np.isfinite(each.joints).all() for each in tracks):
        raise KinemixError(f"Cannot write {path}: the poses are not finite.")
    return tracks

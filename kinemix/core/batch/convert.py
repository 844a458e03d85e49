"""Saved tracks to other formats."""

from collections.abc import Sequence
from pathlib import Path

from kinemix.core.batch.destination import Destination, write_all
from kinemix.core.batch.outputs import check_outputs, name_of, name_outputs
from kinemix.core.batch.provenance import Origin
from kinemix.core.files import fingerprint
from kinemix.core.formats.export import ExportOptions, check_character
from kinemix.core.formats.track_file import load_track
from kinemix.core.named_files import named_files
from kinemix.core.progress import Progress
from kinemix.core.scene.track import Track


def convert(
    paths: Sequence[Path],
    outputs: Sequence[str | Path],
    options: ExportOptions,
    progress: Progress,
    force: bool = False,
) -> list[Path]:
    """Export track files or journals, each by itself or `together`. Returns the files written."""
    groups = [paths] if options.together else [[path] for path in paths]
    named = [name_outputs(outputs, name_of(group[0]), options) for group in groups]
    inputs = [*paths, *named_files(options)]
    check_outputs((output for each in named for output in each), inputs)
    check_character(options, (output.path for output in named[0]))
    written = []
    for group, files in zip(groups, named, strict=True):
        tracks = [track for path in group for track in _load(path, options.together)]
        video = tracks[0].evidence.source
        check_outputs(files, [video.path])
        origin = Origin(group[0], video.fingerprint or fingerprint(group[0]), exported=True)
        destinations = [Destination(output, origin, force) for output in files]
        for destination in destinations:
            destination.check()
        written += write_all(destinations, tracks, options, progress, inputs)
    return written


def _load(path: Path, everyone: bool) -> Sequence[Track]:
    if path.suffix != ".take":
        return [load_track(path)]
    from kinemix.core.capture.journal import Journal  # slow to import, since it brings the solver

    with Journal.open(path) as journal:
        scene = journal.solve()
    return scene.tracks if everyone else [scene.tracks[scene.main]]

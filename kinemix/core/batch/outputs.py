"""Naming, checking and writing the several files of a take."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from kinemix.core.errors import KinemixError
from kinemix.core.formats.export import ExportOptions, check_output, export
from kinemix.core.progress import Progress
from kinemix.core.scene.track import Track

NAME = "{name}"  # in an output, stands for the source's name without its extension


def name_outputs(outputs: Sequence[str | Path], source: Path) -> tuple[Path, ...]:
    """The files for `source`. A folder gets a BVH. Folders of such named files are created."""
    paths = []
    for output in map(str, outputs):
        if output.endswith(("/", os.sep)) or Path(output).is_dir():
            output = str(Path(output, f"{NAME}.bvh"))
        name = source.resolve().name if source.is_dir() else source.stem
        paths.append(Path(output.replace(NAME, name)))
        if NAME in output:
            try:
                paths[-1].parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise KinemixError(f"Cannot write {paths[-1]}: {error.strerror}.") from error
    return tuple(paths)


def check_outputs(paths: Iterable[Path], inputs: Sequence[str | Path]) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other."""
    seen = set()
    for path in paths:
        check_output(path, inputs)
        # Windows and macOS take names that differ only in case for the same file.
        if (key := str(path.resolve()).casefold()) in seen:
            raise KinemixError(
                f"{path} would be written twice. Several sources need different names, "
                f"and a folder or {NAME} in the output, as in 'motion/{NAME}.bvh'."
            )
        seen.add(key)


def write_all(
    take: Track,
    paths: Sequence[Path],
    options: ExportOptions,
    progress: Progress,
    protected: Sequence[Path] = (),
) -> None:
    """Export to every path. One that fails raises only after the others have been written."""
    errors = []
    for path in paths:
        try:
            check_output(path, protected)
            export(take, path, options, progress)
        except KinemixError as error:
            errors.append(error)
    if errors:
        raise errors[0]

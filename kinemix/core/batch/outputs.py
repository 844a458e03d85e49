"""Naming and checking the outputs of a command."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from kinemix.core.errors import KinemixError, explained
from kinemix.core.formats.export import ExportOptions, check_output, file_per_clip

NAME = "{name}"  # in an output, stands for the source's name without its extension


@dataclass(frozen=True)
class Output:
    """One `-o` for one source."""

    path: Path
    typed: bool = True  # whether the user spelled out this name, or it came from the source's
    numbered: bool = False  # whether it stands for a file per person
    split: bool = False  # whether each of those stands for a file per clip

    def path_of(self, person: int) -> Path:
        """The file of a person, counted from 1."""
        return (
            self.path.with_stem(f"{self.path.stem}-person{person}") if self.numbered else self.path
        )


def name_outputs(
    outputs: Sequence[str | Path], name: str, options: ExportOptions
) -> tuple[Output, ...]:
    """For the source called `name`. A folder gets a BVH. Folders of such named files are made."""
    named = []
    for output in map(str, outputs):
        if output.endswith(("/", os.sep)) or Path(output).is_dir():
            output = str(Path(output, f"{NAME}.bvh"))
        path = Path(output.replace(NAME, name))
        named.append(Output(path, NAME not in output, split=file_per_clip(path, options)))
        if NAME in output:
            with explained(f"Cannot write {path}"):
                path.parent.mkdir(parents=True, exist_ok=True)
    return tuple(named)


def name_of(source: Path) -> str:
    return source.resolve().name if source.is_dir() else source.stem


def check_outputs(outputs: Iterable[Output], inputs: Sequence[str | Path]) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other."""
    seen = set()
    for output in outputs:
        check_output(path := output.path_of(1), inputs)
        # Windows and macOS take names that differ only in case for the same file.
        if (key := str(path.resolve()).casefold()) in seen:
            raise KinemixError(
                f"{path} would be written twice. Several sources need different names, "
                f"and a folder or {NAME} in the output, as in 'motion/{NAME}.bvh'."
            )
        seen.add(key)


def unused(path: Path, mark: str) -> Path:
    """The first free name of `walk.MARK.bvh`, `walk.MARK-2.bvh` and so on."""
    stems = (f"{path.stem}.{mark}" + f"-{n}" * (n > 1) for n in count(1))
    return next(free for free in map(path.with_stem, stems) if not os.path.lexists(free))

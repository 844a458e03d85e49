"""The files that a dataclass of options names: in every field whose type mentions `Path`."""

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

Options = TypeVar("Options")


def named_files(*options: Any) -> list[Path]:
    """The existing files and folders that these options name."""
    found: list[Path] = []

    def note(path: Path) -> Path:
        found.append(path)
        return path

    for each in options:
        _converted(each, note)
    return found


def with_absolute_paths(options: Options) -> Options:
    return replace(options, **_converted(options, Path.absolute))  # type: ignore[type-var]


def described(options: Any, describe: Callable[[Path], str]) -> dict[str, Any]:
    """Every field's value, with `describe(path)` in place of each file."""
    values = {field.name: getattr(options, field.name) for field in fields(options)}
    return values | _converted(options, describe)


def _converted(options: Any, convert: Callable[[Path], Any]) -> dict[str, Any]:
    def visit(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return tuple(map(visit, value))
        is_file = isinstance(value, str | Path) and value != "" and Path(value).exists()
        return convert(Path(value)) if is_file else value

    return {
        f.name: visit(getattr(options, f.name)) for f in fields(options) if "Path" in str(f.type)
    }

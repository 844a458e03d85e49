"""From parsed options to the dataclasses of the Python API."""

from argparse import Namespace
from dataclasses import fields
from typing import Any


def given(kind: Any, options: Namespace) -> dict[str, Any]:
    """The options that the user gave and that are fields of the dataclass `kind`."""
    return {f.name: getattr(options, f.name) for f in fields(kind) if f.name in options}

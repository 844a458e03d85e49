"""`kinemix export`."""

from argparse import Namespace

from kinemix import ExportOptions, convert
from kinemix.app.commands.console import Console
from kinemix.app.commands.options import given


def run(options: Namespace) -> int:
    how = ExportOptions(**given(ExportOptions, options))
    with Console() as console:
        console.wrote(convert(options.tracks, options.output, how, console, options.force))
    return 0

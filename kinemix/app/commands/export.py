"""`kinemix export`."""

from argparse import Namespace

from kinemix.app.commands.console import Console
from kinemix.app.commands.options import given
from kinemix.core.batch.outputs import check_outputs, name_outputs, write_all
from kinemix.core.formats.export import ExportOptions
from kinemix.core.formats.track_file import load_track


def run(options: Namespace) -> int:
    how = ExportOptions(**given(ExportOptions, options))
    take = load_track(options.track)
    paths = name_outputs(options.output, options.track)
    check_outputs(paths, [options.track, take.evidence.source.path])
    with Console() as console:
        write_all(take, paths, how, console)
        console.wrote(paths)
    return 0

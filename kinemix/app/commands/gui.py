"""`kinemix`, `kinemix gui` and `kinemix demo`."""

from argparse import Namespace

from kinemix import ExportOptions, Settings
from kinemix.app import window
from kinemix.app.commands.options import given


def run(options: Namespace) -> int:
    chosen = given(Settings, options)  # without any, the window uses what it remembers
    settings = Settings(**chosen) if chosen else None
    return window.run(options.source, options.demo, settings, **given(ExportOptions, options))

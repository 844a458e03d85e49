"""`kinemix`, `kinemix gui` and `kinemix demo`."""

from argparse import Namespace

from kinemix.app import window
from kinemix.app.commands.options import given
from kinemix.core.scene.settings import Settings


def run(options: Namespace) -> int:
    chosen = given(Settings, options)  # without any, the window uses what it remembers
    return window.run(options.source, options.demo, Settings(**chosen) if chosen else None)

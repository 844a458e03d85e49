"""`kinemix cameras`."""

from argparse import Namespace

from kinemix import list_cameras
from kinemix.app.commands.console import plain


def run(options: Namespace) -> int:
    lines = [f"{number}  {plain(name)}" for number, name in list_cameras().items()]
    print("\n".join(lines) or "No camera is connected.")
    return 0

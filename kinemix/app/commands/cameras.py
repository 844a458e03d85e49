"""`kinemix cameras`."""

from argparse import Namespace

from kinemix.app.commands.console import plain
from kinemix.core.video.live import list_cameras


def run(options: Namespace) -> int:
    lines = [f"{number}  {plain(name)}" for number, name in list_cameras().items()]
    print("\n".join(lines) or "No camera is connected.")
    return 0

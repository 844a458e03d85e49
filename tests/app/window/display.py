"""A display of our own, so that tests and benchmarks need none and disturb nobody."""

import os
import shutil
import subprocess


def start_xvfb():
    """Point this process at a new Xvfb, if that is installed. It ends when its last client does."""
    if not shutil.which("Xvfb"):
        return False
    read, write = os.pipe()
    options = f"-displayfd {write} -screen 0 1920x1080x24 -dpi 96 -nolisten tcp -terminate"
    # Qt aborts if its display goes first, so the server is left to end by itself.
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start_xvfb.server = subprocess.Popen(["Xvfb", *options.split()], pass_fds=[write], **quiet)
    os.close(write)
    with os.fdopen(read) as pipe:
        os.environ.update(DISPLAY=f":{int(pipe.readline())}", QT_QPA_PLATFORM="xcb")
    return True

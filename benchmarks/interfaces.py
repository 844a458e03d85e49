"""Each feature through the API, the command line and the window, on a short and a long video.

    uv run python -m benchmarks.interfaces CLIP [--seconds 5 180] [--only TEXT]

Every figure is a whole process, from its start to the file being written. Needs ffmpeg and Xvfb.
"""

import argparse
import sys
from pathlib import Path

from PyQt5.QtWidgets import QApplication

from benchmarks.common import KINEMIX, SCRATCH, header, looped, row, run
from kinemix.core.formats.export import FORMATS
from kinemix.core.scene.settings import CUES
from tests.app.window.display import start_xvfb

_API = """
import sys, kinemix
source, output, cue, flip = sys.argv[1:]
if source.endswith(".npz"):
    take = kinemix.load_track(source)
else:
    take = kinemix.track(source, kinemix.Settings(cue))
kinemix.export(kinemix.choose(take, len(take) // 2, 1) if flip else take, output)
"""
_WINDOW = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command does
from pathlib import Path
from PyQt5.QtCore import QTimer
from kinemix import ExportOptions, Settings
from kinemix.app.studio.preferences import Folders
from kinemix.app.window.application import create_application
from kinemix.app.window.main_window import MainWindow
source, output, cue, flip = sys.argv[1:]
application, home = create_application(), Path(output).parent
window = MainWindow(Folders(home / "window.json", home, home), Settings(cue))
studio = window.studio
def work():
    studio.open(source)
    window.show()
    while not studio.take.ready: yield
    if flip:
        time = studio.take.finished.track.time
        studio.editor.choose(len(time) // 2, 1)
        while not studio.take.ready: yield
    studio.export(studio.take, Path(output), ExportOptions())
    while studio.take.exports: yield
    assert studio.notice.text.startswith("Saved")
    window.abandon()
    application.quit()
steps = work()
QTimer(window, interval=10, timeout=lambda: next(steps, None)).start()
application.exec()
"""


def measure(name: str, source: Path, suffix: str, cue: str = "auto", flip: bool = False) -> None:
    output = SCRATCH / f"out{suffix}"
    given = source, output, cue, "flip" * flip
    command = ("export", source) if source.suffix == ".npz" else ("track", source, "--cue", cue)
    costs = [
        run(sys.executable, "-c", _API, *given),
        None if flip else run(*KINEMIX, *command, "-o", output),
        run(sys.executable, "-c", _WINDOW, *given),
    ]
    row(name, *(f"{cost.seconds:.1f} s, {cost.megabytes} MB" if cost else "" for cost in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--seconds", type=int, nargs="*", default=[5, 180])
    parser.add_argument("--only", default="", help="the features whose name holds this")
    options = parser.parse_args()
    if not start_xvfb():
        parser.error("Xvfb is not installed")
    client = QApplication([])  # the display lasts while it has one
    for seconds in options.seconds:
        video, saved = looped("video", options.clip, "1280:720", seconds), SCRATCH / "saved.npz"
        run(*KINEMIX, "track", video, "-o", saved)
        features = [(f"video to BVH, {cue}", video, ".bvh", cue) for cue in CUES[1:]]
        features += [
            (f"saved track to {suffix}", saved, suffix) for suffix in FORMATS if suffix != ".vrm"
        ]
        features.append(("fix a flip, to BVH", saved, ".bvh", "auto", True))
        header(f"{seconds} s of 720p", "API", "Command line", "Window")
        for feature in features:
            if options.only in feature[0]:
                measure(*feature)
    client.quit()


if __name__ == "__main__":
    main()

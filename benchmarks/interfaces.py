"""Each feature through the API, the command line and the window, on a short and a long video.

    uv run python -m benchmarks.interfaces ../shared/data [--seconds 3 20] [--only PATTERN]

Every figure is a whole process, from its start to the file being written. Needs ffmpeg and Xvfb.
"""

import argparse
import json
import os
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from PyQt5.QtWidgets import QApplication

from benchmarks.common import KINEMIX, SCRATCH, ffmpeg, header, looped, row, run
from tests.app.window.display import start_xvfb

_SECOND_VIEW = SCRATCH / "second.mp4"
_EDIT = """
def edit_of(take):
    frame = int(take.tracked.nonzero()[0][30])
    wrist = take.poses.pixels[frame, take.names.index("LeftHand")]
    return kinemix.Move(frame, "LeftHand", pixel=tuple(wrist + 40))
"""
_API = """
source, output, settings, options, edited = json.loads(sys.argv[1])
options = kinemix.ExportOptions(**options)
if source.endswith(".npz"):
    take = kinemix.load_track(source)
else:
    track = kinemix.track_scene if options.together else kinemix.track
    take = track(source, kinemix.Settings(**settings))
kinemix.export(kinemix.edit(take, edit_of(take)) if edited else take, output, options)
"""
_WINDOW = """
from pathlib import Path
from PyQt5.QtCore import QTimer
from PyQt5.QtWidgets import QApplication
from kinemix.app.cli import main
arguments, output, settings, options, edited = json.loads(sys.argv[1])
def use():
    (window,) = (each for each in QApplication.topLevelWidgets() if hasattr(each, "studio"))
    studio, take = window.studio, window.studio.take
    while take.task or studio.character.loading: yield
    for view in settings.get("views", ()):
        studio.library.add_view(take, Path(view), 0.0)
    if edited:
        studio.editor.add(edit_of(take.finished.track))
    while take.task: yield
    assert not (studio.notice and studio.notice.problem), studio.notice.text
    studio.export(take, Path(output), kinemix.ExportOptions(**options))
    while take.exports: yield
    assert studio.notice.text.startswith("Saved"), studio.notice.text
    window.abandon()
def start(application, execute=QApplication.exec):
    steps, sys.excepthook = use(), lambda _, error, __: (print(error, file=sys.stderr), os._exit(1))
    QTimer(application, interval=20, timeout=lambda: next(steps, None)).start()
    return execute()
QApplication.exec = start
main(arguments)
"""


@dataclass(frozen=True)
class Feature:
    name: str
    source: str  # which of the `Inputs`
    suffix: str
    settings: dict[str, Any] = field(default_factory=dict)  # of `Settings`
    options: dict[str, Any] = field(default_factory=dict)  # of `ExportOptions`
    edited: bool = False


@dataclass(frozen=True)
class Inputs:
    """Videos and saved tracks that last `seconds`, each made when it is first needed."""

    data: Path
    seconds: int

    def _video(self, name: str, clip: str) -> Path:
        return looped(name, self.data / clip, "-2:720,pad=1280:720:-1", self.seconds)

    def _tracked(self, video: Path, *options: str) -> Path:
        run(*KINEMIX, "track", video, *options, "-o", video.with_suffix(".npz"), "--force")
        return video.with_suffix(".npz")

    @cached_property
    def video(self) -> Path:
        return self._video("video", "clips/bodypose3d/cam0_test.mp4")

    @cached_property
    def views(self) -> Path:
        self._video(_SECOND_VIEW.stem, "reference/pose2sim/cam02.mp4")
        return self._video("first", "reference/pose2sim/cam01.mp4")

    @cached_property
    def pair(self) -> Path:
        twice = "crop=640:720,split[a][b];[b]hflip,hue=h=120[c];[a][c]hstack"
        return ffmpeg("pair", "-i", self.video, "-filter_complex", twice, "-preset", "veryfast")

    @cached_property
    def saved(self) -> Path:
        return self._tracked(self.video, "--hands", "--face")

    @cached_property
    def squats(self) -> Path:
        return self._tracked(self._video("squats", "reference/opencap-lab/squat.mp4"))


def features(data: Path) -> list[Feature]:
    character = {"character": str(data / "characters/human_male_vrm1beta.vrm")}
    second = {"views": [str(_SECOND_VIEW)], "view_offsets": [0]}
    return [
        Feature("video to .bvh", "video", ".bvh"),
        Feature("with the silhouette cue", "video", ".bvh", {"cue": "silhouette"}),
        Feature("with hands and face", "video", ".bvh", {"hands": True, "face": True}),
        Feature("at the best quality", "video", ".bvh", {"quality": "best"}),
        Feature("with a second view", "views", ".bvh", second),
        Feature("two people together, to .glb", "pair", ".glb", options={"together": True}),
        Feature("saved track onto a character", "saved", ".glb", options=character),
        *(Feature(f"saved track to {end}", "saved", end) for end in (".fbx", ".vrma", ".mp4")),
        Feature("a loop", "squats", ".glb", options={"loop": True}),
        Feature("clips", "saved", ".glb", options={"clips": True}),
        Feature("an edit", "saved", ".bvh", edited=True),
    ]


def flags(values: dict[str, Any]) -> list[str]:
    """The command line's options for these fields. A list repeats its option."""
    words = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, list):
            words += [f"{flag.removesuffix('s')}={each}" for each in value]
        else:
            words.append(flag if value is True else f"{flag}={value}")
    return words


def measure(feature: Feature, inputs: Inputs, warm_up: bool) -> None:
    source, output = str(getattr(inputs, feature.source)), str(SCRATCH / f"out{feature.suffix}")
    settings, options = feature.settings, feature.options
    verb = "export" if source.endswith(".npz") else "track"
    everybody = ["--person=all"] * ("together" in options)
    command = verb, source, *flags(settings | options), *everybody, "-o", output, "--force"
    # The window takes a further view, and the options of an export, once it is open.
    at_start = {k: v for k, v in settings.items() if not k.startswith("view")}
    at_start |= {k: v for k, v in options.items() if k == "character"}

    def script(text: str, first: object) -> tuple[str, ...]:
        given = json.dumps([first, output, settings, options, feature.edited])
        return sys.executable, "-c", "import json, os, sys, kinemix" + _EDIT + text, given

    # Hands and face are on in the window, unless it remembers otherwise.
    (SCRATCH / "kinemix/window.json").write_text('{"hands": false, "face": false}')
    if warm_up:  # Numba may have to compile
        run(*script(_API, source))
    api = run(*script(_API, source))
    line = None if feature.edited else run(*KINEMIX, *command)
    window = run(*script(_WINDOW, ["gui", source, *flags(at_start)]))
    cells = (f"{c.seconds:.1f} s, {c.megabytes} MB" if c else "" for c in (api, line, window))
    row(feature.name, *cells, window.seconds / (line or api).seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=int, nargs="*", default=[3, 20])
    parser.add_argument("--only", default="", help="the features whose name matches this")
    options = parser.parse_args()
    if not start_xvfb():
        parser.error("Xvfb is not installed")
    client = QApplication([])  # the display lasts while it has one
    os.environ.update(XDG_CONFIG_HOME=str(SCRATCH), XDG_DATA_HOME=str(SCRATCH))
    (SCRATCH / "kinemix").mkdir()
    for seconds in options.seconds:
        header(f"{seconds} s of 720p", "API", "Command line", "Window", "Window over command line")
        inputs = Inputs(options.data, seconds)
        for feature in features(options.data):
            if re.search(options.only, feature.name):
                measure(feature, inputs, warm_up=seconds == options.seconds[0])
    client.quit()


if __name__ == "__main__":
    main()

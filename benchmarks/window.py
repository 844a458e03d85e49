"""How smooth the window is, under Xvfb: live on a 720p stream, then scrubbing a long take.

    uv run python -m benchmarks.window [--video CLIP] [--cue CUE] [--minutes 10] [--size 1280x720]

Needs Xvfb and ffmpeg. The footage is the demo, or CLIP, at 1280x720 and 30 fps, looped.
"""

import argparse
import resource
import subprocess
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from time import perf_counter, process_time

import cv2
import numpy as np
from PyQt5.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt, QTimer
from PyQt5.QtTest import QTest

from kinemix.app.studio.moment import Moment
from kinemix.app.studio.preferences import Folders
from kinemix.app.window.application import create_application
from kinemix.app.window.main_window import MainWindow
from kinemix.app.window.picture_view import PictureView
from kinemix.app.window.scene_view import SceneView
from kinemix.core.scene.settings import CUES, Settings
from kinemix.core.video.recording import Recording
from kinemix.training.synthesis.demo import Demo
from tests.app.window.display import start_xvfb
from tests.streams import MjpegServer

SCRUBS = 40


class Paints(QObject):
    """Calls `shown(moment)` once a view's new moment has gone to the screen."""

    def __init__(self, view: PictureView | SceneView, shown: Callable[[Moment], None]) -> None:
        super().__init__(view)
        self._view, self._shown, self._last = view, shown, view.moment
        view.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Paint and (moment := self._view.moment):
            if moment is not self._last:
                QTimer.singleShot(0, lambda: self._shown(moment))
            self._last = moment
        return False


class Pulse(QTimer):
    """Finds the longest time for which the event loop did not turn."""

    def __init__(self) -> None:
        super().__init__(interval=5, timeout=self._beat)
        self._last, self._longest = perf_counter(), 0.0
        self.start()

    def _beat(self) -> None:
        now = perf_counter()
        self._last, self._longest = now, max(self._longest, now - self._last)

    def report(self, phase: str) -> None:
        print(f"longest stall, {phase}: {1000 * self._longest:.0f} ms")
        self._last, self._longest = perf_counter(), 0.0


def spin(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), Qt.PreciseTimer, loop.quit)
    loop.exec()


def wait(window: MainWindow, condition: Callable[[], object]) -> None:
    while not condition():
        if (notice := window.studio.notice) and notice.problem:
            raise RuntimeError(notice.text)
        spin(0.02)


def percentiles(seconds: list[float]) -> str:
    return "median {:.0f}, 95th percentile {:.0f}, worst {:.0f} ms".format(
        *1000 * np.percentile(seconds, [50, 95, 100])
    )


def peak_memory() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def make_clip(video: Path | None, path: Path) -> None:
    """H.264 with x264's usual 250 frames between keyframes, which makes seeking dear."""
    fit = "scale=1280:720:force_original_aspect_ratio=decrease,pad=1280:720:-1:-1"
    command = (
        f"ffmpeg -v error -f image2pipe -r 30 -i - -vf {fit} -preset veryfast -pix_fmt yuv420p"
    )
    with subprocess.Popen([*command.split(), path], stdin=subprocess.PIPE) as encoder:
        for frame in islice(Recording(video) if video else Demo(), 900):
            encoder.stdin.write(cv2.imencode(".bmp", frame.image)[1].tobytes())


def measure_live(window: MainWindow, pulse: Pulse, url: str, seconds: float) -> None:
    studio, scene = window.studio, window.workspace.scene
    studio.open(url)
    wait(window, lambda: scene.moment and scene.moment.figure)
    pulse.report("opening the stream")
    spin(seconds / 10)
    rates, latencies, drawn = [], [], []

    def shown(moment: Moment) -> None:
        drawn.append(moment.time)
        if moment.figure:
            latencies.append(perf_counter() - moment.arrived)

    paints, memory, cpu = Paints(scene, shown), peak_memory(), process_time()
    for _ in range(max(round(0.45 * seconds), 1)):
        spin(2)
        rates.append(studio.live.speed()[0])
    cpu = (process_time() - cpu) / (2 * len(rates))
    scene.removeEventFilter(paints)
    print(f"live, {studio.live.cue} cue: tracked {np.mean(rates):.1f} fps, {cpu:.2f} cores busy")
    # The 3D view is not redrawn while it is empty.
    print(f"drawn {1 / np.mean([gap for gap in np.diff(drawn) if gap < 0.5]):.1f} fps")
    print(f"arrival to drawn pose: {percentiles(latencies)}")
    print(f"peak memory: {memory:.0f} MB after the first tenth, {peak_memory():.0f} MB at the end")
    pulse.report("live")
    studio.go_home()


def measure_replay(window: MainWindow, pulse: Pulse, video: Path) -> None:
    studio, workspace = window.studio, window.workspace
    studio.open(str(video))
    wait(window, lambda: studio.take and studio.take.ready)
    pulse.report("tracking")
    playhead, timeline = studio.take.playhead, workspace.replay_bar.timeline
    playhead.step(0)
    shows: dict[str, list[tuple[float, float]]] = {"pose": [], "picture": []}
    for name, view in (("pose", workspace.scene), ("picture", workspace.picture)):
        Paints(view, lambda moment, name=name: shows[name].append((perf_counter(), moment.time)))
    delays: dict[str, list[float]] = {"the pose": [], "a picture": [], "the exact picture": []}
    seen = playhead.times[studio.take.finished.track.tracked]
    for time in np.random.default_rng(0).choice(seen, SCRUBS):
        before, start = playhead.position, perf_counter()
        QTest.mouseClick(timeline, Qt.LeftButton, pos=QPoint(round(timeline.x_at(time)), 40))
        target = playhead.position
        wait(window, lambda: workspace.picture.moment.time == playhead.position)
        spin(0.05)
        for delay, name, slack in zip(
            delays, ("pose", "picture", "picture"), (0, 0.5, 0), strict=True
        ):
            near = [at for at, t in shows[name] if at > start and abs(t - target) <= slack]
            if near and target != before:
                delays[delay].append(near[0] - start)
    for name, values in delays.items():
        print(f"scrub to {name}: {percentiles(values)}")
    pulse.report("scrubbing")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path)
    parser.add_argument("--cue", choices=CUES, default="auto")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--character", type=Path, help="draw this, and measure only live")
    parser.add_argument("--details", action="store_true", help="also track hands and face")
    options = parser.parse_args()
    if not start_xvfb():
        parser.error("Xvfb is not installed")
    with tempfile.TemporaryDirectory() as folder:
        home, seconds = Path(folder), 60 * options.minutes
        make_clip(options.video, clip := home / "clip.mp4")
        loop = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", clip, "-c", "copy"]
        subprocess.run([*loop, "-t", str(seconds), home / "long.mp4"], check=True)
        application = create_application()
        settings = Settings(options.cue, hands=options.details, face=options.details)
        window = MainWindow(Folders(home / "window.json", home, home), settings)
        window.resize(*map(int, options.size.split("x")))
        window.show()
        try:
            if options.character:
                window.studio.character.open(options.character)
                wait(window, lambda: window.studio.character.loaded)
            with MjpegServer(frame.image for frame in Recording(clip)) as server:
                application.processEvents()
                measure_live(window, pulse := Pulse(), server.url, seconds)
            if not options.character:
                measure_replay(window, pulse, home / "long.mp4")
        finally:
            window.abandon()


if __name__ == "__main__":
    main()

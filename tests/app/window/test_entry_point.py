"""The installed command, in its own process, judged by what is on the screen."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from kinemix.app import window
from kinemix.core.errors import KinemixError
from tests.streams import MjpegServer

pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
COMMAND = Path(sys.executable).with_name("kinemix")


@contextmanager
def running(home, *arguments, **environment):
    folders = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA")}
    environment = os.environ | folders | environment
    with subprocess.Popen([COMMAND, *arguments], env=environment, stderr=subprocess.PIPE) as app:
        try:
            yield app
        finally:
            app.kill()


@pytest.mark.parametrize("source", ["file", "stream", "demo"])
def test_draws_a_solid_figure(qapp, qtbot, tmp_path, video, images, background, source):
    from tests.app.window.user import PATIENCE, limbs, pixels

    def figure_shows():
        view = pixels(qapp.primaryScreen().grabWindow(0, 520, 120, 460, 440))
        # A stick figure would have a few hundred pixels a side.
        return all(side.sum() > 1000 for side in limbs(view))

    assert not figure_shows()
    with MjpegServer(images + images[::-1]) as server:
        options = "--cue", "silhouette", "--background", background
        arguments = {"file": ["gui", video, *options], "stream": ["gui", server.url, *options]}
        with running(tmp_path, *arguments.get(source, ["demo"])) as app:
            for _ in range(PATIENCE // 250):
                if (shows := figure_shows()) or app.poll() is not None:
                    break
                qtbot.wait(250)
            app.kill()
            assert app.stderr.read() == b""
    assert shows


def test_the_plugins_of_another_opencv_are_not_used(qapp, monkeypatch):
    from kinemix.app.window.application import forget_opencv_plugins

    monkeypatch.setenv("QT_QPA_PLATFORM_PLUGIN_PATH", "env/site-packages/cv2/qt/plugins")
    monkeypatch.setenv("QT_QPA_FONTDIR", "my/own/fonts")
    forget_opencv_plugins()
    assert "QT_QPA_PLATFORM_PLUGIN_PATH" not in os.environ
    assert os.environ["QT_QPA_FONTDIR"] == "my/own/fonts"


def test_without_a_display_says_so(qapp, tmp_path):
    with running(tmp_path, DISPLAY="") as app:
        [line] = app.stderr.read().decode().splitlines()
        assert app.wait() == 1
    assert "no display" in line


@pytest.mark.parametrize("source", ["missing.mp4", __file__, "99"])
def test_plainly_wrong_source_is_refused_before_the_window_opens(source):
    with pytest.raises(KinemixError, match=Path(source).name):
        window.run(source)

import os
import sys
import threading
import time
from contextlib import nullcontext
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.errors import KinemixError
from kinemix.core.video import live
from kinemix.core.video.live import LiveSource, is_live, list_cameras, without_secrets
from tests.streams import FakeCamera, MjpegServer

COUNTING = [np.full((48, 64, 3), level, np.uint8) for level in range(256)]


@pytest.fixture
def camera(monkeypatch, tmp_path):
    return FakeCamera(monkeypatch, tmp_path / "video0", COUNTING, fps=200)


def test_live_sources_are_told_from_files():
    assert all(map(is_live, [0, "12", "rtsp://camera/1", "http://camera:81/video"]))
    assert not any(map(is_live, ["1.mp4", "C://videos/a.mp4", "walk", "1\n", None]))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:p@ss@camera:554/main?key=1", "rtsp://camera:554"),
        ("rtsp://camera/user=admin&password=x&channel=1", "rtsp://camera"),
        ("http://[::1]:81?password=x", "http://[::1]:81"),
        ("rtsp://me:12/34@camera/main", "rtsp://…"),
        ("rtsp://camera/password=a@b", "rtsp://…"),
        ("rtsp://me:pass", "rtsp://…"),
    ],
)
def test_only_the_host_of_a_url_is_shown(url, shown):
    assert without_secrets(url) == shown


@given(st.text("ab1/@?#:=&", max_size=6), st.text("ab1/@?#:=&", max_size=6))
def test_no_part_of_a_password_is_shown(start, end):
    for url in ("rtsp://me:{}@camera/main", "rtsp://camera/pw={}", "rtsp://camera?pw={}"):
        assert without_secrets(url.format(start + "x" + end)) in ("rtsp://camera", "rtsp://…")


@pytest.mark.parametrize(
    ("backend", "last"), [(cv2.CAP_V4L2, cv2.CAP_PROP_FPS), (cv2.CAP_DSHOW, cv2.CAP_PROP_FOURCC)]
)
def test_v4l2_is_told_the_rate_last_and_directshow_the_format(camera, monkeypatch, backend, last):
    monkeypatch.setattr(live, "BACKEND", backend)
    LiveSource(0).close()
    assert list(camera.requests)[-1] == last


def test_a_limit_does_not_spin_on_directshow(camera, monkeypatch):
    grabs = []
    monkeypatch.setattr(live, "BACKEND", cv2.CAP_DSHOW)
    monkeypatch.setattr(camera, "grab", lambda: grabs.append(None) or True)
    monkeypatch.setattr(camera, "retrieve", lambda: time.sleep(0.005) or (True, COUNTING[0]))
    with LiveSource(0, max_fps=20) as source:
        *_, last = islice(source, 5)
        assert len(grabs) < 4 * (20 * last.time + 10)


@pytest.mark.parametrize("granted", [True, False])
def test_macos_is_asked_for_permission_before_the_camera_opens(camera, monkeypatch, granted):
    opened_early = []

    def ask(_, answer):
        threading.Timer(0.05, lambda: (opened_early.append(camera.open), answer(granted))).start()

    device = SimpleNamespace(requestAccessForMediaType_completionHandler_=ask)
    framework = SimpleNamespace(AVCaptureDevice=device, AVMediaTypeVideo="vide")
    monkeypatch.setitem(sys.modules, "AVFoundation", framework)
    monkeypatch.setattr(live, "BACKEND", cv2.CAP_AVFOUNDATION)
    with nullcontext() if granted else pytest.raises(KinemixError, match="System Settings"):
        LiveSource(0).close()
    assert opened_early == [False] and bool(camera.opened_on) == granted


def test_camera_is_asked_for_mjpg_at_the_chosen_size_and_released(camera):
    assert list_cameras() == {0: "Desk <b>Cam</b>"}
    with LiveSource("0", size=(1920, 1080)) as source:
        times = [frame.time for frame in islice(source, 5)]
    assert np.all(np.diff(times) > 0)
    assert camera.requests[cv2.CAP_PROP_FOURCC] == int.from_bytes(b"MJPG", "little")
    assert camera.requests[cv2.CAP_PROP_FRAME_HEIGHT] == 1080
    assert not camera.open
    assert not source.warning


def test_slow_reader_gets_the_newest_frame(camera):
    with LiveSource(0) as source:
        while camera.count < 20:
            time.sleep(0.01)
        assert next(iter(source)).image[0, 0, 0] >= 18


def test_cap_limits_the_rate(camera):
    with LiveSource(0, max_fps=20) as source:
        times = [frame.time for frame in islice(source, 8)]
    assert times[-1] - times[1] >= 5.5 / 20


def test_unplugging_ends_the_frames_with_a_warning(camera):
    with LiveSource(0) as source:
        for _ in source:
            camera.plugged = False
    assert "stopped sending" in source.warning


def test_missing_and_busy_cameras_are_named(camera):
    with pytest.raises(KinemixError, match="no camera 3"):
        LiveSource(3)
    camera.busy = True
    with pytest.raises(KinemixError, match="busy"):
        LiveSource(0)
    assert not camera.open


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells refusal from a busy camera")
def test_refused_permission_is_named(camera, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(KinemixError, match="Permission"):
        LiveSource(0)


def test_stalled_stream_ends_with_a_warning(monkeypatch):
    monkeypatch.setattr(live, "PATIENCE", 1.0)
    with MjpegServer(COUNTING) as server, LiveSource(server.url) as source:
        levels = []
        for frame in source:
            levels.append(int(frame.image[0, 0, 0]))
            server.stalled = len(levels) >= 5
    assert len(set(levels)) >= 5
    assert levels == sorted(levels)
    assert "stopped sending" in source.warning


def test_dead_stream_is_named_without_its_password(capfd):
    with MjpegServer(COUNTING[:1]) as server:
        pass
    with pytest.raises(KinemixError, match="No video stream") as error:
        LiveSource(server.url.replace("//", "//me:secret@") + "/password=secret")
    assert "secret" not in str(error.value) + "".join(capfd.readouterr())

"""Going live, recording, and not losing a take."""

import shutil
import socket
import threading

import cv2
import numpy as np
import pybvh
import pytest
from pythonosc.osc_packet import OscPacket

from kinemix import ExportOptions
from kinemix.core.body.expressions import INDEX
from kinemix.core.video import live
from tests.streams import MjpegServer

QtCore = pytest.importorskip("PyQt5.QtCore")
QTest = pytest.importorskip("PyQt5.QtTest", exc_type=ImportError).QTest


def test_from_launch_to_bvh(camera, user, tmp_path):
    user.go_live()
    assert camera.opened_on is not threading.main_thread()
    assert user.window.header.title.text() == "Desk <b>Cam</b>"
    user.click("Keep the video")
    user.record()
    user.click("Stop")
    take = user.wait_for_take()
    user.wait(lambda: "fps" in user.window.status.speed.text())
    assert take.unsaved
    user.click("Review")
    assert user.wait(lambda: user.workspace.picture.moment).image is not None
    user.export_bvh(tmp_path / "take")
    animation, time = pybvh.read_bvh_file(tmp_path / "take.bvh"), take.finished.track.time
    assert len(time) >= 10
    assert animation.frame_count >= time[-1] / animation.frame_time - 1
    assert take.unsaved and any(user.folders.journals.iterdir())  # a BVH is not the whole track
    np.savez(tmp_path / "model.npz", version=1)
    user.studio.export(take, tmp_path / "model.npz", ExportOptions())
    assert "not an export" in user.wait(lambda: user.problem)
    user.click("Replace it")
    user.wait(lambda: not take.unsaved)
    assert not any(user.folders.journals.iterdir())
    user.click("Back to live")
    user.wait_for_frames(2)
    assert user.window.close()
    assert not camera.open


def test_mirror_turns_the_preview_and_not_the_take(camera, user, demo):
    from tests.app.window.user import pixels

    def shirt_side():
        picture = pixels(user.workspace.picture.grab())
        shirt = (picture[..., 0] > 2 * picture[..., 1]) & (picture[..., 0] > 120)
        return np.sign(np.nonzero(shirt)[1].mean() - picture.shape[1] / 2)

    index = np.flatnonzero(demo.in_view)[0] + 5
    camera.images, side = [demo.frame(index).image], np.sign(demo.pixels[index, 0, 0] - 320)
    user.go_live()
    user.click("Mask")
    assert shirt_side() == -side
    user.record(3)
    user.click("Stop")
    assert np.sign(user.wait_for_take().finished.track.poses.pixels[0, 0, 0] - 320) == side
    user.click("Mirror the preview")
    assert shirt_side() == side


def test_stop_during_the_countdown_makes_no_take(camera, user):
    user.go_live()
    user.pick(user.window.findChild(QtCore.QObject, "countdown"), "10 seconds")
    user.press("R")
    assert user.studio.recorder.elapsed < 0
    user.press("R")
    assert not user.studio.library.takes


def test_new_resolution_reopens_the_camera(camera, user):
    user.go_live()
    user.pick(user.window.findChild(QtCore.QObject, "resolution"), "640 by 480")
    user.wait(lambda: camera.requests[cv2.CAP_PROP_FRAME_WIDTH] == 640)
    user.wait_for_pose()


def test_busy_camera_is_explained_on_the_start_screen(camera, user):
    camera.busy = True
    user.click("Desk")
    assert "busy" in user.wait(lambda: user.problem)
    user.wait(user.window.start_page.isVisible)


def test_unplugged_camera_keeps_the_take(camera, user):
    user.go_live()
    user.record()
    camera.plugged = False
    assert "stopped sending" in user.wait(lambda: user.problem)
    assert len(user.wait(lambda: user.studio.take.finished).track) >= 10
    camera.plugged = True
    user.click("Reconnect")
    user.wait_for_pose()
    assert len(user.studio.unsaved) == 1


def test_stalled_stream_keeps_the_take(user, images, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE", 1.5)
    with MjpegServer(images + images[::-1]) as server:
        QTest.keyClicks(user.window.start_page.url, server.url)
        user.click("Connect")
        user.wait_for_pose()
        user.record()
        server.stalled = True
        assert "stopped sending" in user.wait(lambda: user.problem)
    assert len(user.wait(lambda: user.studio.take.finished).track) >= 10


def test_closing_asks_first_and_a_crash_is_recovered(camera, launch, tmp_path):
    user = launch()
    user.go_live()
    user.record()
    assert not user.window.close()
    user.click("Keep it")
    user.click("Stop")
    recorded = user.wait_for_take().finished.track
    shutil.copytree(user.folders.journals, tmp_path / "at the crash")
    user.window.close()
    user.click("Discard and quit")
    assert not user.window.isVisible()
    user.folders.journals.rmdir()

    (tmp_path / "at the crash").rename(user.folders.journals)
    user = launch()
    user.click("Recover")
    assert user.wait_for_take().finished.track.joints == pytest.approx(recorded.joints, abs=1e-4)


def test_take_of_an_empty_room_is_refused(camera, user, demo):
    camera.images = [demo.room]
    user.click("Desk")
    user.record(3)
    user.click("Stop")
    assert "Nobody was seen" in user.wait(lambda: user.problem)
    user.wait(lambda: not user.studio.unsaved)
    assert not any(user.folders.journals.iterdir())


def test_recording_that_cannot_be_written_says_so_and_stays_live(camera, user):
    user.folders.journals.touch()
    user.go_live()
    user.record(1)
    assert "Cannot record" in user.wait(lambda: user.problem)
    assert user.studio.live
    assert not user.studio.recorder


def test_vmc_is_off_until_asked_and_needs_no_window(camera, user):
    user.go_live()
    assert user.studio.avatar.sender is None
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        user.workspace.sidebar.address.setText(f"127.0.0.1:{receiver.getsockname()[1]}")
        user.click("Send the pose")
        user.wait(lambda: user.studio.avatar.sender)
        user.click("Fingers")
        user.pick(user.window.findChild(QtCore.QObject, "vmc_names"), "Perfect sync")
        sender = user.studio.avatar.sender
        user.wait(lambda: (sender.names, sender.skip) == ("perfect-sync", ["fingers"]))
        user.window.showMinimized()
        arms = set()
        while len(arms) < 10:  # meanwhile the event loop stands still
            messages = (timed.message.params for timed in OscPacket(receiver.recv(2000)).messages)
            arms |= {tuple(params) for params in messages if params[:1] == ["LeftUpperArm"]}
        user.studio.avatar.switch(False)


def test_settings_change_without_leaving_the_camera(camera, user):
    user.go_live()
    feed = user.studio.live.feed
    box = user.workspace.sidebar.person_height
    box.setValue(1.0)
    QTest.keyClick(box, QtCore.Qt.Key_Enter)
    scene = user.workspace.scene
    user.wait(lambda: scene.moment.figure and scene.moment.figure.skeleton.stature < 1.05)
    user.pick(user.window.findChild(QtCore.QObject, "max_fps"), "10 fps")
    user.wait(lambda: feed.max_fps == 10)
    assert user.studio.live.feed is feed


def test_the_face_is_tracked_live_and_a_button_resets_its_neutral(camera, user, data, networks):
    clip = cv2.VideoCapture(data / "clips/intel-sample-videos/head-pose-face-detection-male.gif")
    camera.images = [cv2.resize(clip.read()[1][:, 60:420], (640, 480))]  # a broad smile
    user.studio.change_settings(cue="landmarks", background=None, face=True)
    user.go_live()

    def smile():
        figure = user.workspace.scene.moment.figure
        return figure.poses.face[INDEX["mouthSmileLeft"]] if figure else 0.5

    user.wait(lambda: smile() > 0.95)
    user.click("Reset neutral face")
    user.wait(lambda: smile() < 0.1)

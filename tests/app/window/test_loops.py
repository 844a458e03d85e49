"""Picking an action on the timeline, and previewing its loop."""

import numpy as np
import pybvh
import pytest

from kinemix import export
from kinemix.core.body.skeleton import BODY
from kinemix.training.synthesis.demo_motion import walk
from tests.tracks import make_track, track_of

QtCore = pytest.importorskip("PyQt5.QtCore")
QTest = pytest.importorskip("PyQt5.QtTest", exc_type=ImportError).QTest


def test_a_click_selects_the_walk_and_its_loop_is_shown_as_it_is_exported(user, tmp_path):
    route = [(0, 0, 0, 0), (2, 0, 0, 0), (6, 0, 4.4, 20), (8, 0, 4.4, 20)]
    export(track_of(walk(route)), tmp_path / "walk.npz")
    user.open(tmp_path / "walk.npz")
    user.wait_for_take()
    timeline, playhead = user.workspace.replay_bar.timeline, user.studio.replay.playhead
    lane = user.wait(lambda: next((v for k, v in timeline.lanes.items() if k.name == "Action"), 0))
    place = QtCore.QPoint(int(timeline.x_at(4)), int(lane.rect.center().y()))
    QTest.mouseClick(timeline, QtCore.Qt.LeftButton, pos=place)
    assert playhead.span == pytest.approx((2, 6), abs=0.6)
    user.press("Shift+L")
    start, end = user.wait(lambda: playhead.cycle)
    user.wait(lambda: playhead.laps)
    user.export_bvh(tmp_path / "loop.bvh")
    user.wait(lambda: "Saved" in user.notice)
    bvh = pybvh.read_bvh_file(tmp_path / "loop.bvh")
    written = bvh.joint_positions()[:, [bvh.joint_names.index(name) for name in BODY.names]]
    playhead.playing = False
    for time, frame in ((start, 0), (end, -1)):
        playhead.seek(time)
        user.window.redraw()
        assert np.allclose(user.studio.replay.scene.figure.poses.joints, written[frame], atol=1e-3)


def test_where_nothing_repeats_the_window_says_so(user, tmp_path):
    export(make_track(20), tmp_path / "step.npz")
    user.open(tmp_path / "step.npz")
    user.wait_for_take()
    user.press("Shift+L")
    assert "Nothing repeats" in user.wait(lambda: user.problem)
    user.wait(lambda: not user.window.commands["seamless"].isChecked())

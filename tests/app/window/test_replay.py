"""Opening a recording, looking at it, fixing it and exporting it."""

import shutil
import threading
from dataclasses import replace

import numpy as np
import pybvh
import pytest

from kinemix.app.studio.take import Masks
from kinemix.core.formats.export import export
from kinemix.core.formats.track_file import load_track
from kinemix.core.scene.status import Status
from kinemix.core.solving.solve import solve
from tests.tracks import make_track, track_of
from tests.tracks import walk as walking

QtCore = pytest.importorskip("PyQt5.QtCore")
QtGui = pytest.importorskip("PyQt5.QtGui", exc_type=ImportError)
QTest = pytest.importorskip("PyQt5.QtTest", exc_type=ImportError).QTest
LEFT = QtCore.Qt.LeftButton


def scrub(user, time):
    timeline = user.workspace.replay_bar.timeline
    QTest.mouseClick(timeline, LEFT, pos=QtCore.QPoint(int(timeline.x_at(time)) + 2, 40))
    user.window.redraw()


@pytest.fixture
def walk(tmp_path):
    export(make_track(90, untracked=slice(80, 90)), tmp_path / "walk.npz")
    return tmp_path / "walk.npz"


def test_dropped_video_is_tracked_scrubbed_and_exported(user, video, images, tmp_path):
    data = QtCore.QMimeData()
    data.setUrls([QtCore.QUrl.fromLocalFile(str(video))])
    for kind in (QtGui.QDragEnterEvent, QtGui.QDropEvent):
        event = kind(
            QtCore.QPoint(300, 300), QtCore.Qt.CopyAction, data, LEFT, QtCore.Qt.NoModifier
        )
        QtCore.QCoreApplication.sendEvent(user.window, event)
    playhead = user.wait_for_take().playhead
    assert playhead.playing
    user.press("Space")
    scrub(user, 0.1)
    assert user.workspace.scene.moment.figure is None
    scrub(user, 1.0)
    user.press("I")
    user.press("Shift+Right")
    user.press("Right")
    user.press("O")
    picture = user.workspace.picture
    user.wait(lambda: picture.moment.time == playhead.times[41])
    errors = [np.abs(picture.moment.image.astype(int) - image).mean() for image in images[20:32]]
    assert np.argmin(errors) == 41 - 15 - 20
    assert picture.moment.figure.mask.any()
    user.export_bvh(tmp_path / "part.bvh")
    assert pybvh.read_bvh_file(tmp_path / "part.bvh").frame_count == 12
    assert user.window.close()


def test_cancelling_keeps_what_was_tracked(user, video, monkeypatch):
    held, released = threading.Event(), threading.Event()

    def keep(_, time, observation):
        if time > 1.8:  # the figure has been tracked since 1.1 s
            held.set()
            released.wait(60)

    monkeypatch.setattr(Masks, "keep", keep)
    user.studio.open(str(video))
    user.wait(held.is_set)
    assert not user.studio.take.playhead.playing
    user.click("Cancel")
    released.set()
    assert 54 < len(user.wait_for_take().finished.track) < 75


def two_faced(source):
    """A walk on the spot whose every frame could also be of someone who faces the other way."""
    motion = walking(np.arange(45) / 30)
    motion = replace(motion, root=motion.root * [0, 1, 0])
    turned = replace(motion, rotations=np.diag([-1, 1, -1]) @ motion.rotations)
    evidence = track_of(motion, source=source).evidence
    evidence.sightings.means[:, 1::2] = track_of(turned).evidence.sightings.means[:, 1::2]
    evidence.sightings.gates[:] = 0.2, 0.25, 0.15, 0.25, 0.15
    return solve(evidence)


def test_one_click_fixes_a_flip_which_is_undone_redone_and_saved(user, video, tmp_path):
    export(two_faced(video), tmp_path / "flipped.npz")
    take = user.open(tmp_path / "flipped.npz")
    user.press("N")
    user.wait(lambda: user.workspace.cards.moment.time > 0)
    row, before = take.playhead.row, take.finished.track
    apart = np.linalg.norm(before.hypotheses[row] - before.joints[row], axis=-1).mean(-1)
    cards = user.workspace.cards
    shown = [cards.hypothesis(card.rank) for card in cards.cards]
    assert (np.diff(before.poses[row].weights[shown[1:]]) <= 0).all()
    QTest.mouseClick(cards.cards[apart[shown].argmax()], LEFT)
    after = user.wait(lambda: take.ready and take.finished.track.edits and take.finished.track)
    assert [edit.frame for edit in after.edits] == [row]
    facing = [track.poses.rotations[:, 0, :, 2] for track in (before, after)]
    assert (np.prod(facing, 0).sum(1) < -0.8).all()
    assert take.unsaved
    user.press("Ctrl+Z")
    assert take.finished.track is before
    assert not take.unsaved
    user.click("Redo")
    user.press("Ctrl+S")
    user.give_file(tmp_path / "fixed")
    user.wait(lambda: not take.unsaved)
    assert load_track(tmp_path / "fixed.npz").edits == after.edits

    user.press("Ctrl+W")
    user.click("fixed.npz")
    assert user.wait_for_take().video.path == video


def test_height_rescales(user, video):
    take = user.open(video)
    tall = take.finished.track.skeleton.offsets
    box = user.workspace.sidebar.person_height
    box.setValue(1.2)
    QTest.keyClick(box, QtCore.Qt.Key_Enter)
    user.wait(lambda: take.can_undo)
    assert take.finished.track.skeleton.offsets == pytest.approx(tall * 1.2 / 1.7, abs=0.01)


@pytest.mark.parametrize("cue", ["Silhouette", "HOG", "Landmarks"])
def test_kernel_model_tracks_again_and_is_undone(user, video, cue, request):
    if cue == "Landmarks":
        video = request.getfixturevalue("data") / "clips/gmdcsa24/subject3_fall_15.mp4"
        request.getfixturevalue("networks")
    user.studio.change_settings(cue=cue.lower())
    take = user.open(video)
    before, picker = take.finished.track, user.workspace.sidebar.model
    user.pick(picker, "Kernel BME")
    user.wait(lambda: take.can_undo or user.problem)
    assert not user.problem
    assert (take.finished.settings.cue, take.finished.settings.model) == (cue.lower(), "kbme")
    after = take.finished.track
    both = before.tracked & after.tracked
    assert both.sum() > 30
    moved = (after.joints - before.joints)[both]
    assert 0.002 < np.median(np.linalg.norm(moved - moved[:, :1], axis=-1)) < 0.2
    user.press("Ctrl+Z")
    user.wait(lambda: picker.currentText() == "BME")
    assert take.finished.track is before


def test_change_of_person_does_not_look_like_a_loss(user, tmp_path):
    from tests.app.window.user import pixels

    track = make_track(90, untracked=slice(40, 41))
    drawn = {}
    for status in (Status.NOBODY, Status.SOMEBODY_ELSE):
        track.evidence.sightings.status[40] = status
        export(track, tmp_path / f"{status.name}.npz")
        user.press("Ctrl+W")
        user.window.redraw()
        user.open(tmp_path / f"{status.name}.npz")
        scrub(user, track.time[40])
        scene = user.workspace.scene
        assert scene.moment.status == status
        middle = pixels(scene.grab())[scene.height() // 2 - 8 : scene.height() // 2 + 8]
        drawn[status] = (middle.min(-1) > 110).sum()  # light lettering on the dark theme
    assert drawn[Status.NOBODY] > 50 > drawn[Status.SOMEBODY_ELSE]
    user.press("Shift+Right")
    user.window.redraw()
    assert len(scene.moment.figure.trail) == 10


def test_export_as_applies_its_options(user, walk, tmp_path):
    user.open(walk)
    user.click("Export as")
    for name, text in (("export_fps", "60 fps"), ("export_units", "Centimetres")):
        user.pick(user.window.findChild(QtCore.QObject, name), text)
    user.click("Export…")
    user.give_file(tmp_path / "walk.bvh")
    user.wait(lambda: user.notice)
    animation = pybvh.read_bvh_file(tmp_path / "walk.bvh")
    assert animation.frame_count == 180
    assert 80 < animation.root_pos[0, 1] < 100


def test_every_layer_and_view_changes_the_drawing(user, walk):
    from tests.app.window.user import limbs, pixels

    user.open(walk)
    scrub(user, 2)
    scene, picture = user.workspace.scene, user.workspace.picture
    views = {"Box": picture, "Skeleton": picture}
    for name in (*views, "Ghosts", "Uncertainty", "Trail", "Top", "Side", "Camera", "Front"):
        before = pixels(views.get(name, scene).grab())
        user.click(name)
        assert (pixels(views.get(name, scene).grab()) != before).any(-1).sum() > 30, name
    left, right = (np.nonzero(side)[1].mean() for side in limbs(pixels(scene.grab())[:-40]))
    assert left > right + 20
    user.press("End")
    assert not limbs(pixels(scene.grab()))[0].any()


def test_plots_a_joint_angle(user, walk):
    user.open(walk)
    user.pick(user.workspace.sidebar.angle, "Left knee flexion")
    assert user.wait(user.workspace.reading.text).startswith("3° ± ")
    time, angle = user.workspace.plot.curve.getData()
    assert len(time) == 80
    assert angle == pytest.approx(np.degrees(0.4 - 0.35 * np.cos(2 * np.pi * time)), abs=0.1)


def test_track_opens_without_its_video(user, tmp_path):
    export(make_track(source=tmp_path / "gone.mp4"), tmp_path / "orphan.npz")
    user.open(tmp_path / "orphan.npz")
    assert "gone.mp4" in user.notice
    assert user.workspace.scene.moment.figure


@pytest.mark.parametrize("name", ["notes.mp4", "notes.npz"])
def test_bad_file_is_explained_on_the_start_screen(user, tmp_path, name):
    (tmp_path / name).write_text("not a video")
    user.click("Open video")
    user.give_file(tmp_path / name)
    assert name in user.wait(lambda: user.problem)
    user.wait(user.window.start_page.isVisible)
    assert user.studio.preferences.recent == []


def test_theme_and_layers_are_remembered(launch, walk):
    user = launch()
    user.open(walk)
    dark = user.window.grab().toImage().pixelColor(3, 300).lightness()
    user.window.commands["light"].trigger()
    user.click("Trail")
    user.window.close()
    user = launch()
    assert user.window.grab().toImage().pixelColor(3, 300).lightness() > dark + 150
    assert not user.window.commands["trail"].isChecked()


def test_without_opengl_says_what_is_missing_and_draws_sticks(launch, walk, monkeypatch):
    from tests.app.window.user import limbs, pixels

    monkeypatch.setattr(QtGui.QOpenGLContext, "create", lambda _: False)
    user = launch()
    user.open(walk)
    assert "OpenGL" in user.workspace.scene.missing
    assert limbs(pixels(user.workspace.scene.grab())[:-40])[0].sum() > 200


def test_video_of_nobody_stays_open_for_another_try(user, background, tmp_path):
    (tmp_path / "empty").mkdir()
    for index in range(5):
        shutil.copy(background, tmp_path / "empty" / f"{index}.png")
    user.studio.open(str(tmp_path / "empty"))
    assert "Nobody" in user.wait(lambda: user.problem)
    user.wait(user.workspace.sidebar.cue.isEnabled)
    assert user.wait(lambda: user.workspace.picture.moment).figure is None
    assert not user.window.commands["export"].isEnabled()
    user.click("Dismiss")
    user.pick(user.workspace.sidebar.cue, "Automatic")
    assert "Nobody" in user.wait(lambda: user.problem)

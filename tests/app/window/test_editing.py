"""Fixing a take with the mouse."""

from dataclasses import replace

import numpy as np
import pytest

import kinemix
from kinemix import Plant, Rebuild, Smooth
from kinemix.app.studio.carrying import with_edits_of
from kinemix.core.body.limbs import CHAINS
from kinemix.core.body.skeleton import ELBOWS, WRISTS
from tests.core.editing.takes import (
    FRAME,
    STAND,
    WRONG,
    clean,
    dragged,
    flipped,
    limb_errors,
    raised_arm,
)

QtCore = pytest.importorskip("PyQt5.QtCore")
QtGui = pytest.importorskip("PyQt5.QtGui", exc_type=ImportError)
QtWidgets = pytest.importorskip("PyQt5.QtWidgets", exc_type=ImportError)
QTest = pytest.importorskip("PyQt5.QtTest", exc_type=ImportError).QTest


def opened(user, tmp_path, track):
    kinemix.export(track, tmp_path / "take.npz")
    return user.open(tmp_path / "take.npz")


def solved(user, take, count):
    """The track once it has so many edits."""
    user.wait(lambda: user.problem or (take.ready and len(take.finished.track.edits) == count))
    assert not user.problem
    return take.finished.track


def red(view):
    from tests.app.window.user import pixels

    r, g, b = np.moveaxis(pixels(view.grab()), -1, 0)
    return ((r > 1.7 * g) & (r > 90) & (abs(b - g) < 30)).sum()


def test_a_red_limb_is_found_dragged_listed_and_taken_back(user, tmp_path):
    take = opened(user, tmp_path, raised_arm())
    picture, timeline = user.workspace.picture, user.workspace.replay_bar.timeline
    assert not red(picture) and red(timeline)
    user.press("N")
    frame = take.playhead.row
    assert WRONG.start < frame < WRONG.stop
    assert red(picture) and red(user.workspace.scene)

    user.scroll(picture, picture.places(picture.moment.figure.poses)[WRISTS[1]], 600)
    targets = picture.places(clean(STAND).poses[frame])
    for count, joint in enumerate((ELBOWS[1], WRISTS[1]), 1):
        with user.dragging(
            picture, picture.places(picture.moment.figure.poses)[joint], targets[joint]
        ):
            assert picture.places(picture.moment.figure.poses)[joint] == pytest.approx(
                targets[joint], abs=4
            )
            assert len(take.finished.track.edits) == count - 1
        track = solved(user, take, count)
    assert limb_errors(track, clean(STAND))[WRONG, 1].mean() < 20
    assert not red(picture) and take.unsaved

    user.press("Home")
    user.click("Move right wrist")
    assert take.playhead.row == frame
    user.click("Remove: Move right elbow")
    assert [edit.joint for edit in solved(user, take, 1).edits] == ["RightHand"]
    user.press("Ctrl+Z")
    assert take.finished.track is track

    box = user.workspace.sidebar.person_height
    box.setValue(1.2)
    QTest.keyClick(box, QtCore.Qt.Key_Enter)
    user.wait(lambda: take.ready and take.finished.track is not track)
    assert take.finished.track.edits == track.edits and take.unsaved
    assert limb_errors(take.finished.track, clean(STAND))[WRONG, 1].mean() < 20


def test_a_joint_is_dragged_in_3d_unless_esc_lets_it_go(user, tmp_path):
    take, scene = opened(user, tmp_path, clean(STAND)), user.workspace.scene
    start, azimuth = scene.places(scene.moment.figure.poses)[WRISTS[0]], scene.orbit.azimuth
    with user.dragging(scene, start, start - np.array([0, 40])):
        user.press("Esc")
    assert take.ready and not take.unsaved
    with user.dragging(scene, start, start - np.array([0, 40])):
        shown = scene.moment.figure.poses.joints[WRISTS[0]]
    track = solved(user, take, 1)
    assert track.joints[0, WRISTS[0]] == pytest.approx(shown, abs=0.01)
    assert shown[1] > clean(STAND).joints[0, WRISTS[0], 1] + 0.1
    assert scene.orbit.azimuth == azimuth


def test_a_click_on_a_limb_offers_its_alternatives(user, tmp_path):
    truth, wrong = flipped()
    take, scene, cards = opened(user, tmp_path, wrong), user.workspace.scene, user.workspace.cards
    user.studio.editor.stop_at(wrong.time[FRAME])
    user.wait(lambda: cards.moment.time > 0)
    assert cards.count == 1 and not any(card.isEnabled() for card in cards.cards)
    with user.dragging(
        scene, *[scene.places(scene.moment.figure.poses)[CHAINS[1, :2]].mean(0)] * 2
    ):
        pass
    user.wait(lambda: cards.count > 1)
    assert cards.limb == "RightArm"
    shown = cards.moment.figure.poses.hypotheses[[cards.hypothesis(n) for n in range(cards.count)]]
    best = np.linalg.norm(shown - truth.joints[FRAME], axis=-1)[:, WRISTS[1]].argmin()
    QTest.mouseClick(cards.cards[best], QtCore.Qt.LeftButton)
    assert limb_errors(solved(user, take, 1), truth)[FRAME, 1] < 12
    assert cards.limb is None


def test_stretches_are_edited_on_the_timeline(user, tmp_path):
    take = opened(user, tmp_path, raised_arm())
    timeline = user.workspace.replay_bar.timeline
    timeline.repaint()

    def sweep(name, start, end):
        lane = next(lane for row, lane in timeline.lanes.items() if row.name == name)
        with user.dragging(
            timeline, *([lane.x(row) + 2, lane.rect.center().y()] for row in (start, end))
        ):
            pass

    sweep("Left foot", 100, 130)
    assert solved(user, take, 1).edits == (Plant("LeftFoot", 100, 130, planted=False),)
    sweep("Left foot", 120, 110)
    assert solved(user, take, 2).edits[1] == Plant("LeftFoot", 110, 120)
    sweep("Right arm", 18, 72)
    menu = user.wait(QtWidgets.QApplication.activePopupWidget)
    QTest.mouseClick(
        menu, QtCore.Qt.LeftButton, pos=menu.actionGeometry(menu.actions()[0]).center()
    )
    assert solved(user, take, 3).edits[2] == Rebuild(18, 72, "RightArm")
    user.pick(user.workspace.sidebar.edits.smoothing, "More")
    assert solved(user, take, 4).edits[3] == Smooth(3)
    assert limb_errors(take.finished.track, clean(STAND))[:, 1].max() < 10


def test_after_tracking_again_edits_go_to_the_person_in_the_same_place():
    person = raised_arm()
    other = replace(person, poses=replace(person.poses, pixels=person.poses.pixels + 400))
    old = kinemix.Scene((dragged(), other))
    new, kept = with_edits_of(old, kinemix.Scene((other, person)))
    assert kept and [track.edits for track in new.tracks] == [(), dragged().edits]
    assert not with_edits_of(old, kinemix.Scene((other,)))[1]

"""Putting a take on a character."""

import numpy as np
from PyQt5.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt5.QtGui import QDropEvent
from PyQt5.QtWidgets import QComboBox

from kinemix import export, load_character
from tests.app.window.user import limbs, pixels
from tests.characters import GREEN, play, write_character
from tests.tracks import make_track


def drop(user, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    user.window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier))
    user.wait(lambda: not user.studio.character.loading)


def green(user):
    picture = pixels(user.workspace.scene.grab())
    red, level, blue = np.moveaxis(picture, -1, 0)
    return ((level > 0.3 * GREEN[1]) & (np.maximum(red, blue) < 0.2 * level)).sum()


def test_a_dropped_character_is_shown_textured_and_exported(user, tmp_path):
    export(make_track(20), tmp_path / "walk.npz")
    drop(user, tmp_path / "walk.npz")
    user.wait_for_pose()
    assert green(user) == 0
    drop(user, write_character(tmp_path / "hero.glb"))
    assert user.notice.startswith("hero.glb takes the mannequin's place")
    assert green(user) > 2000
    user.click("Export character")
    user.give_file(tmp_path / "walking")
    user.wait(lambda: user.notice.startswith("Saved") or user.problem)
    assert play(tmp_path / "walking.glb").shape[0] == 20
    assert load_character(tmp_path / "walking.glb").model.materials[0].image

    user.window.commands["mannequin"].trigger()
    assert green(user) == 0 and limbs(pixels(user.workspace.scene.grab()))[0].sum() > 200


def test_a_joint_map_is_dropped_after_the_character_that_needs_it(user, tmp_path):
    drop(user, write_character(tmp_path / "cat.glb", rename={"LeftFoot": "Paw"}))
    assert "Cannot place LeftFoot" in user.problem and not user.studio.character.loaded
    (tmp_path / "cat.txt").write_text("LeftFoot = Paw\n")
    drop(user, tmp_path / "cat.txt")
    assert user.studio.character.loaded.joint_map == tmp_path / "cat.txt"


def test_a_preset_sets_the_format_and_the_rate(user, tmp_path):
    export(make_track(48, 24), tmp_path / "walk.npz")
    user.open(tmp_path / "walk.npz")
    user.click("Export as")
    preset, rate = (user.window.findChild(QComboBox, f"export_{n}") for n in ("preset", "fps"))
    user.pick(preset, "Unity")
    user.pick(rate, "60 fps")
    assert preset.currentText() == "Any program"
    user.pick(preset, "Godot")
    user.click("Export…")
    user.give_file(tmp_path / "out")
    user.wait(lambda: user.notice.startswith("Saved") or user.problem)
    assert play(tmp_path / "out.glb").shape[0] == 60

import pytest
from PyQt5.QtCore import QPoint, Qt
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QLabel

from kinemix.core.camera import Camera
from kinemix.training.synthesis.demo_motion import walk
from kinemix.training.synthesis.filming import Actor, CameraPath, Film

CAMERA = Camera.usual(640, 360)


@pytest.fixture(scope="module")
def pair(networks, tmp_path_factory):
    """Two people who walk towards each other."""
    motion = walk([(0, -1.8, 0, 90), (1.5, -0.8, 0, 90)])
    actors = [Actor.of(motion, 42, 1.8, heading=25), Actor.of(motion, 43, 1.6, heading=205)]
    path = tmp_path_factory.mktemp("pair") / "pair.mp4"
    Film(actors, CameraPath.looking((0, 1.4, 4.2), (0, 0.9, 0), camera=CAMERA)).save(path)
    return path


def click(picture, pixel):
    place = picture._place(picture.moment)
    offset = QPoint(*(int(value * place.width() / CAMERA.width) for value in pixel))
    QTest.mouseClick(picture, Qt.LeftButton, pos=place.topLeft() + offset)


def test_a_click_selects_a_whole_track_at_once(user, pair, tmp_path):
    user.studio.change_settings(cue="landmarks", background=None)
    take = user.open(pair)
    picture, before = user.workspace.picture, take.finished
    (other,) = user.wait(lambda: picture.moment and picture.moment.others)
    assert user.workspace.sidebar.people.isVisible()

    click(picture, (320, 350))  # the empty floor
    assert take.finished is before
    assert take.task is None
    click(picture, other.poses.pixels[2])
    assert take.finished.track is before.others[0]
    assert not (take.task or take.unsaved or take.can_undo)
    user.wait(lambda: picture.moment.figure.person == other.person)

    user.click(f"Person {before.person + 1}")
    assert take.finished.track is before.track

    user.click("Export as")
    labels = [each.text() for each in user.window.findChildren(QLabel)]
    assert f"Only person {before.person + 1}: .glb, .fbx and .mp4 hold everybody." in labels
    user.click("Cancel")

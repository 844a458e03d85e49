import cv2
import numpy as np
import pytest

from kinemix.core.body.skeleton import ANKLES, HIPS
from kinemix.core.camera import Camera
from kinemix.core.evaluation import Reference
from kinemix.training.synthesis.demo_motion import RATE, hop, walk
from kinemix.training.synthesis.filming import Actor, CameraPath, Film

CAMERA = Camera.usual(320, 240)
STANDING = walk([(0, 0, 0, 0), (0.2, 0, 0, 0)])


@pytest.mark.parametrize("height", [0.1, 0.35, 0.6])
def test_a_hop_rises_as_asked_and_falls_freely(height):
    joints = hop(height).joints()
    rise = joints[:, HIPS, 1].mean(1) - joints[0, HIPS, 1].mean()
    top = rise.argmax()
    assert rise[top] == pytest.approx(height, abs=0.003)
    assert np.diff(rise[top - 1 : top + 2], 2) * RATE**2 == pytest.approx(-9.81, abs=0.1)
    assert np.ptp(joints[:25, ANKLES], axis=0).max() < 1e-3


def test_the_saved_truth_lies_on_the_person_in_the_saved_video(tmp_path):
    eyes = np.linspace((1, 3, 3), (2, 2, 3), len(STANDING.time))
    path = CameraPath.looking(eyes, (0.5, 1, 0), roll=40, camera=CAMERA)
    film = Film([Actor.of(STANDING, stature=1.9, at=(0.3, 0), heading=30)], path)
    film.save(tmp_path / "take.mp4")
    assert Reference.load(tmp_path / "take.npz").valid.all()
    truth, video = np.load(tmp_path / "take.npz"), cv2.VideoCapture(str(tmp_path / "take.mp4"))
    lens = cv2.Rodrigues(truth["R"])[0], truth["t"], truth["K"], truth["dist"]
    assert cv2.projectPoints(truth["joints"][0], *lens)[0][:, 0] == pytest.approx(
        truth["joints2d"][0]
    )
    for pixels, turn, eye in zip(truth["joints2d"], path.turn, path.eye, strict=True):
        changed = cv2.absdiff(video.read()[1], film.room.picture(CAMERA, turn, eye)).max(-1) > 15
        x, y = pixels.astype(int).T
        assert changed[y, x].mean() > 0.8 > 0.1 > changed.mean()


def test_the_nearer_person_hides_the_other_whoever_is_drawn_first():
    near, far = Actor.of(STANDING, 1, stature=1.9), Actor.of(STANDING, 2, 1.4, at=(0, -0.5))
    path = CameraPath.looking((0, 1, 3), (0, 1, 0), camera=CAMERA)
    alone, *both = (next(iter(Film(a, path))).image for a in ([near], [near, far], [far, near]))
    chest = np.s_[95:125, 155:165]
    assert all((picture[chest] == alone[chest]).all() for picture in both)

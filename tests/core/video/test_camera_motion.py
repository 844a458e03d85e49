import cv2
import numpy as np
import pytest

from kinemix.core.body.rotations import from_vector
from kinemix.core.camera import Camera
from kinemix.core.video.camera_motion import CameraMotion
from kinemix.core.video.frame import Frame

CAMERA = Camera.usual(640, 480)
LENS = np.array([[CAMERA.focal, 0, 320], [0, CAMERA.focal, 240], [0, 0, 1]])
ROOM = cv2.resize(np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8), (640, 480))


def test_a_turning_camera_is_measured():
    motion = CameraMotion(CAMERA)
    for time in np.arange(60) / 30:
        turn = np.array([0.01 * np.sin(5 * time), 0.08 * time, 0.02 * time])
        warp = LENS @ from_vector(turn).T @ np.linalg.inv(LENS)
        found = motion.step(Frame(time, cv2.warpPerspective(ROOM, warp, (640, 480))), None)
    assert found == pytest.approx(turn, abs=0.006)


def test_somebody_passing_a_still_camera_does_not_move_it():
    motion = CameraMotion(CAMERA)
    for n in range(90):
        image = ROOM.copy()
        image[:, 4 * n : 4 * n + 220] = ROOM[::-1, :220]
        assert not motion.step(Frame(n / 30, image), None).any()

import numpy as np

from kinemix.core.body.mannequin import LEFT, PALETTE, RIGHT
from kinemix.core.body.skeleton import BODY, KNEES
from kinemix.core.cues.face import points
from kinemix.core.cues.face.model import FaceModel
from kinemix.core.formats.overlay import draw_overlay

BLACK = np.zeros((1200, 1600, 3), np.uint8)


def overlaid(image, *layers, **more):
    draw_overlay(picture := image.copy(), *layers, **more)
    return picture


def test_bones_are_drawn_where_they_are_in_their_side_s_colour():
    pixels = BODY.standing()[:, :2] * [300, -300] + [400, 550]
    picture = overlaid(BLACK, pixels, scale=2)
    for knee, paint in zip(KNEES, (LEFT, RIGHT), strict=True):
        x, y = (2 * pixels[knee]).round().astype(int)
        assert (picture[y + 30, x, ::-1] == PALETTE[paint]).all()
    assert not BLACK.any()


def test_a_small_mask_spans_the_picture():
    picture = overlaid(BLACK, mask=np.array([[0, 0], [0, 1]], np.uint8))
    assert picture[900:, 1200:].any(-1).all()
    assert not picture[:550].any()


def test_the_box_and_only_the_visible_landmarks_are_drawn():
    landmarks = np.array([[100, 100, 0.9], [200, 100, 0.1]])
    drawn = overlaid(BLACK, window=np.array([800, 600, 200.0]), landmarks=landmarks).any(-1)
    assert drawn[[100, 100, 600, 600], [100, 200, 700, 800]].tolist() == [True, False, True, False]


def test_joints_far_outside_draw_nothing():
    pixels = np.full((len(BODY.names), 2), 1e12)
    assert not overlaid(BLACK, pixels).any()


def test_a_face_is_drawn_without_a_mouth_that_is_covered():
    face = FaceModel.load().neutral * [4, -4, 0] + [800, 600, 1]
    x, y = face[points.named("upper_lid", "mouth_corner"), :2].round().astype(int).T
    assert overlaid(BLACK, face=face)[y, x].any(1).all()
    face[points.MOUTH, 2] = 0
    assert overlaid(BLACK, face=face)[y, x].any(1).tolist() == [True, True, False, False]

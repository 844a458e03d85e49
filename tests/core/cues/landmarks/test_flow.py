import cv2
import numpy as np
import pytest

from kinemix.core.cues.landmarks.flow import Flow

SCENE = cv2.resize(np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8), (640, 480))


@pytest.mark.parametrize(("centre", "size"), [((320, 240), 300), ((70, 420), 90), ((320, 240), 40)])
def test_points_follow_the_picture_also_in_its_corner(centre, size):
    places = centre + np.random.default_rng(1).uniform(-size / 2, size / 2, (33, 2))
    points = np.column_stack([places, np.ones(33)]).astype(np.float32)
    flow = Flow(SCENE, points, np.zeros((33, 2)))
    flow.step(np.roll(SCENE, (2, -3), (0, 1)), 1 / 30)
    assert np.median(flow.points - points, 0)[:2] == pytest.approx([-3, 2], rel=0.25)


@pytest.mark.parametrize("place", [(-900, 20), (5000, 5000), (639, 479)])
@pytest.mark.parametrize("size", [1, 50_000])
def test_points_far_beyond_the_picture_stay_finite(place, size):
    places = place + np.random.default_rng(1).uniform(0, size, (33, 2))
    flow = Flow(SCENE, np.column_stack([places, np.ones(33)]).astype("f4"), np.zeros((33, 2)))
    flow.step(SCENE, 1 / 30)
    assert np.isfinite(flow.points).all()

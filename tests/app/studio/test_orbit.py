from dataclasses import replace

import numpy as np
import pytest

from kinemix.app.studio.orbit import Orbit
from kinemix.core.body.skeleton import BODY, HIPS
from tests.tracks import make_track

TRACK = make_track(240)


def seen(row, view, mirrored=False):
    orbit = Orbit()
    orbit.follow(TRACK.poses[row])
    orbit.look(view)
    return orbit.lens(600, 600, mirrored).project(TRACK.joints[row])


@pytest.mark.parametrize("row", [0, 70, 130, 200])
def test_named_views_are_of_the_figure_whichever_way_it_faces(row):
    pixels, depths = seen(row, "front")
    assert pixels[HIPS[0], 0] > pixels[HIPS[1], 0] + 30
    assert depths[HIPS[0]] == pytest.approx(depths[HIPS[1]])
    assert ((pixels > 0) & (pixels < 600)).all()
    assert seen(row, "front", mirrored=True)[0][:, 0] == pytest.approx(600 - pixels[:, 0])
    assert np.diff(seen(row, "side")[1][HIPS]) == pytest.approx(
        2 * TRACK.skeleton.offsets[HIPS[0], 0], abs=0.005
    )
    assert seen(row, "top")[1].argmin() in (BODY.index["Head"], BODY.index["LeftHand"])


def test_camera_view_has_the_shape_of_the_picture():
    ours, theirs = (p - p.mean(0) for p in (seen(60, "camera")[0], TRACK.poses.pixels[60]))
    assert ours / ours.std() == pytest.approx(theirs / theirs.std(), abs=0.05)


def test_the_close_view_fills_the_picture_with_the_upper_body():
    pixels = seen(70, "close-up")[0]
    upper = np.delete(pixels[1 : HIPS[0]], BODY.index["LeftHand"] - 1, 0)  # which waves far aside
    assert ((upper > 0) & (upper < 600)).all()
    assert np.ptp(upper[:, 1]) > 1.8 * np.ptp(seen(70, "front")[0][1 : HIPS[0], 1])


def test_a_group_is_in_view_at_once():
    near = TRACK.poses[0]
    far = replace(near, hypotheses=near.hypotheses + np.array([3.0, 0, 0]))
    orbit = Orbit()
    orbit.follow(near, [far])
    pixels = orbit.lens(520, 400).project(np.vstack([near.joints, far.joints]))[0]
    assert ((pixels > 0) & (pixels < [520, 400])).all()

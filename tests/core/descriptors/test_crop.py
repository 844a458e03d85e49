import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.descriptors.crop import OUTSIDE, SIDE, change_window, crop, window_change


@pytest.mark.parametrize("side", [60, 200, 700])
def test_a_mark_lands_where_the_window_says(side):
    image = np.zeros((900, 900, 3), np.uint8)
    image[430:450, 460:480] = 255
    mark = crop(image, np.array([455.0, 445.0, side]))[..., 0].astype(float)
    centre = (np.indices(mark.shape)[::-1] * mark).sum((1, 2)) / mark.sum() + 0.5
    np.testing.assert_allclose(centre, SIDE * (np.array([15, -5]) / side + 0.5), atol=0.15)


def test_what_lies_beyond_the_picture_is_grey():
    view = crop(np.zeros((100, 100, 3), np.uint8), np.array([0.0, 50.0, 80.0]))
    assert (view[:, :46] == OUTSIDE).all() and (view[:, 50:] == 0).all()


@given(st.lists(st.floats(1, 500), min_size=6, max_size=6))
def test_a_change_leads_to_its_target(numbers):
    window, target = np.reshape(numbers, (2, 3))
    np.testing.assert_allclose(change_window(window, window_change(window, target)), target)

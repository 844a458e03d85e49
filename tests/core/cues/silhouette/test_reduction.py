import cv2
import numpy as np
import pytest

from kinemix.core.cues.silhouette.reduction import PIXELS, reduce_picture


@pytest.mark.parametrize("size", [(480, 640), (1280, 720), (2160, 3840), (721, 1283)])
def test_reduction_keeps_the_shape_and_averages(size):
    image = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    small = reduce_picture(image)
    assert small.size / 3 == pytest.approx(PIXELS, rel=0.11)
    assert small.shape[1] / small.shape[0] == pytest.approx(size[1] / size[0], rel=0.01)
    assert small.std() < 0.51 * image.std()


@pytest.mark.parametrize("size", [(300, 400), (480, 640), (720, 1280), (1920, 1080)])
def test_reduction_leaves_a_slope_where_it_was(size):
    y, x = (np.indices(size) + 0.5) / np.reshape(size, (2, 1, 1))
    image = np.dstack([255 * x, 255 * y, 128 + 100 * np.sin(9 * x)]).round().astype(np.uint8)
    small = reduce_picture(image)
    expected = cv2.resize(image, small.shape[1::-1], interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(small, expected, atol=2)

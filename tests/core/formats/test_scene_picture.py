import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from kinemix.core.formats.scene_picture import _rasterise


@given(st.integers(0, 10**6))
def test_each_pixel_takes_the_nearest_triangle_that_covers_it(seed):
    rng = np.random.default_rng(seed)
    corners, grid = rng.uniform(-10, 40, (4, 3, 2)), np.indices((30, 30)).T
    expected, points = np.zeros((30, 30)), []
    for depth in (4, 3, 2, 1):
        triangle = corners[depth - 1]
        expected[Delaunay(triangle).find_simplex(grid) >= 0] = 50 * depth
        points += [[*corner, depth, *[50 * depth + 0.5] * 3] for corner in triangle]
    faces, picture = np.arange(12).reshape(4, 3), np.zeros((30, 30, 3), np.uint8)
    _rasterise(picture, np.array(points), rng.permutation(np.r_[faces, faces[:, ::-1]]))
    assert np.array_equal(picture[..., 0], expected)

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from kinemix.core.formats.triangles import TONES, draw_triangles

GREYS = np.tile(np.arange(TONES).astype(np.uint8)[:, None], 3)
SAMPLES = np.indices((60, 60)).T / 2 - 0.25  # x and y, four to a pixel


@settings(deadline=None)
@given(st.integers(0, 10**6))
def test_each_sample_takes_the_nearest_triangle_that_covers_it(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-10, 40, (4, 3, 2))
    expected, points = np.full((60, 60), 8), []
    for depth in (4, 3, 2, 1):
        triangle = corners[depth - 1]
        expected[Delaunay(triangle).find_simplex(SAMPLES) >= 0] = 48 * depth
        points += [[*corner, depth, 48 * depth + 0.5] for corner in triangle]
    faces, picture = np.arange(12).reshape(4, 3), np.full((30, 30, 3), 8, np.uint8)
    draw_triangles(picture, np.array(points), rng.permutation(np.r_[faces, faces[:, ::-1]]), GREYS)
    assert (picture == expected.reshape(30, 2, 30, 2).mean((1, 3))[..., None]).all()


def test_tones_are_interpolated_and_only_the_front_is_drawn():
    corners = np.array([[-1.0, -1], [-1, 70], [70, -1]])
    points = np.c_[corners, np.ones(3), 10.5 + corners @ [2, 1]]
    picture = np.zeros((30, 30, 3), np.uint8)
    draw_triangles(picture, points, np.array([[2, 1, 0]]), GREYS)
    assert not picture.any()
    draw_triangles(picture, points, np.array([[0, 1, 2]]), GREYS)
    assert np.abs(picture[..., 0] - (10 + np.indices((30, 30)).T @ [2, 1])).max() <= 1

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist

from kinemix.core.descriptors import gradients, hierarchies


def random_map(seed, shape=(12, 12, 3)):
    return np.random.default_rng(seed).random(shape, np.float32)


@given(st.integers(0, 999), st.sampled_from([4, 8]))
def test_cells_match_exact_arctangents(seed, bins):
    image = (255 * random_map(seed, (8, 10, 3))).astype(np.uint8)
    padded = np.pad(image.astype(float), ((1, 1), (1, 1), (0, 0)), "edge")
    slopes = (
        padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    ) / 2
    steepest = np.take_along_axis(slopes, (slopes * slopes.conj()).real.argmax(2)[..., None], 2)
    apart = (np.angle(steepest) / np.pi * bins - np.arange(bins) + bins / 2) % bins - bins / 2
    votes = np.abs(steepest) * np.maximum(1 - np.abs(apart), 0)
    expected = votes.reshape(4, 2, 5, 2, bins).mean((1, 3))
    np.testing.assert_allclose(gradients.orientation_cells(image, bins), expected, atol=1.5)


@given(st.integers(0, 999), st.sampled_from([1, 2, 3, 6, 12]))
def test_pooling_keeps_the_mean_and_the_maxima(seed, step):
    vectors = random_map(seed)
    np.testing.assert_allclose(
        gradients.pool(vectors, step).mean((0, 1)), vectors.mean((0, 1)), 1e-4
    )
    blocks = vectors.reshape(12 // step, step, 12 // step, step, 3)
    np.testing.assert_array_equal(gradients.max_pool(vectors, step), blocks.max((1, 3)))


def test_a_place_is_shared_by_distance():
    vectors = np.zeros((8, 8, 1), np.float32)
    vectors[3, 0] = 16  # 3/8 of the way from the first cell's centre to the second's
    np.testing.assert_allclose(gradients.pool(vectors, 4)[..., 0], [[5 / 8, 0], [3 / 8, 0]])


@pytest.mark.parametrize(("side", "stride", "margin"), [(3, 1, 1), (4, 2, 1), (2, 2, 0)])
def test_patches_are_sliding_windows(side, stride, margin):
    vectors = random_map(0)
    padded = np.pad(vectors, ((margin,) * 2, (margin,) * 2, (0, 0)))
    expected = sliding_window_view(padded, (side, side, 3))[::stride, ::stride]
    found = gradients.patches(vectors, side, stride, margin)
    np.testing.assert_array_equal(found, expected.reshape(*expected.shape[:2], -1))


def test_votes_favour_the_nearest_word():
    vectors, codebook = random_map(0), random_map(1, (5, 3))
    squares = cdist(vectors.reshape(-1, 3), codebook, "sqeuclidean").reshape(12, 12, 5)
    np.testing.assert_allclose(gradients.distances(vectors, codebook), squares, atol=1e-5)
    votes = gradients.soft_votes(squares, 0.1)
    np.testing.assert_allclose(votes.sum(-1), 1)
    np.testing.assert_array_equal(votes.argmax(-1), squares.argmin(-1))


def test_descending_the_tree_spells_a_number_in_base_four():
    tree = np.concatenate([(np.arange(4**level) + 0.5) / 4**level for level in (1, 2, 3)])
    number = np.full((1, 1, 1), 27.3 / 64, np.float32)
    path = hierarchies.descend(number, tree[:, None].astype(np.float32))
    assert np.flatnonzero(path).tolist() == [27 // 16, 4 + 27 // 4, 20 + 27]

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.descriptors.shape_context import WORDS, describe_shape, histograms, point_contexts
from tests.scenes import picture, truth


def person(moment):
    return picture(moment), truth(moment).astype(np.uint8)


def codebooks():
    contexts = zip(
        *(point_contexts(*person(moment)) for moment in (100, 200, 310, 580)), strict=True
    )
    return np.array([np.random.default_rng(0).permutation(np.vstack(c))[:WORDS] for c in contexts])


@given(st.integers(0, 1000), st.floats(0.2, 3))
def test_histograms_equal_numpys(seed, scale):
    points = np.random.default_rng(seed).normal(size=(40, 2))
    rings, sectors = scale * np.array([1e-9, 1 / 8, 1 / 4, 1 / 2, 1, 2]), np.arange(0, 361, 30)
    for point, found in zip(points, histograms(points, points, scale), strict=True):
        offsets = (points - point) @ [1, 1j]
        angles = (np.angle(offsets, deg=True) + 15) % 360
        counts = np.histogram2d(np.abs(offsets), angles, [rings, sectors])[0]
        np.testing.assert_allclose(found, counts.ravel() / 40, atol=1e-6)


def test_the_votes_equal_a_slow_computation():
    books, expected = codebooks(), []
    for contexts, words in zip(point_contexts(*person(600)), books, strict=True):
        likeness = np.exp(-((contexts[:, None] - words).astype(float) ** 2).sum(-1) / 0.05)
        expected.append((likeness / likeness.sum(1, keepdims=True)).mean(0))
    np.testing.assert_allclose(
        describe_shape(*person(600), books) ** 2, np.ravel(expected), atol=1e-4
    )


def test_size_and_place_matter_far_less_than_pose():
    books = codebooks()
    larger = [cv2.resize(np.roll(a, 20, axis=1), None, fx=2, fy=2) for a in person(600)]
    one, same, other = (
        describe_shape(*p, books)[:WORDS] for p in (person(600), larger, person(310))
    )
    assert np.linalg.norm(one - same) < 0.3 * np.linalg.norm(one - other)


def test_internal_edges_change_only_their_own_half():
    books, (image, mask) = codebooks(), person(200)
    dressed, plain = (describe_shape(p, mask, books) for p in (image, 0 * image))
    np.testing.assert_array_equal(dressed[:WORDS], plain[:WORDS])
    assert np.isclose((dressed[WORDS:] ** 2).sum(), 1)
    assert not plain[WORDS:].any()

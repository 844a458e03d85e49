import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.cues.silhouette import blobs


@st.composite
def masks(draw):
    shape = draw(st.integers(1, 40)), draw(st.integers(1, 40))
    density = draw(st.sampled_from([0, 0.01, 0.05, 0.4, 1]))
    return (np.random.default_rng(draw(st.integers(0, 999))).random(shape) < density).view(np.uint8)


@given(masks())
def test_bounds_are_those_of_opencv(mask):
    assert blobs.bounds(mask) == cv2.boundingRect(mask)


@given(masks(), st.integers(0, 3))
def test_pieces_are_the_components_of_the_grown_mask(mask, gap):
    count, labels = cv2.connectedComponents(blobs.grow(mask, gap))
    expected = [(labels == label) & (mask > 0) for label in range(1, count)]
    runs, areas = blobs.pieces(mask, gap)
    found = [blobs.paint(runs, row, mask.shape) > 0 for row in np.eye(len(areas), dtype=bool)]
    assert sorted(map(np.ndarray.tobytes, found)) == sorted(map(np.ndarray.tobytes, expected))
    assert areas.tolist() == [piece.sum() for piece in found]


@given(masks(), st.integers(-45, 45), st.integers(-9, 9))
def test_overlaps_count_the_pixels_under_a_moved_mask(mask, right, down):
    other = np.random.default_rng(0).integers(2, size=mask.shape, dtype=np.uint8)
    moved = cv2.warpAffine(other, np.array([[1.0, 0, right], [0, 1, down]]), mask.shape[::-1])
    runs, areas = blobs.pieces(mask, 0)
    each = (blobs.paint(runs, row, mask.shape) for row in np.eye(len(areas), dtype=bool))
    expected = [(piece & moved).sum() for piece in each]
    assert blobs.overlaps(runs, len(areas), other, right, down).tolist() == expected


def test_boxes_surround_large_patches_by_one_block_and_leave_out_specks():
    odds, mask = np.zeros((100, 150), np.float32), np.zeros((100, 150), np.uint8)
    odds[0:24, 16:32] = odds[50:56, 70:76] = 9
    mask[80:100, 130:150] = 1
    covered = np.zeros_like(mask)
    for box in blobs.boxes_around(odds, 4.0, mask):
        covered[box] += 1
    assert covered[:32, 8:40].all() and covered[72:, 120:].all()
    assert covered.sum() == 32 * 32 + 28 * 30

import numpy as np
import pytest
from scipy.ndimage import maximum_filter
from scipy.special import expit

from kinemix.core.cues.landmarks.heat_maps import second_peaks, sharpen

SIZE = 64


def blob(x, y, logit):
    rows, columns = np.mgrid[:SIZE, :SIZE]
    return (logit - ((columns - x) ** 2 + (rows - y) ** 2)).astype(np.float32)


def test_a_point_moves_to_a_clear_peak_and_not_to_a_vague_one():
    heat = np.dstack([blob(20.5, 31, 3), blob(20.5, 31, -2), blob(0, 0, 3)])
    points = np.array([[21.6, 30.2], [21.6, 30.2], [-40, 200]], np.float32) / SIZE
    moved, heights = sharpen(points, heat)
    assert moved[0] * SIZE == pytest.approx([20.5, 31], abs=0.01)
    assert moved[1:] == pytest.approx(points[1:])
    assert heights == pytest.approx([expit(2.75), expit(-2.25), 0])


@pytest.mark.parametrize("seed", range(4))
def test_the_second_peak_is_the_highest_local_maximum_away_from_the_point(seed):
    rng = np.random.default_rng(seed)
    heat, points = rng.normal(-8, 2, (SIZE, SIZE, 5)).astype(np.float32), rng.random((5, 2))
    heat[..., 1] = np.maximum(heat[..., 1], blob(*points[1] * SIZE, 9))  # its own peak
    heat[..., 4] = -9
    wanted = np.array([1, 3, 4])
    peaks = second_peaks(points, heat, wanted)
    for peak, n in zip(peaks[:2], wanted, strict=False):
        y, x = np.nonzero(heat[..., n] == maximum_filter(heat[..., n], 3))
        offsets = np.column_stack([x, y]) / SIZE - points[n]
        best = np.where(np.abs(offsets).max(1) > 3 / SIZE, heat[y, x, n], -np.inf).argmax()
        assert peak == pytest.approx([*offsets[best], expit(heat[y[best], x[best], n])])
    assert not peaks[2].any()

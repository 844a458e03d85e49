import numpy as np

from kinemix.core.cues.silhouette import palettes


def test_colours_speak_for_the_palette_that_has_them():
    planes = np.array([[[40, 200, 120]], [[40, 60, 220]], [[200, 40, 120]]], np.uint8).repeat(50, 1)
    bins, columns = palettes.colour_bins(planes), np.indices((50, 3))[1]
    odds = palettes.colour_odds(
        palettes.palette(bins, columns == 0), palettes.palette(bins, columns == 1)
    )
    np.testing.assert_allclose(odds[bins[0]], [3, -3, 0], atol=0.01)

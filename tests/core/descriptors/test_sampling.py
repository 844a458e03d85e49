import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from kinemix.core.descriptors.sampling import resample


@given(
    st.tuples(st.floats(-40, 80), st.floats(-40, 70), st.floats(1, 120), st.floats(1, 120)),
    st.integers(1, 3),
    st.sampled_from([1, 3]),
)
def test_resampling_averages_bilinear_samples(frame, samples, channels):
    image = np.random.default_rng(0).integers(256, size=(30, 41, channels), dtype=np.uint8)
    x, y, height, width = frame
    rows = y - 0.5 + height * ((np.arange(6 * samples) + 0.5) / (6 * samples) - 0.5)
    columns = x - 0.5 + width * ((np.arange(5 * samples) + 0.5) / (5 * samples) - 0.5)
    grid = np.meshgrid(rows, columns, np.arange(channels), indexing="ij")
    fine = map_coordinates(image.astype(float), grid, order=1, mode="grid-constant", cval=77)
    expected = fine.reshape(6, samples, 5, samples, channels).mean((1, 3))
    found = resample(image, np.array(frame), (6, 5), samples, 77)
    np.testing.assert_allclose(found, expected, atol=0.51)

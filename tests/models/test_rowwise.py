import numpy as np
import pytest

from kinemix.models.rowwise import PackedMatrix


@pytest.mark.parametrize("dtype", [np.float32, float])
def test_a_packed_product_is_the_plain_one_in_columns_of_any_size(dtype):
    rng, sizes = np.random.default_rng(0), np.logspace(-6, 3, 37)
    matrix, row = rng.normal(size=(50, 37)) * sizes, rng.normal(size=50).astype(dtype)
    product = row @ PackedMatrix(matrix.astype(np.float32))
    assert product / sizes == pytest.approx(row @ matrix / sizes, abs=2e-3)

import numpy as np
import pytest
from scipy.linalg import solveh_banded

from kinemix.core.solving import banded


@pytest.mark.parametrize(("size", "width"), [(1, 1), (5, 5), (40, 1), (40, 3), (97, 23), (36, 36)])
def test_it_solves_as_lapack_does(size, width):
    rng = np.random.default_rng(size + width)
    band, vectors = rng.uniform(-1, 1, (size, width)), rng.normal(size=(3, size))
    band[:, 0] = 2 * width
    expected = solveh_banded(band.T, vectors.T, lower=True).T
    banded.factorise(band)
    banded.substitute(band, vectors)
    assert vectors == pytest.approx(expected, abs=1e-12)


def test_a_matrix_that_is_not_definite_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        banded.factorise(np.array([[1.0, 2.0], [1.0, 0.0]]))

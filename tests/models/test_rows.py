from dataclasses import dataclass

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinemix.models.rows import Rows, chunks


@dataclass
class Pairs(Rows):
    numbers: np.ndarray
    halves: np.ndarray


@given(st.integers(1, 50), st.integers(1, 60))
def test_chunks_join_to_the_whole(count, size):
    whole = Pairs(np.arange(count), np.arange(2 * count, dtype=np.float16).reshape(-1, 2) / 2)
    np.testing.assert_equal(vars(Pairs.join(whole[r] for r in chunks(count, size))), vars(whole))

from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.skeleton import ANKLES, WRISTS
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.swings import widen_swings

TIME = np.arange(180) / 60
INNER = slice(30, -30)


def widened(deviation, contact):
    """The amplitudes of a wrist and an ankle that swing by 1 about 0.3, in 0.7 seconds."""
    states = np.zeros((len(TIME), state.SIZE), np.float32)
    states[:, state.POINTS] = 0.3 + np.sin(2 * np.pi * TIME / 0.7)[:, None]
    states[:, state.CONTACTS] = contact
    frames = replace(Frames(*[TIME] * 8), states=states, deviations=np.full_like(states, deviation))
    ends = state.vectors(widen_swings(frames).states, state.POINTS)[
        INNER, [WRISTS[0], ANKLES[0]], 2
    ]
    assert (ends.max(0) + ends.min(0)) / 2 == pytest.approx(0.3, abs=0.01)
    return np.ptp(ends, axis=0) / 2


def test_only_what_is_unsure_and_bears_no_weight_swings_further():
    assert widened(0.01, 0) == pytest.approx([1, 1], abs=0.01)
    assert widened(0.1, 0) == pytest.approx([1.45, 1.45], abs=0.02)
    assert widened(0.1, 1) == pytest.approx([1.45, 1], abs=0.02)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.body.resample import duration, native_rate, resample
from tests.tracks import walk


@pytest.mark.parametrize("rate", [15, 24, 30000 / 1001, 30, 60000 / 1001, 120])
def test_rates_survive_timestamps_rounded_to_milliseconds(rate):
    assert native_rate(np.round(np.arange(600) / rate, 3)) == pytest.approx(rate)


def test_an_unusual_rate_is_kept_and_a_stall_ignored():
    time = np.arange(200) / 17.3
    time[120:] += 2
    assert native_rate(time) == pytest.approx(17.3)


def test_a_clip_that_halves_its_rate_keeps_its_length():
    time = np.concatenate([np.arange(60) / 30, 2 + np.arange(30) / 15])
    assert (native_rate(time), duration(time)) == pytest.approx((30, 4))


@given(st.integers(0, 2**32 - 1))
def test_resampling_uneven_frames_follows_the_true_motion(seed):
    generator = np.random.default_rng(seed)
    time = generator.uniform(0.004, 0.02, 40).cumsum()
    wanted = np.sort(generator.uniform(time[0], time[-1], 25))
    error = resample(walk(time), wanted).joints() - walk(wanted).joints()
    assert np.abs(error).max() < 0.01


def test_the_ends_hold_still():
    motion = walk(np.arange(1, 10) / 10)
    assert np.allclose(resample(motion, np.array([0.0, 5.0])).joints(), motion.joints()[[0, -1]])

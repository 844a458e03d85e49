import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.video.recording import Recording
from kinemix.core.views.correlation import correlate
from kinemix.core.views.sound import match_sound


@given(st.integers(1, 9), st.integers(1, 9))
def test_correlation_is_the_sum_at_each_shift(first, second):
    rng = np.random.default_rng(first)
    a, b = (rng.normal(size=(count, 2)) @ [1, 1j] for count in (first, second))
    assert correlate(a, b) == pytest.approx(np.correlate(a, b, "full"))


def filmed(path, knocks, start, seconds, rate, seed):
    """A blank video with the room's `knocks`, at those times, and this microphone's own noise."""
    time, rng = start + np.arange(seconds * rate) / rate, np.random.default_rng(seed)
    since = np.maximum(time[:, None] - knocks, 0)
    loudness = 0.02 + 0.4 * (np.exp(-since / 0.03) * (since > 0)).sum(1)
    samples = (loudness * rng.normal(size=len(time))).astype(np.float32)
    with av.open(str(path), "w") as container:
        picture = container.add_stream("mpeg4", 10, width=32, height=32)
        sound = container.add_stream("aac", rate, layout="mono")
        for _ in range(2):
            container.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"))))
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*picture.encode(), *sound.encode(frame), *sound.encode()])
    return Recording(path)


KNOCKS = np.random.default_rng(0).uniform(0, 12, 20)


@pytest.mark.parametrize(
    ("knocks", "heard", "offset"),
    [
        (KNOCKS, KNOCKS, 4.137),
        (np.array([5.0]), np.array([5.0]), 4.137),  # one clap
        (KNOCKS, np.random.default_rng(1).uniform(0, 12, 20), None),  # another day
        (np.arange(0, 12, 0.5), np.arange(0, 12, 0.5), None),  # a beat fits many offsets
        (np.zeros(0), np.zeros(0), None),
    ],
)
def test_sound_gives_the_offset_only_where_it_is_plain(tmp_path, knocks, heard, offset):
    first = filmed(tmp_path / "a.mp4", knocks, 0, 9, 16_000, 1)
    second = filmed(tmp_path / "b.mov", heard, 4.137, 6, 22_050, 2)
    assert match_sound(first, [second]) == [offset and pytest.approx(offset, abs=0.004)]

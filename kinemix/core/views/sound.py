"""The offsets between videos' clocks, from their sound."""

from collections.abc import Sequence

import numpy as np

from kinemix.core.video.recording import Recording
from kinemix.core.views.correlation import correlate, peaks_of

_SOUND_RATE, _FRAME = 8000, 16  # samples a second, and in each 2 ms step of the loudness
_RISE = 4  # steps over which a rise in loudness is taken
_QUIET = 0.1  # of the mean power; rises in anything quieter are the microphone's own noise
_PROMINENT = 7.0  # deviations; unrelated sounds reach about five over an hour of offsets
_DISTINCT, _DECISIVE = 0.05, 1.3  # seconds to a rival offset, and the factor that beats it


def match_sound(first: Recording, others: Sequence[Recording]) -> list[float | None]:
    """The seconds into the `first` at which each of the `others` starts, where that stands out."""
    onsets = _onsets(first) if others else np.zeros(0)
    return [_offset(onsets, _onsets(other)) if onsets.any() else None for other in others]


def _offset(a: np.ndarray, b: np.ndarray) -> float | None:
    if not b.any():
        return None
    step = _FRAME / _SOUND_RATE
    energy = correlate(a**2, np.ones(len(b))).real * correlate(np.ones(len(a)), b**2).real
    count = correlate(np.ones(len(a)), np.ones(len(b))).real
    score = correlate(a, b).real * np.sqrt(count / _RISE / (energy.clip(0) + 1e-6 * energy.max()))
    best, *others = peaks_of(score, round(_DISTINCT / step))
    # Music with a beat matches at every bar, and the motion must then decide.
    if score[best] < max([_PROMINENT, *(_DECISIVE * score[others[:1]])]):
        return None
    return (best - len(b) + 1) * step


def _onsets(recording: Recording) -> np.ndarray:
    """How sharply the sound grows louder in each step, with mean 0. Empty without sound."""
    powers, rest = [np.zeros(0)], np.zeros(0, np.float32)
    for (block,) in recording.sound(0, _SOUND_RATE):
        samples = np.concatenate([rest, block])
        whole = len(samples) // _FRAME * _FRAME
        # The difference takes out wind and handling, which each microphone has to itself.
        powers.append((np.diff(samples[:whole].reshape(-1, _FRAME)) ** 2).mean(1))
        rest = samples[whole:]
    power = np.concatenate(powers)
    if len(power) < 10 * _RISE or not power.any():
        return np.zeros(0)
    loudness = np.log(np.convolve(power, np.ones(_RISE), "same") + _QUIET * _RISE * power.mean())
    rises = np.maximum(loudness[_RISE:] - loudness[:-_RISE], 0)
    return rises - rises.mean()

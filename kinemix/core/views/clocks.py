"""Which offsets between two videos' clocks their motion, or their sound, allows.

An offset is the time on the first clock at which the second reads 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from kinemix.core.body.skeleton import LIMBS, SHOULDERS
from kinemix.core.scene.evidence import PointKind
from kinemix.core.scene.track import Track
from kinemix.core.solving.knots import MARKS
from kinemix.core.video.recording import Recording

_RATE = 30.0  # samples a second of the motion
_LEAST_OVERLAP = 3.0  # seconds, or half of the shorter take; less can match by chance
_DISTINCT = 0.3  # seconds between offsets that count as two answers
_STILL = 0.01  # metres; joints that move less than this agree with anything
_SOUND_RATE, _FRAME = 8000, 16  # samples a second, and in each 2 ms step of the loudness
_RISE = 4  # steps over which a rise in loudness is taken
_PROMINENT = 7.0  # deviations; unrelated sounds reach about five over an hour of offsets


@dataclass(frozen=True)
class Match:
    offset: float  # seconds
    correlation: float  # of the two motions, from -1 to 1
    strength: float  # which also grows with the time that both show the person


def match_motion(first: Track, second: Track) -> list[Match]:
    """The offsets at which the two motions agree best locally, the strongest first.

    Each track stands in a world of its own. Those differ by a turn about the vertical, which is a
    complex factor on the horizontal coordinates and drops out of their correlation's modulus.
    """
    (a, has_a, seen_a), (b, has_b, seen_b) = _signals(first), _signals(second)
    weights = np.tile(np.sqrt(seen_a * seen_b), 2)
    count = np.maximum(_correlate(has_a, has_b).real, 1)
    products, power_a, power_b = np.zeros((2, len(count)), complex), 0 * count, 0 * count
    for channel, weight in enumerate(weights):
        x, y = a[:, channel] * weight * has_a, b[:, channel] * weight * has_b
        sum_x, sum_y = _correlate(x, has_b), _correlate(has_a, y)
        products[channel // len(LIMBS)] += _correlate(x, y) - sum_x * sum_y / count
        power_a += _correlate(abs(x) ** 2, has_b).real - abs(sum_x) ** 2 / count
        power_b += _correlate(has_a, abs(y) ** 2).real - abs(sum_y) ** 2 / count
    floor = _STILL**2 * count * (weights**2).sum()
    correlation = (abs(products[0]) + products[1].real) / np.sqrt(
        (power_a + floor) * (power_b + floor)
    )
    enough = count >= min(_LEAST_OVERLAP * _RATE, has_a.sum() / 2, has_b.sum() / 2)
    # Fisher's z, which weighs a close match against a long one.
    strength = np.where(enough, np.arctanh(correlation.clip(0, 0.999)) * np.cbrt(count), 0)
    offsets = (np.arange(len(count)) - len(b) + 1) / _RATE + first.time[0] - second.time[0]
    return [
        Match(float(offsets[peak]), float(correlation[peak]), float(strength[peak]))
        for peak in _peaks(strength, round(_DISTINCT * _RATE))
    ]


def match_sound(first: Recording, second: Recording) -> float | None:
    """The offset at which the two sounds agree, if there is one that stands out."""
    a, b = _onsets(first), _onsets(second)
    if not (a.any() and b.any()):
        return None
    step = _FRAME / _SOUND_RATE
    energy = _correlate(a**2, np.ones(len(b))).real * _correlate(np.ones(len(a)), b**2).real
    count = _correlate(np.ones(len(a)), np.ones(len(b))).real
    score = _correlate(a, b).real * np.sqrt(count / _RISE / (energy.clip(0) + 1e-6 * energy.max()))
    best, *others = _peaks(score, round(0.05 / step))
    # Music with a beat matches at every bar, and the motion must then decide.
    if score[best] < max([_PROMINENT, *(1.3 * score[others[:1]])]):
        return None
    return (best - len(b) + 1) * step


def _signals(track: Track) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Channels [T, 24] at `_RATE`, whether [T] they were seen, and how well [12] each joint was.

    The first twelve are the limb joints' places about the shoulders, as complex numbers, and the
    others their heights.
    """
    time, sightings = np.arange(track.time[0], track.time[-1], 1 / _RATE), track.evidence.sightings
    joints = track.joints[:, LIMBS] - track.joints[:, SHOULDERS].mean(1, keepdims=True)
    channels = np.hstack([joints[..., 0] + 1j * joints[..., 2], joints[..., 1]])
    sampled = np.column_stack([np.interp(time, track.time, channel) for channel in channels.T])
    seen = np.interp(time, track.time, track.tracked) > 0.99
    visible = np.ones(len(LIMBS))
    if track.evidence.point_kind == PointKind.JOINTS:
        visible = sightings.points[:, MARKS, 2][track.tracked].mean(0) ** 2
    return sampled, seen.astype(float), visible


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
    loudness = np.log(np.convolve(power, np.ones(_RISE), "same") + 0.1 * _RISE * power.mean())
    rises = np.maximum(loudness[_RISE:] - loudness[:-_RISE], 0)
    return rises - rises.mean()


def _correlate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each shift from 1 - len(b) to len(a) - 1, the sum of a[t + shift] * conj(b[t])."""
    count = len(a) + len(b) - 1
    size = fft.next_fast_len(count)
    return fft.ifft(fft.fft(a, size) * fft.fft(b[::-1].conj(), size))[:count]


def _peaks(values: np.ndarray, apart: int, most: int = 8) -> list[int]:
    """The highest positive local maxima that are `apart` from each other, the highest first."""
    padded = np.pad(values, 1)
    maxima = np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]) & (values > 0))
    peaks: list[int] = []
    for index in maxima[np.argsort(-values[maxima])].tolist():
        if all(abs(index - peak) >= apart for peak in peaks):
            peaks.append(index)
        if len(peaks) == most:
            break
    return peaks

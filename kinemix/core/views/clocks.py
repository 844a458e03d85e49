"""Which offsets between two videos' clocks their motion allows.

An offset is the time on the first clock at which the second reads 0.
"""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.skeleton import LIMBS, SHOULDERS
from kinemix.core.scene.evidence import PointKind
from kinemix.core.scene.track import Track
from kinemix.core.solving.knots import MARKS
from kinemix.core.solving.nearby import sample
from kinemix.core.views.correlation import correlate, peaks_of

PERFECT = 0.999  # the greatest correlation that is believed
_RATE = 30.0  # samples a second of the motion
_LEAST_OVERLAP = 3.0  # seconds, or half of the shorter take; less can match by chance
_DISTINCT = 0.3  # seconds between offsets that count as two answers
_STILL = 0.01  # metres; joints that move less than this agree with anything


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
    count = np.maximum(correlate(has_a, has_b).real, 1)
    products, power_a, power_b = np.zeros((2, len(count)), complex), 0 * count, 0 * count
    for channel, weight in enumerate(weights):
        x, y = a[:, channel] * weight * has_a, b[:, channel] * weight * has_b
        sum_x, sum_y = correlate(x, has_b), correlate(has_a, y)
        products[channel // len(LIMBS)] += correlate(x, y) - sum_x * sum_y / count
        power_a += correlate(abs(x) ** 2, has_b).real - abs(sum_x) ** 2 / count
        power_b += correlate(has_a, abs(y) ** 2).real - abs(sum_y) ** 2 / count
    floor = _STILL**2 * count * (weights**2).sum()
    correlation = (abs(products[0]) + products[1].real) / np.sqrt(
        (power_a + floor) * (power_b + floor)
    )
    enough = count >= min(_LEAST_OVERLAP * _RATE, has_a.sum() / 2, has_b.sum() / 2)
    # Fisher's z, which weighs a close match against a long one.
    strength = np.where(enough, np.arctanh(correlation.clip(0, PERFECT)) * np.cbrt(count), 0)
    offsets = (np.arange(len(count)) - len(b) + 1) / _RATE + first.time[0] - second.time[0]
    return [
        Match(float(offsets[peak]), float(correlation[peak]), float(strength[peak]))
        for peak in peaks_of(strength, round(_DISTINCT * _RATE))
    ]


def _signals(track: Track) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Channels [T, 24] at `_RATE`, whether [T] they were seen, and how well [12] each joint was.

    The first twelve are the limb joints' places about the shoulders, as complex numbers, and the
    others their heights.
    """
    time, sightings = np.arange(track.time[0], track.time[-1], 1 / _RATE), track.evidence.sightings
    joints = track.joints[:, LIMBS] - track.joints[:, SHOULDERS].mean(1, keepdims=True)
    channels = np.hstack([joints[..., 0] + 1j * joints[..., 2], joints[..., 1]])
    sampled = sample(track.time, channels, time)
    seen = sightings.tracked_at(time)
    visible = np.ones(len(LIMBS))
    if track.evidence.point_kind == PointKind.JOINTS:
        visible = sightings.points[:, MARKS, 2][track.tracked].mean(0) ** 2
    return sampled, seen.astype(float), visible

"""Where a person is expected in the picture, given their last pose."""

import numpy as np
from numba import njit

from kinemix.core.body.skeleton import BODY

# Zones around an expected pose: out of reach, within it, on a limb, on the trunk or a thigh.
FAR, REACH, LIMB, CORE = range(4)
_BONES = 2.3  # the length of all bones in a picture, over the person's height there
# For each zone: how far it reaches from a bone, in heights, and the squares that draw one bone.
_BRUSHES = ((REACH, 0.15, 1), (LIMB, 0.06, 3), (CORE, 0.025, 6))
# Log odds by the zone of the expected body: where the background is unknown, and everywhere.
_GUESSES = np.array([-3, -1, 0.3, 1.3], np.float32)
_LEANINGS = np.array([-0.7, 0, 0, 0.8], np.float32)
_IS_CORE = np.array(
    [not name.endswith(("ForeArm", "Hand", "Foot", "ToeBase")) for name in BODY.names]
)


def draw_body(joints: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A map [h, w] of FAR, REACH, LIMB and CORE, for expected `joints` [J, 2]."""
    return _draw(joints, BODY.parents, _IS_CORE, shape[0], shape[1])


@njit(cache=True, nogil=True, fastmath=True)
def zone_odds(zones: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The log odds [h, w] of a person, from `zones` alone. The arrays are contiguous."""
    places, trusts, prior = zones.reshape(-1), trust.reshape(-1), np.empty(zones.size, np.float32)
    for i in range(len(prior)):
        leaning, guess = _LEANINGS[0], _GUESSES[0]
        for zone in range(1, len(_GUESSES)):  # a choice vectorises, where a look-up would not
            leaning = _LEANINGS[zone] if places[i] == zone else leaning
            guess = _GUESSES[zone] if places[i] == zone else guess
        prior[i] = leaning + (np.float32(1) - trusts[i]) * guess
    return prior.reshape(zones.shape)


@njit(cache=True, nogil=True)
def _draw(
    joints: np.ndarray, parents: np.ndarray, is_core: np.ndarray, height: int, width: int
) -> np.ndarray:
    zones, size = np.zeros((height, width), np.uint8), 0.0
    for j in range(1, len(joints)):
        size += np.hypot(joints[j, 0] - joints[parents[j], 0], joints[j, 1] - joints[parents[j], 1])
    size /= _BONES
    for zone, reach, steps in _BRUSHES:
        for j in range(1, len(joints)):
            for step in range(steps if zone != CORE or is_core[j] else 0):
                x = joints[j, 0] + (joints[parents[j], 0] - joints[j, 0]) * step / steps
                y = joints[j, 1] + (joints[parents[j], 1] - joints[j, 1]) * step / steps
                left, right = max(int(x - reach * size), 0), max(int(x + reach * size) + 1, 0)
                top, bottom = max(int(y - reach * size), 0), max(int(y + reach * size) + 1, 0)
                zones[top:bottom, left:right] = zone
    return zones

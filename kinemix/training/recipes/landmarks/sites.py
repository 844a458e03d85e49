"""Where on a body the 2D network puts its landmarks. Arrays are in the order of `USED`."""

import numpy as np
from numba import njit

from kinemix.core.body.skeleton import BODY
from kinemix.core.descriptors.landmarks import LIMBS, USED

# (joint, offset at rest for the left side, its spread between people, usual error), in metres.
_SITES = [
    ("Head", (0, 0.031, 0.097), 0.008, 0.005),
    ("Arm", (-0.008, 0.004, 0), 0.010, 0.010),
    ("ForeArm", (0, 0, 0), 0.008, 0.012),
    ("Hand", (0, 0, 0), 0.008, 0.012),
    ("UpLeg", (0, -0.012, 0), 0.015, 0.014),
    ("Leg", (0, 0, 0.005), 0.010, 0.012),
    ("Foot", (0, 0.005, 0), 0.010, 0.011),
    ("Head", (0.03, 0.06, 0.078), 0.005, 0.003),
    ("Head", (0.059, 0.05, 0.028), 0.009, 0.005),
    ("Hand", (0.08, -0.005, -0.02), 0.010, 0.012),
    ("Hand", (0.085, -0.005, 0.015), 0.010, 0.012),
    ("Foot", (0, -0.04, -0.04), 0.010, 0.008),
    ("Foot", (0, -0.055, 0.15), 0.015, 0.014),
]
_ROWS = [(_SITES[0], "", 1)] + [
    (site, side, sign) for site in _SITES[1:] for side, sign in (("Left", 1), ("Right", -1))
]
JOINT = np.array([BODY.index.get(side + site[0], BODY.index["Head"]) for site, side, _ in _ROWS])
OFFSET = np.array([np.multiply(site[1], (sign, 1, 1)) for site, _, sign in _ROWS], np.float32)
SPREAD, ERROR = np.array([site[2:] for site, _, _ in _ROWS], np.float32).T
_KIND = (np.arange(len(USED)) + 1) // 2
_SIGN = np.array([(sign, 1, 1) for _, _, sign in _ROWS], np.float32)
OTHER_SIDE = np.array([0, *(np.arange(len(USED) - 1) ^ 1) + 1])
# Face, fingers and feet share the error of the nose, wrist or ankle.
CARRIER = np.array([*range(len(LIMBS)), 0, 0, 0, 0, 5, 6, 5, 6, 11, 12, 11, 12])
LEG = np.isin(USED, [25, 26, 27, 28, 29, 30, 31, 32])
ARM = np.isin(USED, [13, 14, 15, 16, 17, 18, 19, 20])
LIMB = LEG | ARM
SHOULDERS, HIPS, FACE = [1, 2], [7, 8], [0, 13, 14, 15, 16]


def draw_offsets(count: int, rng: np.random.Generator) -> np.ndarray:
    """Each of `count` people's own symmetric offsets [N, USED, 3]."""
    normal = rng.standard_normal((count, len(_SITES), 3), np.float32)
    return OFFSET + SPREAD[:, None] * _SIGN * normal[:, _KIND]


@njit(cache=True, fastmath=True, nogil=True)
def place_sites(joints: np.ndarray, rotations: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The sites [N, T, USED, 3] of `joints` [N, T, J, 3], given `offsets` [N or 1, USED, 3]."""
    sites = np.empty((joints.shape[0], joints.shape[1], len(JOINT), 3), np.float32)
    for n, t, s, a in np.ndindex(sites.shape):
        axis, offset = rotations[n, t, JOINT[s], a], offsets[n % len(offsets), s]
        along = axis[0] * offset[0] + axis[1] * offset[1] + axis[2] * offset[2]
        sites[n, t, s, a] = joints[n, t, JOINT[s], a] + along
    return sites

"""The four limbs, each a chain of two bones."""

import numpy as np

from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import ANKLES, BODY, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS

LIMB_NAMES = ("LeftArm", "RightArm", "LeftLeg", "RightLeg")
# [4, 3] each limb's base, middle and end: shoulder, elbow and wrist, or hip, knee and ankle.
CHAINS = np.concatenate([np.c_[SHOULDERS, ELBOWS, WRISTS], np.c_[HIPS, KNEES, ANKLES]])
WRONG = 30.0  # degrees of limb error


def limb_of(joint: int) -> int | None:
    """The limb that carries a joint of `BODY`. Its base belongs to the trunk."""
    while joint >= 0:
        if joint in CHAINS[:, 1]:
            return CHAINS[:, 1].tolist().index(joint)
        joint = BODY.parents[joint]
    return None


def chain_angle(chains: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Degrees [...] between two poses [..., 3, 3] of a limb: the mean over its two bones."""
    cosines = (unit(np.diff(chains, axis=-2)) * unit(np.diff(others, axis=-2))).sum(-1)
    return np.degrees(np.arccos(np.clip(cosines, -1, 1))).mean(-1)

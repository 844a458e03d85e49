"""The four limbs, each a chain of two bones."""

from typing import Any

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


def middle_joint(upper: Any, lower: Any, span: Any) -> tuple[Any, Any]:
    """How far along a `span`, and how far aside from it, two bones of these lengths meet."""
    along = (upper**2 - lower**2 + span**2) / (2 * span)
    return along, np.sqrt(np.maximum(upper**2 - along**2, 0))


def chain_angle(chains: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Degrees [...] between two poses [..., 3, 3] of a limb: the mean over its two bones."""
    cosines = (unit(np.diff(chains, axis=-2)) * unit(np.diff(others, axis=-2))).sum(-1)
    return np.degrees(np.arccos(np.clip(cosines, -1, 1))).mean(-1)

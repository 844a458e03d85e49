"""The solver's unknowns: the few points whose shifts move all the joints.

They are measured as in the pose state, so that the mixture's errors in them are independent.
"""

import numpy as np

from kinemix.core.body.skeleton import (
    ANKLES,
    BODY,
    ELBOWS,
    HIPS,
    KNEES,
    SHOULDERS,
    TOES,
    WRISTS,
)
from kinemix.core.solving.term import EYE, ONE

CHEST, PELVIS = ONE[SHOULDERS].mean(0), ONE[HIPS].mean(0)
HEAD = BODY.index["Head"]
_ARMS, _LEGS = np.r_[ELBOWS, WRISTS], np.r_[KNEES, ANKLES]
# [15, J + 1] the points as weights on the joints. After the anchor, each is a slot of the state.
POINTS = np.vstack(
    [
        CHEST - ONE[EYE],
        CHEST - PELVIS,
        ONE[SHOULDERS[0]] - CHEST,
        ONE[HIPS[0]] - PELVIS,
        ONE[_ARMS] - CHEST,
        ONE[_LEGS] - PELVIS,
        ONE[HEAD] - CHEST,
        ONE[TOES] - ONE[ANKLES],
    ]
)
SLOTS = np.r_[0, SHOULDERS[0], HIPS[0], _ARMS, _LEGS, HEAD, TOES]
USUAL = 12  # of them; head and toes follow the rest, unless an edit needs them


def link(count: int = USUAL, eye: bool = False) -> np.ndarray:
    """[J + 1, P]: how the joints follow the first `count` points, and the `eye` before them."""
    rest = BODY.standing()
    table = np.zeros((EYE + 1, len(POINTS)))
    table[:EYE, 0] = 1
    up_the_trunk = (rest[:, 1] - rest[HIPS[0], 1]) / (rest[SHOULDERS[0], 1] - rest[HIPS[0], 1])
    table[:EYE, 1] = np.clip(up_the_trunk, 0, 1) - 1
    table[SHOULDERS, 2], table[SHOULDERS - 1, 2], table[HIPS, 3] = (1, -1), (0.2, -0.2), (1, -1)
    table[SLOTS[3:], np.arange(4, len(POINTS))] = 1
    table[TOES, 10:12], table[BODY.index["Neck"], 12] = np.eye(2), 0.3
    # The eye carries the body with it, so that no term of the picture has to name it.
    return np.c_[np.ones(EYE + 1), table[:, :count]] if eye else table[:, :count]


def moved_to(joints: np.ndarray, wanted: np.ndarray, count: int = USUAL) -> np.ndarray:
    """`joints` [..., J + 1, 3] with their eye and first `count` points as in `wanted`."""
    return joints + link(count, True) @ (np.vstack([ONE[EYE], POINTS[:count]]) @ (wanted - joints))

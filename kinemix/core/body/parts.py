"""The pose state divided among the trunk and the four limbs, each of which has its own modes."""

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.limbs import CHAINS, limb_of
from kinemix.core.body.skeleton import BODY
from kinemix.models.factored import Parts

# This many entries of a limb's two joints count as one piece of evidence.
LIMB_TEMPERATURE = 1.3
_LEGS = [3, 4]


def _part(joint: int) -> int:
    limb = limb_of(joint)
    return 0 if limb is None else limb + 1


def _divide() -> Parts:
    owners, powers = np.zeros(state.SIZE, np.int64), np.zeros(state.SIZE, np.float32)
    state.vectors(owners, state.POINTS)[:] = JOINT_OWNERS[:, None]
    # An axis of a joint goes with the bone that it turns, and so with the joint's child.
    turned = (BODY.index[name] for name, _ in state.AXIS_SOURCES)
    axes = [_part(joint + (joint in CHAINS[:, 0])) for joint in turned]
    state.vectors(owners, state.AXES)[:] = np.array(axes)[:, None]
    owners[state.CONTACTS] = _LEGS
    # A limb's modes are places of its two joints. Twists and contacts would use them up.
    powers[owners == 0] = 1 / state.TEMPERATURE
    state.vectors(powers, state.POINTS)[CHAINS[:, 1:]] = 1 / LIMB_TEMPERATURE
    return Parts(owners, powers)


JOINT_OWNERS = np.array([_part(joint) for joint in range(len(BODY))])  # [J] as `Parts.owners`
PARTS = _divide()

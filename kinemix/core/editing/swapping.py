"""Exchanging left and right in what was seen."""

import numpy as np

from kinemix.core.descriptors import landmarks as marks
from kinemix.core.editing.states import swapped, turned_over
from kinemix.core.scene.evidence import PointKind, Sightings

LIMBS = {"arms": [0, 1], "legs": [2, 3], "all": [0, 1, 2, 3]}
_ARMS = [marks.ELBOWS, marks.WRISTS, marks.LITTLE_FINGERS, marks.INDEX_FINGERS]
_LEGS = [marks.KNEES, marks.ANKLES, marks.HEELS, marks.TOES]
_PAIRS = {"arms": _ARMS, "legs": _LEGS, "all": [*_ARMS, *_LEGS, marks.SHOULDERS, marks.HIPS]}


def swap_sides(sightings: Sightings, limbs: str, kind: PointKind) -> None:
    """Change `sightings` in place, for the "arms", the "legs" or "all"."""
    for states, signed in ((sightings.means, True), (sightings.deviations, False)):
        wide = states.astype(np.float32)
        states[:] = (
            turned_over(wide, signed) if limbs == "all" else swapped(wide, LIMBS[limbs], signed)
        )
    if sightings.limb_gates.size:
        own = LIMBS[limbs]
        sightings.limb_gates[:, own] = sightings.limb_gates[:, np.bitwise_xor(own, 1)]
    if kind is PointKind.JOINTS:
        pairs = np.array(_PAIRS[limbs])
        sightings.points[:, pairs] = sightings.points[:, pairs[:, ::-1]]
        sightings.second_peaks[:] = 0
    if limbs != "legs":
        for column in (sightings.hand_points, sightings.hand_weights):
            column[:] = column[:, ::-1]

"""Finding our skeleton's joints in another rig."""

import math
from collections.abc import Mapping

import numpy as np

from kinemix.core.body.rigs.names import SIDES, find_by_name
from kinemix.core.body.rigs.rig import Rig
from kinemix.core.body.skeleton import BODY, Skeleton
from kinemix.core.errors import KinemixError

_LIMBS = (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot"))
_SPINE = ("Spine", "Spine1", "Spine2")


def match_joints(rig: Rig, joint_map: Mapping[str, str], skeleton: Skeleton = BODY) -> np.ndarray:
    """The rig's joint [J] for each of the skeleton's, by their names and the map."""
    return complete_match(rig, find_by_name(rig.names, joint_map), skeleton)


def complete_match(rig: Rig, named: Mapping[str, int], skeleton: Skeleton) -> np.ndarray:
    """The rig's joint [J] for each of ours. Only limbs and the neck or head must be `named`.

    A joint that the rig lacks has the same match as a neighbour, and so moves with it.
    """
    found = {name: joint for name, joint in named.items() if name in BODY.index}
    for side in SIDES:
        _borrow_child(rig, found, side + "Hand", side + "ForeArm")
    if "Head" in found:
        found.setdefault("Neck", found["Head"])
    if missing := _unplaced(rig, found):
        raise cannot_place(missing)
    found.setdefault("Head", found["Neck"])
    for side in SIDES:
        _borrow_child(rig, found, side + "ToeBase", side + "Foot")
        if not _is_bone(rig, found[side + "Foot"], found.get(side + "ToeBase")):
            found[side + "ToeBase"] = found[side + "Foot"]
    left, right = (rig.ancestors(found[side + "UpLeg"]) for side in SIDES)
    if not (shared := [joint for joint in left if joint in right]):
        raise cannot_place(["Hips"])
    if found.get("Hips") not in shared:
        found["Hips"] = shared[-1]
    below = [*rig.ancestors(found["Hips"]), found["Hips"]]
    spine = [j for j in rig.ancestors(found["Neck"]) if j not in below] or [found["Hips"]]
    if not any(name in found for name in _SPINE):
        found |= {_SPINE[i]: spine[round(i * (len(spine) - 1) / 2)] for i in range(3)}
    for above, name in zip(("Hips", *_SPINE), _SPINE, strict=False):
        found.setdefault(name, found[above])
    for side in SIDES:
        line = rig.ancestors(found[side + "Arm"])
        if found.get(side + "Shoulder") not in line:
            found[side + "Shoulder"] = line[-1] if line else found["Spine2"]
    match = [found[name] for name in BODY.names]
    for name, parent in zip(
        skeleton.names[len(BODY) :], skeleton.parents[len(BODY) :], strict=True
    ):
        joint = named.get(name, -1)
        match.append(joint if _is_bone(rig, match[parent], joint) else match[parent])
    return np.array(match)


def bone_ends(rig: Rig, match: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """The rig's joint [J] at the far end of each limb and finger bone; its own if there is none."""
    ends = match.copy()
    for joint in range(len(skeleton) - 1, 0, -1):
        ends[skeleton.parents[joint]] = match[joint]
    for joint in range(len(BODY), len(skeleton)):
        if ends[joint] == match[joint] != match[skeleton.parents[joint]]:
            children = rig.children(match[joint])
            ends[joint] = children[0] if len(children) == 1 else match[joint]
    return ends


def cannot_place(names: list[str]) -> KinemixError:
    return KinemixError(f"Cannot place {', '.join(names)} in the rig. Give a joint map.")


def _borrow_child(rig: Rig, found: dict[str, int], name: str, parent: str) -> None:
    """Let an only child, such as an end site, stand in for a joint that has no name."""
    if parent in found and len(children := rig.children(found[parent])) == 1:
        found.setdefault(name, children[0])


def _unplaced(rig: Rig, found: dict[str, int]) -> list[str]:
    """Needed joints that are missing, shared, or not a bone's length down their limb."""
    missing = [] if "Neck" in found else ["Neck"]
    for limb in ([side + name for name in limb] for side in SIDES for limb in _LIMBS):
        above, others = None, {joint for n, joint in found.items() if n[:4] != limb[0][:4]}
        for name in limb:
            joint = found.get(name)
            below = above is None or _is_bone(rig, above, joint)
            if joint is None or joint in others or not below:
                missing.append(name)
            else:
                above = joint
    return missing


def _is_bone(rig: Rig, start: int, end: int | None) -> bool:
    if end is None or end < 0:
        return False
    return start in rig.ancestors(end) and math.dist(rig.rest[end], rig.rest[start]) > 1e-6

"""Finding the kinemix skeleton's joints in another rig, by their names or by a joint map."""

import math
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from kinemix.core.body.skeleton import BODY
from kinemix.core.errors import KinemixError
from kinemix.core.formats.bvh_reader import Rig

# What rigs call our joints. The order settles clashes: a rig that has no other name for the upper
# arm calls it the shoulder, and in CMU's the wrist is the finger base.
_ALIASES = {
    "Hips": "pelvis hips hip",
    "Neck": "neck neck01 neck1 necklower",
    "Head": "head face",
    "Shoulder": "collar clavicle shoulder",
    "Arm": "upperarm uparm arm shldr humerus shoulder",
    "ForeArm": "forearm lowerarm lowarm elbow radius",
    "Hand": "fingerbase wrist hand",
    "UpLeg": "upleg upperleg thigh femur hip leg",
    "Leg": "lowerleg lowleg shin calf knee tibia leg",
    "Foot": "ankle foot",
    "ToeBase": "toebase toe toes toe0 ball",
}
_SIDES = ("Left", "Right")
_LIMBS = (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot"))
_SPINE = ("Spine", "Spine1", "Spine2")
_MAX_MAP_BYTES = 100_000


def read_joint_map(path: Path) -> dict[str, str]:
    """Lines of `ours = theirs`, or two columns from a spreadsheet. `#` starts a comment."""
    try:
        if path.stat().st_size > _MAX_MAP_BYTES:
            raise KinemixError(f"{path} is too large to be a joint map.")
        lines = path.read_text("utf-8-sig", "replace").splitlines()
    except OSError as error:
        raise KinemixError(f"Cannot read {path}: {error.strerror}.") from error
    known, pairs = {_key(name): name for name in BODY.names}, {}
    for number, line in enumerate(lines, 1):
        words = line.partition("#")[0].strip(" \t\"',;{}")
        if words.strip():
            ours, theirs = [*re.split(r"[=:,;\s]+", words, maxsplit=1), ""][:2]
            if (name := known.get(_key(ours))) is None or name in pairs or not _key(theirs):
                raise KinemixError(
                    f"Line {number} of {path} should read like 'LeftArm = their name', and start "
                    f"with a kinemix joint that has no line yet, not with {ours[:40]!r}."
                )
            # Further columns hold remarks.
            pairs[name] = re.split(r"[,;\t]", theirs)[0].strip(" \"'")
    if not pairs:
        raise KinemixError(f"{path} has no lines like 'LeftArm = their name'.")
    return pairs


def match_joints(rig: Rig, joint_map: Mapping[str, str]) -> np.ndarray:
    """The rig's joint [J] for each of ours. Only limbs and the neck or head must have names."""
    lookup = _lookup(rig.names)
    if absent := [name for name in joint_map.values() if _key(name) not in lookup]:
        raise KinemixError(f"The joint map names {', '.join(absent)}, which the rig lacks.")
    found = {
        name: next(lookup[key] for key in keys if key in lookup)
        for name in BODY.names
        if (keys := [_key(joint_map[name])] if name in joint_map else _spellings(name))
        and not lookup.keys().isdisjoint(keys)
    }
    for side in _SIDES:
        _borrow_child(rig, found, side + "Hand", side + "ForeArm")
    if "Head" in found:
        found.setdefault("Neck", found["Head"])
    if missing := _unplaced(rig, found):
        raise KinemixError(f"Cannot place {', '.join(missing)} in the rig. Give a joint map.")
    found.setdefault("Head", found["Neck"])
    for side in _SIDES:
        _borrow_child(rig, found, side + "ToeBase", side + "Foot")
        found.setdefault(side + "ToeBase", found[side + "Foot"])
        if found.get(side + "Shoulder") not in _ancestors(rig, found[side + "Arm"]):
            found[side + "Shoulder"] = rig.parents[found[side + "Arm"]]
    left, right = (_ancestors(rig, found[side + "UpLeg"]) for side in _SIDES)
    shared = [joint for joint in left if joint in right]
    if found.get("Hips") not in shared:
        found["Hips"] = shared[-1]
    below = [*_ancestors(rig, found["Hips"]), found["Hips"]]
    spine = [j for j in _ancestors(rig, found["Neck"]) if j not in below] or [found["Hips"]]
    for name, place in zip(_SPINE, np.linspace(0, len(spine) - 1, 3), strict=True):
        found.setdefault(name, spine[round(place)])
    return np.array([found[name] for name in BODY.names])


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def _lookup(names: list[str]) -> dict[str, int]:
    """Joints by name, with or without leading words such as `mixamorig:` or `Bip01`."""
    lookup: dict[str, int] = {}
    # The shortest name wins: `foot_l`, not `ik_foot_l`.
    for joint in sorted(range(len(names)), key=lambda j: len(names[j])):
        for start in re.finditer(r"^|(?<=[\W_])|(?<=[a-z0-9])(?=[A-Z])", names[joint]):
            lookup.setdefault(_key(names[joint][start.start() :]), joint)
    return lookup


def _spellings(name: str) -> list[str]:
    """The keys under which a rig may know our joint, the likeliest first."""
    side = next((side for side in _SIDES if name.startswith(side)), "")
    aliases, side = _ALIASES.get(name.removeprefix(side), "").split(), side.lower()
    return [key for a in aliases for s in (side, side[:1]) for key in (s + a, a + s)]


def _borrow_child(rig: Rig, found: dict[str, int], name: str, parent: str) -> None:
    """Let an only child, such as an end site, stand in for a joint that has no name."""
    children = [joint for joint, above in enumerate(rig.parents) if above == found.get(parent)]
    if len(children) == 1:
        found.setdefault(name, children[0])


def _unplaced(rig: Rig, found: dict[str, int]) -> list[str]:
    """Needed joints that are missing, shared, or not a bone's length down their limb."""
    missing = [] if "Neck" in found else ["Neck"]
    for limb in ([side + name for name in limb] for side in _SIDES for limb in _LIMBS):
        above, others = None, {joint for n, joint in found.items() if n[:4] != limb[0][:4]}
        for name in limb:
            joint = found.get(name)
            if not joint or joint in others or (above and not _is_bone(rig, above, joint)):
                missing.append(name)
            else:
                above = joint
    return missing


def _is_bone(rig: Rig, start: int, end: int) -> bool:
    return start in _ancestors(rig, end) and math.dist(rig.rest[end], rig.rest[start]) > 1e-6


def _ancestors(rig: Rig, joint: int) -> list[int]:
    """From the root down to the joint's parent."""
    parent = rig.parents[joint]
    return [*_ancestors(rig, parent), parent] if parent >= 0 else []

"""What other rigs call our joints."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from kinemix.core.body.hand import FINGERED
from kinemix.core.errors import KinemixError

SIDES = ("Left", "Right")
_FINGERS = {
    "Thumb": "thumb thumbfinger",
    "Index": "index indexfinger",
    "Middle": "middle mid middlefinger",
    "Ring": "ring ringfinger",
    "Pinky": "pinky little littlefinger",
}
EYES = ("LeftEye", "RightEye")
JOINT_NAMES = FINGERED.names + EYES

# The order settles clashes: a rig that has no other name for the upper arm calls it the shoulder,
# and in CMU's the wrist is the finger base. Rigify numbers its neck and head as part of the spine.
_ALIASES = {
    "Hips": "pelvis hips hip",
    "Neck": "neck neck01 neck1 necklower spine004",
    "Head": "head spine006 face",
    "Shoulder": "collar clavicle shoulder",
    "Arm": "upperarm uparm upperarm01 arm shldr shldrbend humerus shoulder",
    "ForeArm": "forearm lowerarm lowarm loarm lowerarm01 forearmbend elbow radius",
    "Hand": "fingerbase wrist hand",
    "UpLeg": "upleg upperleg upperleg01 thigh thighbend femur hip leg",
    "Leg": "lowerleg lowleg loleg lowerleg01 shin calf knee tibia leg",
    "Foot": "ankle foot",
    "ToeBase": "toebase toe toes toe0 ball toe31",
    "Eye": "eye",
}
_PHALANGES = ("proximal", "intermediate", "distal")
# A thumb's three bones start at the metacarpal in VRM 1.0 and Godot, and at the proximal elsewhere.
_THUMB_BONES = ("metacarpal proximal", "intermediate proximal", "distal")
for _number, (_finger, _words) in enumerate(_FINGERS.items()):
    for _bone, _latin in enumerate(_PHALANGES if _number else _THUMB_BONES, 1):
        _ends = [str(_bone), f"0{_bone}", *_latin.split()]
        _ALIASES[f"Hand{_finger}{_bone}"] = " ".join(
            [hand + word + end for hand in ("hand", "") for word in _words.split() for end in _ends]
        )

_VRM_BODY = {
    "Spine1": "Chest",
    "Spine2": "UpperChest",
    "Arm": "UpperArm",
    "ForeArm": "LowerArm",
    "UpLeg": "UpperLeg",
    "Leg": "LowerLeg",
    "ToeBase": "Toes",
}


def vrm_name(name: str, version: int = 1) -> str:
    """The humanoid bone that VRM 0.x or 1.0 has for our joint, such as `leftUpperArm`."""
    side, part = split_side(name)
    if finger := re.fullmatch(r"Hand(\w+)(\d)", part):
        thumb = finger[1] == "Thumb" and version == 1
        bones = ("metacarpal", "proximal", "distal") if thumb else _PHALANGES
        part = finger[1].replace("Pinky", "Little") + bones[int(finger[2]) - 1].title()
    whole = side + _VRM_BODY.get(part, part)
    return whole[0].lower() + whole[1:]


def find_by_name(
    names: Sequence[str], joint_map: Mapping[str, str], preferred: Collection[int] = ()
) -> dict[str, int]:
    """The index in `names` of each of our joints that has a known name or a line in the map.

    Of joints that are spelt alike, one that is `preferred` wins.
    """
    lookup = usable = _lookup(names, preferred)
    if "defupperarml" in lookup:  # Rigify, whose controls have the plainer names
        usable = _lookup([name * name.startswith("DEF") for name in names], preferred)
    if absent := [name for name in joint_map.values() if name_key(name) not in lookup]:
        raise KinemixError(f"The joint map names {', '.join(absent)}, which the rig lacks.")
    found = {
        name: [usable[key] for key in _spellings(name) if key in usable] for name in JOINT_NAMES
    }
    mapped = {name: lookup[name_key(theirs)] for name, theirs in joint_map.items()}
    return {name: joints[0] for name, joints in found.items() if joints} | mapped


def split_side(name: str) -> tuple[str, str]:
    """`Left`, `Right` or nothing, and the rest of one of our names."""
    side = next((side for side in SIDES if name.startswith(side)), "")
    return side, name.removeprefix(side)


def name_key(name: str) -> str:
    """The name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def _lookup(names: Sequence[str], preferred: Collection[int]) -> dict[str, int]:
    """Joints by name, with or without leading words (`mixamorig:`) and a last one (`_Armature`)."""
    lookup: dict[str, int] = {}
    # The shortest name wins: `foot_l`, not `ik_foot_l`.
    order = sorted(range(len(names)), key=lambda joint: (joint not in preferred, len(names[joint])))
    for spelt in (names, [name.rpartition("_")[0] for name in names]):
        for joint in order:
            for start in re.finditer(r"^|(?<=[\W_])|(?<=[a-z0-9])(?=[A-Z])", spelt[joint]):
                lookup.setdefault(name_key(spelt[joint][start.start() :]), joint)
    return lookup


def _spellings(name: str) -> list[str]:
    """The keys under which a rig may know our joint, the likeliest first."""
    side, part = split_side(name)
    aliases, side = _ALIASES.get(part, "").split(), side.lower()
    return [key for a in aliases for s in (side, side[:1]) for key in (s + a, a + s)]

"""What VRM 0.x and 1.0 add to a glTF document: the humanoid's bones, expressions and gaze."""

import numpy as np

from kinemix.core.body.face_rig import Bind, Gaze
from kinemix.core.body.rigs.names import JOINT_NAMES, vrm_name
from kinemix.core.formats.gltf.document import Document, Json

_OLD_PRESETS = {"a": "aa", "i": "ih", "u": "ou", "e": "ee", "o": "oh"}
_WAYS = ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")


def vrm_version(document: Document) -> int | None:
    extensions = document.tree.get("extensions", {})
    return 1 if "VRMC_vrm" in extensions else 0 if "VRM" in extensions else None


def humanoid_nodes(document: Document) -> dict[str, int]:
    """The node of each of our joints that the file declares."""
    bones = _extension(document).get("humanoid", {}).get("humanBones", {})
    if isinstance(bones, list):
        bones = {bone["bone"]: bone for bone in bones}
    # Drafts of 1.0 still had the thumb's older names.
    version = int("leftThumbIntermediate" not in bones and vrm_version(document) == 1)
    nodes = {name: bones.get(vrm_name(name, version), {}).get("node", -1) for name in JOINT_NAMES}
    return {name: node for name, node in nodes.items() if node in range(len(document.all("nodes")))}


def expression_binds(document: Document) -> dict[str, list[Bind]]:
    """The morphs of each expression, the presets under VRM 1.0's names."""
    vrm = _extension(document)
    if vrm_version(document) == 1:
        listed = vrm.get("expressions", {})
        return {
            name: [(b["node"], b["index"], b["weight"]) for b in each.get("morphTargetBinds", [])]
            for name, each in (listed.get("custom", {}) | listed.get("preset", {})).items()
        }
    users: dict[int, list[int]] = {}
    for index, node in enumerate(document.all("nodes")):
        users.setdefault(node.get("mesh", -1), []).append(index)
    binds = {}
    for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", []):
        preset = group.get("presetName") or "unknown"
        name = group.get("name", "") if preset == "unknown" else _OLD_PRESETS.get(preset, preset)
        binds[name] = [
            (users[bind["mesh"]][0], bind["index"], bind.get("weight", 0) / 100)
            for bind in group.get("binds", [])
            if bind["mesh"] in users
        ]
    return binds


def read_gaze(document: Document) -> Gaze:
    """The slopes of the file's range maps. Both versions give their input in degrees."""
    if (version := vrm_version(document)) is None:
        return Gaze()
    look = _extension(document).get("lookAt" if version else "firstPerson", {})
    keys = (
        ("rangeMap", "inputMaxValue", "outputScale") if version else ("lookAt", "xRange", "yRange")
    )
    by_morphs = look.get("type" if version else "lookAtTypeName") in ("expression", "BlendShape")
    maps = [look.get(keys[0] + way, {}) for way in _WAYS]
    slopes = [m.get(keys[2], 1 if by_morphs else 10) / max(m.get(keys[1], 90), 1) for m in maps]
    if by_morphs:
        return Gaze(bones=(0.0,) * 4, morphs=tuple(np.degrees(slopes).clip(0, 100)))
    return Gaze(bones=tuple(np.clip(slopes, 0, 2)))


def _extension(document: Document) -> Json:
    extensions = document.tree.get("extensions", {})
    return extensions.get("VRMC_vrm") or extensions.get("VRM") or {}

"""What the VMC protocol calls bones and blend shapes, and which part of the avatar each moves."""

from collections.abc import Collection

import numpy as np

from kinemix.core.body import expressions
from kinemix.core.body.hand import FINGERED
from kinemix.core.body.rigs.names import EYES, vrm_name
from kinemix.core.body.skeleton import BODY
from kinemix.core.errors import KinemixError

# What can be left to another program. `expressions` is every blend shape, the mouth's too.
PARTS = ("body", "head", "fingers", "eyes", "expressions", "mouth")
NAMINGS = ("vrm0", "vrm1", "perfect-sync")


def _capital(name: str) -> str:
    return name[0].upper() + name[1:]


def _unity_names(joints: Collection[str]) -> dict[str, str]:
    """Unity's HumanBodyBones are VRM 0's, with a capital. Toes are left to other programs."""
    return {name: _capital(vrm_name(name, 0)) for name in joints if "Toe" not in name}


BONES, FINGERS = _unity_names(BODY.names), _unity_names(FINGERED.names[len(BODY) :])
# Part: Unity's name for each of our joints in it.
PART_BONES = {
    "body": {ours: theirs for ours, theirs in BONES.items() if ours not in ("Neck", "Head")},
    "head": _unity_names(["Neck", "Head"]),
    "fingers": FINGERS,
    "eyes": {eye: eye for eye in EYES},
}


def check_choices(names: str, skip: Collection[str]) -> None:
    if names not in NAMINGS:
        raise KinemixError(f"VMC has no names {names!r}. Choose from {', '.join(NAMINGS)}.")
    if unknown := [part for part in skip if part not in PARTS]:
        raise KinemixError(f"VMC has no part {unknown[0]!r}. Choose from {', '.join(PARTS)}.")


def blend_shapes(face: np.ndarray, names: str, skip: Collection[str]) -> dict[str, float]:
    """The values to send for weights `face` [F], in one of `NAMINGS`."""
    if names == "perfect-sync":
        values = dict(zip(expressions.NAMES, face.tolist(), strict=True))
    else:
        # Avatars whose eyes are not bones look about with these four.
        left, up = expressions.gaze_angles(face).mean(0) / expressions.GAZE_RANGE
        looks = {"lookLeft": left, "lookRight": -left, "lookUp": up, "lookDown": -up}
        presets = expressions.vrm_presets(face) | looks
        values = {name: max(float(value), 0.0) for name, value in presets.items()}
    return {
        name if names == "vrm1" else expressions.VRM_PRESETS.get(name, _capital(name)): value
        for name, value in values.items()
        if "expressions" not in skip and _part(name) not in skip
    }


def _part(shape: str) -> str:
    if shape.startswith(("eyeLook", "look")):
        return "eyes"
    return "expressions" if shape.startswith(("eye", "blink", "brow")) else "mouth"

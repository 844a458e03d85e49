"""Edits in the user's words."""

import re

from kinemix import Choose, Edit, Move, Plant, Rebuild, Smooth, Swap

SMOOTHING = {0.1: "Least", 0.3: "Less", 1.0: "Usual", 3.0: "More", 10.0: "Most"}
# A joint is named for the bone that starts at it.
_JOINTS = {
    "ForeArm": "Elbow",
    "Hand": "Wrist",
    "Arm": "Shoulder",
    "Shoulder": "Collar",
    "UpLeg": "Hip",
    "Leg": "Knee",
    "Foot": "Ankle",
    "ToeBase": "Toes",
}


def spoken(name: str) -> str:
    """A name such as "LeftArm" in plain words."""
    return re.sub(r"(?<=.)(?=[A-Z])", " ", name).lower()


def edit_name(edit: Edit) -> str:
    match edit:
        case Move():
            joint = re.sub(r"(Left|Right)(.+)", lambda m: m[1] + _JOINTS[m[2]], edit.joint)
            return f"Move {spoken(joint)}"
        case Choose():
            return f"Choose {spoken(edit.limb or 'pose')}"
        case Plant():
            return f"{'Plant' if edit.planted else 'Free'} {spoken(edit.foot)}"
        case Rebuild():
            return f"Rebuild {spoken(edit.limb or 'body')}"
        case Swap():
            return f"Swap {'sides' if edit.limbs == 'all' else edit.limbs}"
        case Smooth():
            return f"Smooth {edit.strength:g}\N{MULTIPLICATION SIGN}"

"""What to export for each program. Each has a page in the manual."""

from typing import NamedTuple


class Preset(NamedTuple):
    name: str
    suffix: str
    fps: int  # 0 keeps the video's
    advice: str


# The engines resample to 30 frames a second unless told otherwise.
PRESETS = {
    "blender": Preset("Blender", ".glb", 0, "In Blender: File > Import > glTF 2.0."),
    "unity": Preset(
        "Unity", ".fbx", 30, "Drop it into Assets, and set Rig > Animation Type to Humanoid."
    ),
    "unreal": Preset(
        "Unreal", ".fbx", 30, "Import it as a skeletal mesh, with Import Animations ticked."
    ),
    "godot": Preset("Godot", ".glb", 30, "Drop it into the project; it brings an AnimationPlayer."),
    "vrm": Preset("VRM", ".vrma", 0, "It plays on any VRM avatar, with expressions and gaze."),
}

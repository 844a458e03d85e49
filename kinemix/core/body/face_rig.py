"""How a character shows our expressions: by its morphs, and by turning its eyes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from kinemix.core.body import expressions
from kinemix.core.body.rigs.names import name_key
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skinned import Mesh

LOOKS = ("lookLeft", "lookRight", "lookDown", "lookUp")
_CONTROLS = (*expressions.NAMES, *expressions.VRM_PRESETS, *LOOKS)
_KEYS = {name_key(name): index for index, name in enumerate(_CONTROLS)}
_KEYS |= {key[:-3]: index for key, index in _KEYS.items() if key.endswith("left")}  # eyeBlink_L
_KEYS |= {key[:-4]: index for key, index in _KEYS.items() if key.endswith("right")}
# VRM's presets, and the ARKit shape that makes each needless.
_FINER = {"blink": "eyeBlinkLeft", "blinkLeft": "eyeBlinkLeft", "blinkRight": "eyeBlinkRight"}
_FINER |= dict.fromkeys(("aa", "ih", "ou", "ee", "oh"), "jawOpen")
_FINER |= dict.fromkeys(LOOKS, "eyeLookUpLeft")

Bind = tuple[int, int, float]  # a mesh's node, one of its morphs, and the weight at full strength


@dataclass(frozen=True)
class Gaze:
    """What a character makes of a radian of gaze: inward, outward, down and up."""

    bones: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)  # radians of its eye joints
    morphs: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)  # weights of `LOOKS`


@dataclass(frozen=True, eq=False)
class FaceRig:
    gains: dict[int, np.ndarray] = field(default_factory=dict)  # by node: [controls, morphs]
    gaze: Gaze = Gaze()

    @classmethod
    def of(
        cls, meshes: Sequence[Mesh], declared: Mapping[str, Sequence[Bind]], gaze: Gaze
    ) -> "FaceRig":
        """From the expressions that a file declares by name, and else from its morphs' names."""
        binds: dict[int, list[Bind]] = {}
        for mesh in meshes:
            for index, morph in enumerate(mesh.morphs):
                if (key := name_key(re.split(r"[.:]", morph.name)[-1])) in _KEYS:
                    binds.setdefault(_KEYS[key], []).append((mesh.node, index, 1.0))
        for name, listed in declared.items():
            if listed and name_key(name) in _KEYS:
                binds[_KEYS[name_key(name)]] = list(listed)
        sizes = {mesh.node: len(mesh.morphs) for mesh in meshes}
        gains: dict[int, np.ndarray] = {}
        for control, listed in binds.items():
            if expressions.INDEX.get(_FINER.get(_CONTROLS[control], "")) not in binds:
                for node, index, weight in listed:
                    if 0 <= index < sizes.get(node, 0):
                        table = gains.setdefault(node, np.zeros((len(_CONTROLS), sizes[node])))
                        table[control, index] = weight
        if expressions.INDEX["eyeLookUpLeft"] in binds:  # those morphs turn the eyes already
            gaze = Gaze(bones=(0.0,) * 4)
        return cls(gains, gaze)

    def weights(self, face: np.ndarray) -> dict[int, np.ndarray]:
        """What `face` [N, F] adds to the morphs [N, M] of each mesh's node."""
        left, up = expressions.gaze_angles(face).mean(1).T
        looks = np.stack([left, -left, -up, up], 1) * np.take(self.gaze.morphs, [1, 1, 2, 3])
        presets = expressions.vrm_presets(face)
        columns = [face, *(presets[name] for name in expressions.VRM_PRESETS), looks.clip(0, 1)]
        controls = np.column_stack(columns)
        return {node: (controls @ gains).clip(0, 1) for node, gains in self.gains.items()}

    def eyes(self, face: np.ndarray) -> np.ndarray:
        """Rotations [N, 2, 3, 3] of the eye joints within the head."""
        left, up = np.moveaxis(expressions.gaze_angles(face), -1, 0)
        inward, outward, downward, upward = self.gaze.bones
        left = left * np.where(left * [1, -1] > 0, outward, inward)
        up = up * np.where(up > 0, upward, downward)
        return from_vector(left[..., None] * [0, 1, 0]) @ from_vector(up[..., None] * [-1, 0, 0])

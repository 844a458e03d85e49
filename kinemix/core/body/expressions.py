"""Facial expressions, as weights from 0 to 1 on ARKit's blend shapes.

Left and right are the person's own. Gaze is held in the eight `eyeLook` weights.
"""

import numpy as np

from kinemix.core.body.rotations import from_vector

_PAIRED = (
    *("eyeBlink", "eyeWide", "eyeLookUp", "eyeLookDown", "eyeLookIn", "eyeLookOut"),
    *("browDown", "browOuterUp"),
    *("mouthSmile", "mouthFrown", "mouthUpperUp", "mouthLowerDown"),
)
NAMES = (
    *(name + side for name in _PAIRED for side in ("Left", "Right")),
    *("browInnerUp", "jawOpen", "mouthFunnel", "mouthPucker"),
)
INDEX = {name: index for index, name in enumerate(NAMES)}
# [F] each weight's counterpart in a mirror
MIRROR = np.array([index ^ 1 if index < 2 * len(_PAIRED) else index for index in INDEX.values()])
GAZE = np.array([index for name, index in INDEX.items() if name.startswith("eyeLook")])
GAZE_RANGE = np.radians(30)  # how far an eye has turned at an `eyeLook` weight of 1

# VRM 1's preset expressions, and what the VMC protocol calls them for VRM 0.
VRM_PRESETS = {"blink": "Blink", "blinkLeft": "Blink_L", "blinkRight": "Blink_R"}
VRM_PRESETS |= {"aa": "A", "ih": "I", "ou": "U", "ee": "E", "oh": "O"}


def sides(name: str) -> list[int]:
    """The indices of the left and the right weight of that name."""
    return [INDEX[name + "Left"], INDEX[name + "Right"]]


def gaze_angles(face: np.ndarray) -> np.ndarray:
    """Radians [..., 2 eyes, 2] to the person's left and upward, for weights [..., F]."""
    up, down, inward, outward = (
        face[..., sides("eyeLook" + way)] for way in ("Up", "Down", "In", "Out")
    )
    return np.stack([(outward - inward) * [1, -1], up - down], -1) * GAZE_RANGE


def gaze_weights(angles: np.ndarray) -> np.ndarray:
    """The weights [..., 8] at `GAZE` that turn both eyes by `angles` [..., 2]."""
    left, up = np.moveaxis(angles / GAZE_RANGE, -1, 0)
    return np.stack([up, up, -up, -up, -left, left, left, -left], -1).clip(0, 1)


def eye_rotations(face: np.ndarray) -> np.ndarray:
    """Rotations [..., 2, 3, 3] of the left and the right eye within the head, which faces +Z."""
    angles = gaze_angles(face)
    return from_vector(angles[..., :1] * [0, 1, 0]) @ from_vector(angles[..., 1:] * [-1, 0, 0])


def vrm_presets(face: np.ndarray) -> dict[str, np.ndarray]:
    """The weights [...] of `VRM_PRESETS`, for weights [..., F].

    Avatars add presets up. So `blink` and a one-sided blink never exceed a closed eye together,
    and the vowels share one mouth: their sum is at most 1.
    """
    lids = face[..., sides("eyeBlink")]
    blink = lids.min(-1)
    jaw = face[..., INDEX["jawOpen"]]
    rounded = np.maximum(face[..., INDEX["mouthPucker"]], face[..., INDEX["mouthFunnel"]])
    spread = face[..., sides("mouthSmile")].mean(-1) * (1 - rounded)
    # Closed lips make no vowel, however wide the smile.
    parted = np.minimum(2 * (jaw + face[..., sides("mouthLowerDown")].mean(-1)), 1)
    return {
        "blink": blink,
        "blinkLeft": lids[..., 0] - blink,
        "blinkRight": lids[..., 1] - blink,
        "aa": jaw * (1 - rounded - spread),
        "ih": (1 - jaw) * spread * parted,
        "ou": (1 - jaw) * rounded,
        "ee": jaw * spread,
        "oh": jaw * rounded,
    }

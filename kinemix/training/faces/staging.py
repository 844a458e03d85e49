"""Random expressions, turns of the head, and what a poor camera does to their pictures."""

import cv2
import numpy as np

from kinemix.core.body.expressions import GAZE, INDEX, NAMES, gaze_weights, sides
from kinemix.training.faces.makehuman import UNMEASURED

# Face units that are made together: the chance of each group, and its units' greatest weights.
_EYES = [(0.3, {"eyeBlink": 1.4}), (0.06, {"eyeBlinkLeft": 1.6}), (0.06, {"eyeBlinkRight": 1.6})]
_EYES += [(0.12, {"eyeWide": 1.0})]
_BROWS = [(0.2, {"browInnerUp": 1.0, "browOuterUp": 1.0}), (0.08, {"browInnerUp": 1.0})]
_BROWS += [(0.04, {"browOuterUpLeft": 1.0}), (0.04, {"browOuterUpRight": 1.0})]
_BROWS += [(0.17, {"browDown": 1.0})]
_JAW = [(0.45, {"jawOpen": 0.9})]
_LIPS = [(0.1, {"mouthSmile": 1.0}), (0.08, {"mouthFrown": 1.0}), (0.1, {"mouthPucker": 1.0})]
_LIPS += [(0.15, {"mouthSmile": 1.0, "mouthUpperUp": 0.7, "mouthLowerDown": 0.7})]
_LIPS += [(0.08, {"mouthFunnel": 1.0})]
_LIPS += [(0.03, {"mouthSmileLeft": 1.0}), (0.03, {"mouthSmileRight": 1.0})]
_LIPS += [(0.06, {"mouthUpperUp": 1.0}), (0.08, {"mouthLowerDown": 1.0})]
_GAZE_SPREAD = np.radians([12, 7])  # sideways and upward


def neutral_face() -> np.ndarray:
    """[U] weights on `Human.units`."""
    return np.zeros(len(NAMES) + len(UNMEASURED))


def draw_face(rng: np.random.Generator) -> np.ndarray:
    """[U] weights on `Human.units`."""
    face = neutral_face()
    for groups in (_EYES, _BROWS, _JAW, _LIPS):
        chosen = np.searchsorted(np.cumsum([chance for chance, _ in groups]), rng.random())
        strength = rng.random()
        for name, most in groups[chosen][1].items() if chosen < len(groups) else ():
            face[INDEX[name] if name in INDEX else sides(name)] = (
                most * strength * rng.normal(1, 0.1)
            )
    face[GAZE] = gaze_weights(rng.normal(0, _GAZE_SPREAD))
    others = rng.random(len(UNMEASURED) // 2)
    face[len(NAMES) :] = np.repeat(0.5 * others * (rng.random(len(others)) < 0.15), 2)
    return face.clip(0, 1)


def draw_angles(rng: np.random.Generator) -> np.ndarray:
    """Yaw, pitch and roll in radians: often small, and up to 75 degrees of yaw."""
    yaw = rng.uniform(-75, 75) if rng.random() < 0.55 else rng.normal(0, 12)
    return np.radians([yaw, np.clip(rng.normal(0, 16), -40, 40), rng.normal(0, 9)])


def spoil(picture: np.ndarray, blur: float, noise: float, rng: np.random.Generator) -> np.ndarray:
    """`picture` after a `blur` in pixels, `noise` in grey levels, and compression."""
    grain = noise * rng.standard_normal((*picture.shape[:2], 1), np.float32)
    noisy = np.clip(cv2.GaussianBlur(picture, (0, 0), blur) + grain, 0, 255).astype(np.uint8)
    packed = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))

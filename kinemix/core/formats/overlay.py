"""Drawing what was found over the picture."""

import cv2
import numpy as np

from kinemix.core.body.mannequin import BONE_PAINT, PALETTE, TRIM, TRUNK
from kinemix.core.body.skeleton import BODY
from kinemix.core.cues.face import points as face_points

_BGR = PALETTE[:, ::-1].tolist()
_MASK, _BOX, _LANDMARK = (115, 158, 0), (66, 228, 240), (167, 121, 204)  # Okabe and Ito's, as BGR
# The thumb from the wrist, each finger from its knuckle, and the palm.
_HAND_STROKES = np.array(
    [range(5), *([k, *range(k, k + 4)] for k in (5, 9, 13, 17)), [0, 5, 9, 17, 0]]
)
_SHIFT = 4  # OpenCV draws at fractions of a pixel with this many bits


def draw_overlay(
    picture: np.ndarray,
    pixels: np.ndarray | None = None,
    *,
    hands: np.ndarray | None = None,
    face: np.ndarray | None = None,
    mask: np.ndarray | None = None,
    window: np.ndarray | None = None,
    landmarks: np.ndarray | None = None,
    scale: float = 1.0,
) -> None:
    """Draw whichever layers are given on a BGR `picture`.

    `pixels` [J, 2] is the skeleton, `hands` [h, 21, 2] are those that were seen, `window` is
    (x, y, side), and `face` [P, 3] and `landmarks` [L, 3] are x, y and visibility. All are
    multiplied by `scale`, for a picture that has been resized. `mask` [h, w] spans the picture at
    any resolution.
    """
    width = max(round(max(picture.shape[:2]) / 400), 1)
    if mask is not None:
        inside = cv2.resize((mask > 0).astype(np.uint8) * 255, picture.shape[1::-1]) > 127
        picture[inside] = picture[inside] * 0.55 + np.array(_MASK) * 0.45
    if window is not None:
        corners = _fixed((window[:2] + np.array([[-0.5], [0.5]]) * window[2]) * scale)
        cv2.rectangle(picture, corners[0], corners[1], _BOX, (width + 1) // 2, cv2.LINE_AA, _SHIFT)
    if pixels is not None:
        draw_skeleton(picture, pixels * scale, width)
    if hands is not None and len(hands):
        _draw_hands(picture, hands * scale, (width + 1) // 2)
    if face is not None and len(face) == face_points.COUNT:
        _draw_face(picture, face[:, :2] * scale, face[:, 2] > 0, (width + 1) // 2)
    if landmarks is not None:
        for point in _fixed(landmarks[landmarks[:, 2] > 0.5, :2] * scale):
            cv2.circle(picture, point, (width + 1) << _SHIFT, _LANDMARK, -1, cv2.LINE_AA, _SHIFT)


def draw_skeleton(
    picture: np.ndarray, pixels: np.ndarray, width: int, outlined: bool = True
) -> None:
    """Draw the bones between `pixels` [J, 2]. An outline shows them on any background."""
    points = np.array(_fixed(pixels), np.int32)
    bones, paints = np.stack([points[BODY.parents], points], 1)[1:], BONE_PAINT[1:]
    if outlined:
        cv2.polylines(picture, list(bones), False, _BGR[TRIM], width + 2, cv2.LINE_AA, _SHIFT)
    for paint in set(paints.tolist()):
        cv2.polylines(
            picture, list(bones[paints == paint]), False, _BGR[paint], width, cv2.LINE_AA, _SHIFT
        )


def _draw_hands(picture: np.ndarray, hands: np.ndarray, width: int) -> None:
    strokes = np.array(_fixed(hands[:, _HAND_STROKES]), np.int32).reshape(-1, 5, 2)
    for paint, thickness in ((TRIM, width + 1), (TRUNK, width)):
        cv2.polylines(picture, list(strokes), False, _BGR[paint], thickness, cv2.LINE_AA, _SHIFT)


def _draw_face(picture: np.ndarray, pixels: np.ndarray, visible: np.ndarray, width: int) -> None:
    points = np.array(_fixed(pixels), np.int32)
    strokes = [points[stroke] for stroke in face_points.STROKES if visible[stroke].all()]
    cv2.polylines(picture, strokes, False, _BGR[TRUNK], width, cv2.LINE_AA, _SHIFT)


def _fixed(points: np.ndarray) -> list[list[int]]:
    """Pixels in OpenCV's fixed point, clipped so that wild values cannot overflow it."""
    return (np.clip(np.nan_to_num(points), -2e4, 2e4) * (1 << _SHIFT)).round().astype(int).tolist()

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
SHIFT = 4  # OpenCV draws at fractions of a pixel with this many bits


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
    width = max(round(max(picture.shape[:2]) / 400), 2)
    if mask is not None:
        inside = cv2.resize((mask > 0).astype(np.uint8) * 255, picture.shape[1::-1]) > 127
        picture[inside] = picture[inside] * 0.55 + np.array(_MASK) * 0.45
    if window is not None:
        corners = fixed((window[:2] + np.array([[-0.5], [0.5]]) * window[2]) * scale).tolist()
        cv2.rectangle(picture, corners[0], corners[1], _BOX, (width + 1) // 2, cv2.LINE_AA, SHIFT)
    if pixels is not None:
        # The outline shows them on any background.
        draw_bones(picture, pixels * scale, width + 2, [_BGR[TRIM]] * len(_BGR))
        draw_bones(picture, pixels * scale, width, _BGR)
    if hands is not None and len(hands):
        _draw_hands(picture, hands * scale, (width + 1) // 2)
    if face is not None and len(face) == face_points.COUNT:
        _draw_face(picture, face[:, :2] * scale, face[:, 2] > 0, (width + 1) // 2)
    if landmarks is not None:
        for point in fixed(landmarks[landmarks[:, 2] > 0.5, :2] * scale).tolist():
            cv2.circle(picture, point, (width + 1) << SHIFT, _LANDMARK, -1, cv2.LINE_AA, SHIFT)


def draw_bones(
    picture: np.ndarray, pixels: np.ndarray, width: int, colours: list[list[float]]
) -> None:
    """Draw the bones between `pixels` [J, 2], with a BGR colour for each row of the palette."""
    points = fixed(pixels)
    for paint, chains in _CHAINS.items():
        strokes = [points[chain] for chain in chains]
        cv2.polylines(picture, strokes, False, colours[paint], width, cv2.LINE_AA, SHIFT)


def _draw_hands(picture: np.ndarray, hands: np.ndarray, width: int) -> None:
    strokes = fixed(hands[:, _HAND_STROKES]).reshape(-1, 5, 2)
    for paint, thickness in ((TRIM, width + 1), (TRUNK, width)):
        cv2.polylines(picture, list(strokes), False, _BGR[paint], thickness, cv2.LINE_AA, SHIFT)


def _draw_face(picture: np.ndarray, pixels: np.ndarray, visible: np.ndarray, width: int) -> None:
    points = fixed(pixels)
    strokes = [points[stroke] for stroke in face_points.STROKES if visible[stroke].all()]
    cv2.polylines(picture, strokes, False, _BGR[TRUNK], width, cv2.LINE_AA, SHIFT)


def fixed(points: np.ndarray) -> np.ndarray:
    """Pixels in OpenCV's fixed point. Wild values and NaN go far outside, and cannot overflow."""
    return np.rint(np.fmin(np.fmax(points, -2e4), 2e4) * (1 << SHIFT)).astype(np.int32)


def _chains() -> dict[int, list[list[int]]]:
    """Each paint's bones as runs of joints. OpenCV draws a run faster than its bones singly."""
    chains: dict[int, list[list[int]]] = {}
    for joint in range(1, len(BODY)):
        runs, parent = chains.setdefault(int(BONE_PAINT[joint]), []), int(BODY.parents[joint])
        if runs and runs[-1][-1] == parent:
            runs[-1].append(joint)
        else:
            runs.append([parent, joint])
    return chains


_CHAINS = _chains()

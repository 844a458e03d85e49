"""From the measures of a face to its expression weights."""

import numpy as np

from kinemix.core.body import expressions
from kinemix.core.cues.face.points import MEASURES

# Where a weight leaves 0 on a face that looks at the camera, and where it reaches 1. The first
# clears the network's noise; the second is what it reports of the whole expression, which is less
# than the skin moves. Lids are in shares of the open eye, and the rest in millimetres.
_CLOSED, _WIDE = (0.2, 0.55), (0.14, 0.45)
_BROW_UP, _BROW_DOWN = (0.9, 4.5), (0.9, 3.5)
_JAW, _PARTED, _LIP_UP = (1.0, 26.0), (2.0, 9.0), (1.2, 5.0)
_SMILE, _FROWN, _NARROW = (1.5, 10.0), (1.8, 5.0), (2.5, 9.0)
_SLACK = 0.4  # the squared sine of the head's turn at which those starts have doubled: 39°
# Factors on that growth: lids must still close in profile, where the network parts shut lips.
_LID_SLACK, _JAW_SLACK = 0.25, 2.5
_NARROWEST = 6.0  # millimetres; narrower eyes are not made still more sensitive
_FAR = (0.35, 0.6)  # sines of yaw over which the far eye comes to copy the near one
_WINK = (0.3, 0.5)  # differences of closure over which two lids stop moving as one
_GAZE = np.array([10.0, 4.5])  # millimetres of its measures per radian, sideways and upward
_TEETH = 9.0  # millimetres that a full smile parts the lips with the jaw shut
_STRETCH = 0.15  # millimetres by which the mouth narrows for each that it opens


def weigh(measures: np.ndarray, neutral: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Weights [N, F] for `measures` [N, M], the `neutral` ones [M] and head `turns` [N, 3, 3]."""
    change = measures - neutral
    slack = (1 - turns[:, 2, 2:] ** 2) / _SLACK
    far = _ramp(turns[:, 2, :1] * [-1, 1], _FAR)  # [N, 2] the left and the right side

    def moved(name: str) -> np.ndarray:
        """[N, 2] left and right, or [N, 1]."""
        if name in MEASURES:
            return change[:, [MEASURES.index(name)]]
        return change[:, _sides(name)]

    def rise(values: np.ndarray, span: tuple[float, float], share: float = 1.0) -> np.ndarray:
        return _ramp(values - span[0] * slack * share, span)

    opened = _lean(moved("eye") / np.maximum(neutral[_sides("eye")], _NARROWEST), far)
    together = 1 - _ramp(np.abs(opened[:, :1] - opened[:, 1:]), _WINK)
    opened = _lean(opened, together / 2)
    blink = rise(-opened, _CLOSED, _LID_SLACK)
    brows, inner = _lean(moved("brow"), far), moved("inner_brows")
    gap, corners = moved("gap"), _lean(moved("corner"), far)
    wider = moved("width") + _STRETCH * gap
    smile = rise(0.6 * corners + 0.35 * wider, _SMILE)
    parted, narrow = _ramp(gap, _PARTED), rise(-wider, _NARROW)
    weights = {
        "eyeBlink": blink,
        "eyeWide": rise(opened, _WIDE),
        "browDown": rise(-(brows + inner) / 2, _BROW_DOWN) * (1 - blink),
        "browOuterUp": rise(brows, _BROW_UP),
        "browInnerUp": rise(inner, _BROW_UP),
        "jawOpen": rise(gap - _TEETH * smile.mean(1, keepdims=True), _JAW, _JAW_SLACK),
        "mouthSmile": smile,
        "mouthFrown": rise(-corners, _FROWN) * (1 - parted),
        "mouthUpperUp": rise(moved("upper_lip"), _LIP_UP) * parted,
        "mouthLowerDown": smile * parted,
        "mouthFunnel": narrow * parted,
        "mouthPucker": narrow * (1 - parted),
    }
    face = np.zeros((len(measures), len(expressions.NAMES)), np.float32)
    for name, values in weights.items():
        single = name in expressions.INDEX
        face[:, [expressions.INDEX[name]] if single else expressions.sides(name)] = values
    # Closing lids hide the iris and pass for a look down.
    angles = np.hstack([moved("look_left"), moved("look_up")]) / _GAZE
    face[:, expressions.GAZE] = expressions.gaze_weights(angles) * (1 - blink.max(1, keepdims=True))
    return face


def _sides(name: str) -> list[int]:
    return [MEASURES.index(f"{name}_left"), MEASURES.index(f"{name}_right")]


def _ramp(values: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    return np.clip((values - span[0]) / (span[1] - span[0]), 0, 1)


def _lean(pair: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each of a left and right `pair` [N, 2], moved by its share of the way to the other."""
    return pair + shares * (pair[:, ::-1] - pair)

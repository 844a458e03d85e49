"""The descriptors that the silhouette cue can use, and the circumstances that they all add."""

import numpy as np
from numba import njit

from kinemix.core.descriptors.outline import describe_outline
from kinemix.core.descriptors.shape_context import describe_shape
from kinemix.core.errors import KinemixError

DESCRIPTORS = ("outline", "shape-context")
LOOK_BACK = 0.3  # seconds over which a frame's motion is measured
WHEREABOUTS = np.r_[-13:-10, -5:0]  # the `circumstances` that say nothing about the shape


def check_descriptor(name: str) -> str:
    if name not in DESCRIPTORS:
        choices = ", ".join(DESCRIPTORS)
        raise KinemixError(f"The silhouette cue has no descriptor {name!r}. Choose from {choices}.")
    return name


def describe(
    name: str,
    arrays: dict[str, np.ndarray],
    picture: np.ndarray,
    mask: np.ndarray,
    frame: np.ndarray,
) -> np.ndarray:
    """Describe the person under `mask` (0 or 1) of a BGR `picture`, whose frame is `frame`."""
    if name == "outline":
        return describe_outline(picture, mask, frame)
    return describe_shape(picture, mask, arrays["codebooks"])


def person_odds(arrays: dict[str, np.ndarray], descriptor: np.ndarray) -> float:
    """The log odds that a descriptor, with its circumstances, is of one whole person."""
    hidden, verdict = arrays["hidden"], arrays["verdict"]
    return float(np.maximum(descriptor @ hidden[:-1] + hidden[-1], 0) @ verdict[:-1] + verdict[-1])


def frame_motion(frame: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """[..., 4]: the shift, in heights, and the log growth from frames `earlier` to `frame`."""
    shift = (frame[..., :2] - earlier[..., :2]) / frame[..., 2:3]
    return np.concatenate([shift, np.log(frame[..., 2:] / earlier[..., 2:])], -1)


@njit(cache=True, nogil=True)
def circumstances(frames: np.ndarray, bounds: np.ndarray, motions: np.ndarray) -> np.ndarray:
    """[N, 13]: where each of the `frames` [N, 4] is, its shape, what cuts it off and how it moves.

    Frames and the picture's `bounds` [N, 4] (left, top, right, bottom) are normalised. `motions`
    are the `frame_motion` over LOOK_BACK, or NaN where that is unknown.
    """
    rows = np.zeros((len(frames), 13), np.float32)
    for n, row in enumerate(rows):
        x, y, height, width = frames[n]
        row[0], row[1] = 2 * min(max(x, -0.7), 0.7), 2 * min(max(y, -0.7), 0.7)
        row[2], row[3] = min(max(np.log(height), -2), 1), 2 * np.log(width / height)
        row[12] = np.isnan(motions[n, 0])
        for k in range(4):
            room = (bounds[n, k] - frames[n, k % 2]) / (height if k % 2 else width)
            row[4 + k] = 4 * max(0.55 + (room if k < 2 else -room), 0)
            row[8 + k] = 0 if row[12] else np.tanh(8 * motions[n, k])
    return rows

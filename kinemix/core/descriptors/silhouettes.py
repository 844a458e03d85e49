"""The descriptors that the silhouette cue can use, and the circumstances that they all add."""

import numpy as np

from kinemix.core.descriptors.outline import describe_outline
from kinemix.core.descriptors.shape_context import describe_shape
from kinemix.core.errors import KinemixError

DESCRIPTORS = ("outline", "shape-context")
LOOK_BACK = 0.3  # seconds over which a frame's motion is measured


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


def frame_motion(frame: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """[..., 4]: the shift, in heights, and the log growth from frames `earlier` to `frame`."""
    shift = (frame[..., :2] - earlier[..., :2]) / frame[..., 2:3]
    return np.concatenate([shift, np.log(frame[..., 2:] / earlier[..., 2:])], -1)


def circumstances(frame: np.ndarray, bounds: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """[..., 13]: where a frame [..., 4] is, its shape, what cuts it off and how it moves.

    `frame` and the picture's `bounds` [..., 4] (left, top, right, bottom) are normalised. `motion`
    is the `frame_motion` over LOOK_BACK, or NaN if that is unknown.
    """
    centre, sides = frame[..., :2], frame[..., 2:]
    room = np.concatenate([centre - bounds[..., :2], bounds[..., 2:] - centre], -1)
    entries = [
        2 * centre.clip(-0.7, 0.7),
        np.log(sides[..., :1]).clip(-2, 1),
        2 * np.log(sides[..., 1:] / sides[..., :1]),
        4 * np.maximum(0.55 - room / sides[..., [1, 0, 1, 0]], 0),
        np.tanh(8 * np.nan_to_num(motion)),
        np.isnan(motion[..., :1]),
    ]
    return np.concatenate(entries, -1).astype(np.float32)

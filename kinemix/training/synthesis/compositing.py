"""Drawing a rendered person into a camera's picture."""

import cv2
import numpy as np

from kinemix.core.camera import Camera
from kinemix.training.synthesis.looks import Looks
from kinemix.training.synthesis.render import floor_shadows, render
from kinemix.training.synthesis.shots import Shots

_SHADOW_MARGIN = (170, 45)  # pixels beside and below the joints
_FLESH = 0.18  # metres by which the crown and the fingers reach beyond the joints


def paste_person(
    image: np.ndarray,
    shots: Shots,
    looks: Looks,
    camera: Camera,
    moment: int,
    depth: np.ndarray | None = None,
    scale: float = 1.0,
) -> None:
    """Draw the one person of `shots`, with their shadow, into the camera's `image`.

    `depth` [H, W] holds the metres to those drawn before, and is brought up to date. The person
    is `scale` times as tall and as far away as `shots` says.
    """
    pixels, size = camera.project(shots.joints[0, moment]), image.shape[1::-1]
    # Only the figure's surroundings are drawn, with room at the sides for the shadow.
    flesh = _FLESH * camera.focal / max(shots.joints[0, moment, :, 2].min(), _FLESH)
    margin = np.maximum(_SHADOW_MARGIN, flesh)
    start = np.clip(pixels.min(0) - margin, 0, size).astype(int)
    stop = np.clip(pixels.max(0) + margin, 0, size).astype(int)
    width, height = (stop - start).tolist()
    if width and height:
        window = camera.normalise(np.array([[*(start + stop) / 2, width]]))
        view = shots, looks, window, (width, height), moment
        box = np.s_[start[1] : stop[1], start[0] : stop[0]]
        figure, shadow, patch = render(*view), floor_shadows(*view)[0], image[box]
        if depth is not None:
            hidden = depth[box] < scale * figure.depth[0]
            figure.mask[0, hidden] = figure.colour[0, hidden] = shadow[hidden] = 0
            depth[box] = np.minimum(depth[box], scale * figure.depth[0])
        behind = (255 - figure.mask[0]) * (1 - 0.3 * shadow)
        behind = cv2.cvtColor(_soften(behind.astype(np.uint8)), cv2.COLOR_GRAY2BGR)
        patch[:] = cv2.add(cv2.multiply(patch, behind, scale=1 / 255), _soften(figure.colour[0]))


def _soften(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (3, 3), 0.6)

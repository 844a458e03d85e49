"""Turning the frames of a still camera into those of a hand-held one."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from kinemix.core.body.rotations import from_vector
from kinemix.core.camera import Camera
from kinemix.core.video.frame import Frame

_RATES = np.array([0.17, 0.9, 2.3, 5.1])  # hertz: a pan, a sway and two tremors
# Their amplitudes in degrees of tilt, pan and roll.
_AMPLITUDES = np.array([(2.0, 6.0, 2.0), (0.8, 0.8, 0.8), (0.35, 0.35, 0.3), (0.12, 0.12, 0.1)])


def shake(frames: Iterable[Frame], seed: int = 0) -> Iterator[Frame]:
    """The frames with the camera turning about its centre. Their edges are stretched to fill in."""
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, _AMPLITUDES.shape)
    for frame in frames:
        size = frame.image.shape[1::-1]
        camera = Camera.usual(*size)
        lens = np.diag([camera.focal, camera.focal, 1])
        lens[:2, 2] = camera.centre
        angles = (_AMPLITUDES * np.sin(2 * np.pi * _RATES[:, None] * frame.time + phases)).sum(0)
        warp = lens @ from_vector(np.radians(angles)) @ np.linalg.inv(lens)
        image = cv2.warpPerspective(frame.image, warp, size, borderMode=cv2.BORDER_REPLICATE)
        yield Frame(frame.time, image)

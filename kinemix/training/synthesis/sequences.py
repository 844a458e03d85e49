"""Rendered footage with exact joints, for testing whole cues."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.video.frame import Frame
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import RATE
from kinemix.training.synthesis.looks import Looks, draw_looks
from kinemix.training.synthesis.render import floor_shadows, render
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

_STAGING = Staging(distance=(2.8, 5.5), wild_roll=0.04, variation=0)
_SHADOW_MARGIN = (170, 45)  # pixels beside and below the joints
_FLESH = 0.18  # metres by which the crown and the fingers reach beyond the joints


@dataclass(frozen=True)
class Sequence:
    """One person before a still camera, in view from the first frame to the last."""

    shots: Shots
    looks: Looks
    camera: Camera
    room: np.ndarray  # the empty scene

    @property
    def joints(self) -> np.ndarray:
        """[N, J, 3] in metres, Y up, about the camera's position."""
        up = self.shots.up[0]
        across = np.cross(up, [0, 0, -1]) / np.hypot(*up[:2])
        return self.shots.joints[0] @ np.array([across, up, np.cross(across, up)]).T

    def __iter__(self) -> Iterator[Frame]:
        """The frames, with a webcam's noise."""
        noise = np.random.default_rng(0).normal(0, 2, (7, *self.room.shape)).round().astype(np.int8)
        for moment in range(self.shots.joints.shape[1]):
            image = self.room.copy()
            paste_person(image, self.shots, self.looks, self.camera, moment)
            yield Frame(moment / RATE, cv2.add(image, noise[moment % 7], dtype=cv2.CV_8U))


def draw_sequence(
    bank: Bank, photo: np.ndarray, rng: np.random.Generator, seconds: float = 3.0
) -> Sequence:
    """Up to `seconds` of a random clip as it was captured, from any side, in front of `photo`."""
    camera, half = Camera.usual(640, 480), round(seconds * RATE / 2)
    times = np.r_[0, -half:half] / RATE  # the camera is aimed at the middle
    first, last = np.unique(bank.bounds, axis=0).T
    while True:
        clip = rng.integers(len(first))
        middle = rng.integers(first[clip], last[clip] + 1, 1)
        shots = draw_shots(bank, 1, times, rng, _STAGING, middle)
        pixels = camera.project(shots.joints[0])
        seen = shots.inside[0] & (np.abs(pixels - camera.centre) < camera.centre - 25).all((1, 2))
        moments = 1 + np.flatnonzero(seen[1:])
        if len(moments) >= half and np.ptp(moments) == len(moments) - 1:
            break
    names = ("joints", "rotations", "contacts", "inside")
    shots = replace(shots, **{name: getattr(shots, name)[:, moments] for name in names})
    room = cv2.resize(photo, (camera.width, camera.height), interpolation=cv2.INTER_CUBIC)
    return Sequence(shots, draw_looks(1, rng), camera, room)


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

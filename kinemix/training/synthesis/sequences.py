"""Rendered footage with exact joints, for testing whole cues."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.video.frame import Frame
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import RATE
from kinemix.training.synthesis.compositing import paste_person
from kinemix.training.synthesis.looks import Looks, draw_looks
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

_STAGING = Staging(distance=(2.8, 5.5), wild_roll=0.04, variation=0)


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

"""Films of a person at a desk, before a level camera, with the truth of every frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.body.expressions import GAZE, INDEX, gaze_weights, sides
from kinemix.core.camera import Camera
from kinemix.core.cues.face.points import FACING
from kinemix.core.video.frame import Frame
from kinemix.training.faces.portraits import Sitter, turned
from kinemix.training.faces.staging import neutral_face

RATE = 30.0
BLINK = 0.1  # seconds from open to open
_GRAIN = 2.0  # grey levels of the camera's noise


@dataclass(frozen=True)
class Script:
    """What the person does."""

    angles: np.ndarray  # [N, 3] the head's yaw, pitch and roll in radians
    face: np.ndarray  # [N, U] weights on `Human.units`
    hand: np.ndarray  # [N] from 0 to 1: how far a hand has risen to the mouth

    @classmethod
    def still(cls, seconds: float) -> "Script":
        """A level gaze and a neutral face, to be written on."""
        count = round(seconds * RATE)
        return cls(np.zeros((count, 3)), np.tile(neutral_face(), (count, 1)), np.zeros(count))

    @property
    def time(self) -> np.ndarray:
        return np.arange(len(self.hand)) / RATE

    @property
    def turns(self) -> np.ndarray:
        """[N, 3, 3] the head's rotations in the world, where it faces +Z at rest."""
        return np.array([turned(*angles) for angles in self.angles])

    def blink(self, start: float) -> None:
        phase = np.clip((self.time - start) / BLINK, 0, 1)
        self.face[:, sides("eyeBlink")] += np.sin(np.pi * phase)[:, None] ** 2

    def talk(self, rng: np.random.Generator) -> None:
        """Speak, smile now and then, glance about and move the head a little."""

        def waves(rate: float) -> np.ndarray:
            phases = (
                2 * np.pi * (self.time[:, None] * rate * rng.uniform(0.5, 1.5, 3) + rng.random(3))
            )
            return np.sin(phases).sum(1) / np.sqrt(1.5)

        self.angles[:] += np.radians([12, 6, 4]) * np.column_stack([waves(0.2) for _ in range(3)])
        self.face[:, INDEX["jawOpen"]] = np.clip(0.18 * (1 + waves(3)), 0, 1) * (waves(0.2) > 0)
        self.face[:, sides("mouthSmile")] = np.clip(waves(0.15) - 0.7, 0, 0.8)[:, None]
        glances = rng.normal(0, np.radians([9, 5]), (len(self.hand), 2))
        self.face[:, GAZE] = gaze_weights(glances[(self.time / 0.7).astype(int)])


def film(
    sitter: Sitter, script: Script, photo: np.ndarray, camera: Camera, place: np.ndarray
) -> Iterator[Frame]:
    """`place` [3] is that of the point between the eyes, in the camera frame."""
    background = cv2.resize(photo, (camera.width, camera.height))
    grains = np.random.default_rng(0).normal(0, _GRAIN, (7, *background.shape)).astype(np.int8)
    for row, turn in enumerate(script.turns):
        picture = background.copy()
        pixels = sitter.paint(picture, camera, (FACING, place), turn, script.face[row])
        if script.hand[row]:
            sitter.cover(picture, pixels, script.hand[row], camera.focal / place[2])
        picture = cv2.add(cv2.GaussianBlur(picture, (3, 3), 0.6), grains[row % 7], dtype=cv2.CV_8U)
        yield Frame(row / RATE, picture)

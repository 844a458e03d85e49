"""What the face network makes of rendered faces whose truth is known."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.body import expressions
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.cues.face import points
from kinemix.core.cues.face.mesh import FaceMesh, box_around, crop_around
from kinemix.core.cues.face.points import FACING
from kinemix.models.rows import Rows
from kinemix.training.faces.makehuman import Human
from kinemix.training.faces.portraits import PIVOT, Sitter, turned
from kinemix.training.faces.staging import draw_angles, draw_face, neutral_face, spoil

PER_PERSON = 18
_NEUTRAL_ONES, _COVERED_ONES = 6, 2  # of each person's pictures
_SIDES, _DISTANCES = (110, 300), (0.4, 2.0)  # pixels of a picture; metres. Both are log-uniform.
_FIELD = 0.36  # metres that a picture spans at the face, which is about half of that
_MIDDLE = np.array([0, -0.03, 0])  # of the face, in a sitter's frame
_OUTLINE = 0.085 * np.array([(-1, -1), (1, 1)])  # metres about that, for the first crop


@dataclass(frozen=True)
class Examples(Rows):
    person: np.ndarray  # [N]
    face: np.ndarray  # [N, F] true weights
    turn: np.ndarray  # [N, 3, 3] the head's true rotation from facing the camera along its ray
    landmarks: np.ndarray  # [N, P, 3] the network's
    covered: np.ndarray  # [N] whether a hand is over the mouth or chin

    def with_mirror_images(self) -> "Examples":
        """These and their reflections, as further people."""
        flip = np.array([-1, 1, 1])
        mirrored = Examples(
            self.person + self.person.max() + 1,
            self.face[:, expressions.MIRROR],
            self.turn * np.outer(flip, flip),
            self.landmarks[:, points.MIRROR] * flip,
            self.covered,
        )
        return Examples.join([self, mirrored])


def draw_examples(
    human: Human, mesh: FaceMesh, photos: np.ndarray, people: int, rng: np.random.Generator
) -> Examples:
    """`PER_PERSON` pictures of each of `people` before `photos`, less any whose face is missed."""
    rows = [
        (person, *row)
        for person in range(people)
        for row in _sit(Sitter.draw(human, rng), mesh, photos[person % len(photos)], rng)
    ]
    return Examples(*map(np.array, zip(*rows, strict=True)))


def _sit(
    sitter: Sitter, mesh: FaceMesh, photo: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, bool]]:
    side = int(np.exp(rng.uniform(*np.log(_SIDES))))
    distance = np.exp(rng.uniform(*np.log(_DISTANCES)))
    camera = Camera(side, side, side * distance / _FIELD)
    blur, noise, haze = rng.uniform([0.4, 0, 0], [1.1, 4, 0.3])
    rough = box_around(camera.centre + _OUTLINE * side / _FIELD, np.zeros(2), np.eye(2)[0])
    for number in range(PER_PERSON):
        face = neutral_face() if number < _NEUTRAL_ONES else draw_face(rng)
        angles = draw_angles(rng)
        # The shoulders make a part of the turn, as they do for a camera that stands to one side.
        turn, trunk = turned(*angles), turned(*angles * [1, 1, 0] * rng.uniform(0, 0.7))
        head = trunk.T @ turn
        middle = FACING @ trunk @ (PIVOT + head @ (_MIDDLE - PIVOT))
        picture = cv2.resize(photo, (side, side))
        placement = FACING @ trunk, [0, 0, distance] - middle
        pixels = sitter.paint(picture, camera, placement, head, face)
        if covered := number >= PER_PERSON - _COVERED_ONES:
            sitter.cover(picture, pixels, rng.uniform(0.75, 1.05), side / _FIELD)
        picture = spoil(
            cv2.convertScaleAbs(picture, alpha=1 - haze, beta=130 * haze), blur, noise, rng
        )
        landmarks, odds = mesh(picture, crop_around(mesh(picture, rough)[0]))
        if odds > 0:
            ray = ray_frame(camera.normalise(landmarks[points.RIGID, :2].mean(0)))
            turn = FACING @ ray.T @ FACING @ turn
            yield face[: len(expressions.NAMES)], turn, landmarks, covered

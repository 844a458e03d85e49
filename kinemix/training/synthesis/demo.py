"""A video that kinemix makes itself, with its true motion: a figure in a drawn room."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.camera import Camera
from kinemix.core.video.frame import Frame
from kinemix.training.synthesis.compositing import paste_person
from kinemix.training.synthesis.demo_motion import RATE, routine
from kinemix.training.synthesis.looks import Looks
from kinemix.training.synthesis.shots import Shots

_SKIN, _HAIR, _WHITE = (0.42, 0.56, 0.78), (0.09, 0.12, 0.18), (0.95, 0.95, 0.95)
_COLOURS = np.array([_SKIN, (0.16, 0.33, 0.9), (0.42, 0.22, 0.12), _WHITE, _HAIR, _WHITE, _SKIN])
_LOOKS = Looks(
    girth=np.array([1.0]),
    curves=np.array([0.2]),
    bulk=np.array([[0.005, 0.005]]),
    sleeves=np.array([0.6]),
    trousers=np.array([2.0]),
    skirt=np.zeros(1),
    waist=np.array([[0.6, 0.6]]),
    socks=np.zeros(1),
    hair=np.zeros((1, 2)),
    pack=np.zeros(1),
    colours=np.stack([_COLOURS, _COLOURS], 1)[None],
    patterns=np.tile([0, 0, 9, 0.025, 0], (1, len(_COLOURS), 1)),
    light=unit(np.array([[-0.45, -0.8, -0.55]])),
    exposure=np.array([[0.55, 0.55, 0.03]]),
)
_WALL = -2.4  # z of the back wall, in metres


class Demo:
    """The frames of the routine. The room is empty at the start and the end, so it can loop.

    A world point p is at `turn @ (p - eye)` in the camera frame.
    """

    rate = RATE
    camera = Camera.usual(640, 480)
    eye = np.array([0.0, 1.25, 3.0])
    turn = from_vector(np.array([np.pi + 0.08, 0, 0]))

    def __init__(self) -> None:
        self.motion = routine()
        self.joints = self.motion.joints()  # [N, J, 3] in the world
        self.room = self._draw_room()
        self.shots = Shots(
            joints=(self.joints[None] - self.eye) @ self.turn.T,
            rotations=self.turn @ self.motion.rotations[None],
            contacts=np.zeros((1, len(self), 2)),
            inside=np.ones((1, len(self)), bool),
            offsets=self.motion.skeleton.offsets[None],
            up=self.turn[None, :, 1],
            elevation=self.eye[1:2],
        )
        self.pixels = self.camera.project(self.shots.joints[0])  # [N, J, 2]
        inside = (self.pixels >= 0) & (self.pixels < 2 * self.camera.centre)
        self.in_view = inside.all((1, 2))  # [N] whether the whole figure is

    def __len__(self) -> int:
        return len(self.motion.time)

    def __iter__(self) -> Iterator[Frame]:
        return (self.frame(index) for index in range(len(self)))

    def frame(self, index: int) -> Frame:
        image = self.room.copy()
        paste_person(image, self.shots, _LOOKS, self.camera, index)
        return Frame(float(self.motion.time[index]), image)

    def _draw_room(self) -> np.ndarray:
        image = np.zeros((2 * self.camera.height, 2 * self.camera.width, 3), np.uint8)

        def box(colour: tuple[float, ...] | np.ndarray, *spans: tuple[float, float]) -> None:
            """Fill the outline of the box that covers `spans` of x, y and z."""
            corners = (np.array(list(product(*spans))) - self.eye) @ self.turn.T
            outline = cv2.convexHull((2 * self.camera.project(corners)).astype(np.int32))
            cv2.fillConvexPoly(image, outline, np.array(colour, float).tolist())

        wall, floor, rng = (_WALL, _WALL), (0, 0), np.random.default_rng(3)
        box((205, 208, 200), (-5, 5), (0, 5), wall)
        for x in np.arange(-5, 5, 0.25):
            box(np.array([150, 160, 165]) + rng.normal(0, 3), (x, x + 0.25), floor, (_WALL, 1.6))
        box((228, 230, 228), (-5, 5), (0, 0.1), wall)
        box((235, 236, 234), (-2.75, -1.25), (0.95, 2.45), wall)
        for x, y in product((-2.68, -1.97), (1.02, 1.73)):
            box((240, 218, 180), (x, x + 0.65), (y, y + 0.65), wall)
        box((110, 118, 120), (1.5, 2.6), (1.5, 2.25), wall)
        box((190, 205, 160), (1.54, 2.56), (1.54, 2.21), wall)
        box((130, 160, 110), (1.54, 2.56), (1.54, 1.8), wall)
        box((135, 150, 125), (2.0, 3.2), (0, 0.7), (_WALL, -2))
        for x in (2.02, 2.61):
            box((155, 172, 145), (x, x + 0.57), (0.04, 0.67), (-2, -2))
        room = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        y, x = np.indices(room.shape[:2]) / self.camera.width
        light = 1.02 - 0.35 * ((x - 0.42) ** 2 + (y - 0.3) ** 2)
        return (room * light[..., None]).astype(np.uint8)

"""The silhouette cue: background subtraction, and a descriptor of the outline."""

from collections import deque
from itertools import pairwise

import cv2
import numpy as np

from kinemix.core.body.skeleton import BODY
from kinemix.core.camera import Camera
from kinemix.core.cues.base import Cue, Observation
from kinemix.core.cues.silhouette import alignment, pixels, survey
from kinemix.core.cues.silhouette.background import Background
from kinemix.core.cues.silhouette.figures import Figure
from kinemix.core.cues.silhouette.roster import Roster
from kinemix.core.cues.silhouette.subtractor import Subtractor
from kinemix.core.descriptors import silhouettes
from kinemix.core.errors import KinemixError
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording
from kinemix.core.video.stills import read_image

_FEWEST = 5  # pictures that line up; with fewer, a recording is tracked as if it were live


def is_still(recording: Recording) -> bool:
    """Whether a recording suits this cue. A bump or two is allowed; a pan or a shake is not."""
    planes = [_grey(pixels.reduce(frame.image)) for frame in recording.spread(9)]
    motions = [alignment.find_motion(a, b, alignment.find_corners(a)) for a, b in pairwise(planes)]
    steady = [alignment.negligible(motion, planes[0].shape, 1.0) for motion in motions]
    return sum(steady) >= 0.7 * len(steady)


class SilhouetteCue(Cue):
    """Follows `settings.person`, as `Roster` counts them, in front of a still camera."""

    def __init__(self, descriptor: str, arrays: dict[str, np.ndarray], settings: Settings) -> None:
        self._descriptor, self._arrays = silhouettes.check_descriptor(descriptor), arrays
        self._settings, self._roster = settings, Roster(settings.person, settings.successors)
        self._empty = None if settings.background is None else read_image(settings.background)
        self._survey: survey.Survey | None = None
        self._subtractor: Subtractor | None = None
        self._camera = Camera.usual(1, 1)
        self._pointed: tuple[float, float] | None = None
        self._frames: deque[tuple[float, np.ndarray, Figure]] = deque()  # the latest described

    def preview(self, recording: Recording) -> None:
        if self._empty is not None:
            return
        pictures = [pixels.reduce(frame.image) for frame in recording.spread(survey.MOST)]
        pictures = _line_up(pictures)
        if len(pictures) >= _FEWEST:
            self._survey = survey.survey(pictures)

    def follow(self, pixel: tuple[float, float]) -> None:
        self._pointed = pixel

    def observe(self, frame: Frame, expected: np.ndarray | None) -> Observation | Status:
        picture, (height, width) = pixels.reduce(frame.image), frame.image.shape[:2]
        if not self._subtractor or (width, height) != (self._camera.width, self._camera.height):
            self._camera = Camera.usual(width, height, self._settings.focal)
            self._subtractor = self._start(picture, frame.time)
        zoom = np.array([width / picture.shape[1], height / picture.shape[0]])
        if self._pointed is not None:
            self._roster.point_at(self._pointed / zoom)
            self._pointed = None
        joints = None if expected is None else expected / zoom
        status = self._subtractor.step(picture, frame.time, joints)
        if status != Status.TRACKED or not self._roster.chosen:
            return status
        seen = self._describe(self._roster.chosen, picture, zoom, frame.time)
        likeness = silhouettes.likeness(self._arrays, seen.descriptor)
        return seen if self._roster.believe(likeness, frame.time) else Status.NOT_A_PERSON

    def _start(self, picture: np.ndarray, time: float) -> Subtractor:
        subtractor, (height, width) = Subtractor(picture, time, self._roster), picture.shape[:2]
        if self._empty is not None:
            if abs(np.log(self._empty.shape[1] / self._empty.shape[0] * height / width)) > 0.03:
                raise KinemixError(f"{self._settings.background} does not have the video's shape.")
            empty = cv2.resize(pixels.reduce(self._empty), (width, height))
            subtractor.use(Background(pixels.to_planes(empty)), time)
        elif self._survey and self._survey.masks.shape[1:] == (height, width):
            subtractor.adopt(self._survey, 0, time)
        self._survey = None
        return subtractor

    def _describe(
        self, figure: Figure, picture: np.ndarray, zoom: np.ndarray, time: float
    ) -> Observation:
        camera, frame = self._camera, figure.frame * zoom[[0, 1, 1, 0]]
        bounds = np.array([[-camera.width, -camera.height, camera.width, camera.height]]) / 2
        motion = self._motion(time, frame, figure)
        rest = silhouettes.circumstances(
            camera.normalise(frame[None]), bounds / camera.focal, motion[None]
        )
        shape = silhouettes.describe(
            self._descriptor, self._arrays, picture, figure.mask, figure.frame
        )
        return Observation(np.append(shape, rest), frame[:3], mask=figure.mask * np.uint8(255))

    def _motion(self, time: float, frame: np.ndarray, figure: Figure) -> np.ndarray:
        """The `frame_motion` over LOOK_BACK, or NaN if the person has only just been found."""
        frames = self._frames
        if frames and frames[-1][2] is not figure:
            frames.clear()
        frames.append((time, frame, figure))
        while len(frames) > 1 and time - frames[1][0] >= silhouettes.LOOK_BACK - 1e-3:
            frames.popleft()
        span = (time - frames[0][0]) / silhouettes.LOOK_BACK
        if not 0.5 <= span <= 2:
            return np.full(4, np.nan)
        return silhouettes.frame_motion(frame, frames[0][1]) / span

    def warm_up(self) -> None:
        picture, roster = np.zeros((64, 64, 3), np.uint8), Roster(1)
        subtractor = Subtractor(picture, 0.0, roster)
        subtractor.use(subtractor.background, 0.0)
        cv2.drawMarker(picture, (32, 32), (255, 255, 255), cv2.MARKER_CROSS, 40, 6)
        for time in (0.0, 0.01):
            subtractor.step(picture, time, BODY.offsets[:, :2] + 32)
        self._describe(subtractor.figures[0], picture, np.ones(2), 0.0)


def _grey(picture: np.ndarray) -> np.ndarray:
    return pixels.to_planes(picture)[1]


def _line_up(pictures: list[np.ndarray]) -> list[np.ndarray]:
    """The pictures as the first one's camera would see them, without those that cannot be."""
    first, lined = _grey(pictures[0]), pictures[:1]
    corners = alignment.find_corners(first)
    for picture in pictures[1:]:
        motion = alignment.find_motion(first, _grey(picture), corners)
        if alignment.negligible(motion, first.shape):
            lined.append(picture)
        elif motion is not None:
            lined.append(alignment.warp(picture, cv2.invertAffineTransform(motion), pictures[0]))
    return lined

"""The silhouette cue: background subtraction, and a descriptor of the outline."""

from collections import deque
from itertools import pairwise

import cv2
import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.cues.base import Cue, Observation, Status
from kinemix.core.cues.subtraction import alignment, pixels, survey
from kinemix.core.cues.subtraction.background import Background
from kinemix.core.cues.subtraction.body import judge
from kinemix.core.cues.subtraction.figures import Figure
from kinemix.core.cues.subtraction.subtractor import Subtractor
from kinemix.core.descriptors import silhouettes
from kinemix.core.errors import KinemixError
from kinemix.core.tracking.settings import Settings
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording
from kinemix.core.video.stills import read_image


def is_still(recording: Recording) -> bool:
    """Whether a recording suits this cue. A bump or two is allowed; a pan or a shake is not."""
    planes = [_grey(pixels.reduce(frame.image)) for frame in recording.spread(9)]
    steady = [_lines_up(a, alignment.find_corners(a), b) for a, b in pairwise(planes)]
    return sum(steady) >= 0.7 * len(steady)


class SilhouetteCue(Cue):
    """Follows person `settings.person`, counted in order of appearance.

    When they have gone, a newcomer takes their place: anyone for person 1, and otherwise only
    somebody in the same colours.
    """

    def __init__(self, descriptor: str, arrays: dict[str, np.ndarray], settings: Settings) -> None:
        self._descriptor, self._arrays = silhouettes.check_descriptor(descriptor), arrays
        self._settings = settings
        self._empty = None if settings.background is None else read_image(settings.background)
        self._survey: survey.Survey | None = None
        self._subtractor: Subtractor | None = None
        self._size = (0, 0)
        self._chosen: Figure | None = None
        self._known = 0  # the highest number seen while the chosen person was there
        self._pointed: np.ndarray | None = None
        self._frames: deque[tuple[float, np.ndarray]] = deque()  # the chosen person's latest

    def preview(self, recording: Recording) -> None:
        if self._empty is not None:
            return
        pictures = [pixels.reduce(frame.image) for frame in recording.spread(survey.MOST)]
        first = _grey(pictures[0])
        corners = alignment.find_corners(first)
        pictures = [p for p in pictures if _lines_up(first, corners, _grey(p))]
        if len(pictures) >= 5:
            self._survey = survey.survey(pictures)

    def follow(self, pixel: tuple[float, float]) -> None:
        self._pointed = np.array(pixel, float)

    def observe(self, frame: Frame, expected: np.ndarray | None) -> Observation | Status:
        picture, size = pixels.reduce(frame.image), frame.image.shape[1::-1]
        if self._subtractor is None or size != self._size:
            self._subtractor, self._size = self._start(picture, frame.time), (size[0], size[1])
        zoom = np.divide(size, picture.shape[1::-1])
        joints = None if expected is None else expected / zoom
        status = self._subtractor.step(picture, frame.time, joints, self._chosen)
        figures = [figure for figure in self._subtractor.figures if figure.time == frame.time]
        self._choose([figure for figure in figures if figure.number], zoom)
        figure = self._chosen
        if figure is None or figure not in figures or not figure.number:
            return _explain(figures) if status == Status.NOBODY else status
        if (status := judge(figure.mask)) != Status.TRACKED:
            return status

        camera = Camera.usual(*self._size, self._settings.focal)
        place = figure.frame * zoom[[0, 1, 1, 0]]
        bounds = np.concatenate([-camera.centre, camera.centre]) / camera.focal
        parts = [
            silhouettes.describe(
                self._descriptor, self._arrays, picture, figure.mask, figure.frame
            ),
            silhouettes.circumstances(
                camera.normalise(place), bounds, self._motion(frame.time, place)
            ),
        ]
        return Observation(np.concatenate(parts), place[:3], mask=figure.mask * np.uint8(255))

    def _start(self, picture: np.ndarray, time: float) -> Subtractor:
        subtractor, (height, width) = Subtractor(picture, time), picture.shape[:2]
        if self._empty is not None:
            if abs(np.log(self._empty.shape[1] / self._empty.shape[0] * height / width)) > 0.03:
                raise KinemixError(f"{self._settings.background} does not have the video's shape.")
            empty = cv2.resize(pixels.reduce(self._empty), (width, height))
            subtractor.use(Background(pixels.to_planes(empty)), time)
        elif self._survey and self._survey.masks.shape[1:] == (height, width):
            subtractor.adopt(self._survey, 0, time)
        self._survey, self._chosen, self._known = None, None, 0
        return subtractor

    def _choose(self, people: list[Figure], zoom: np.ndarray) -> None:
        before, wanted = self._chosen, self._settings.person
        assert self._subtractor
        if self._pointed is not None and people:
            pixel, self._pointed = self._pointed / zoom, None
            self._chosen = min(people, key=lambda figure: _distance(figure.mask, pixel))
        elif before is None:
            self._chosen = next((figure for figure in people if figure.number == wanted), None)
        elif before not in self._subtractor.figures or not before.number:
            heirs = [
                f for f in people if f.number > self._known and (wanted == 1 or _alike(f, before))
            ]
            self._chosen = min(heirs, key=lambda figure: figure.number, default=before)
        if self._chosen in people:
            self._known = max(self._known, *(figure.number for figure in people))
        if self._chosen is not before:
            self._frames.clear()

    def _motion(self, time: float, frame: np.ndarray) -> np.ndarray:
        """The `frame_motion` over LOOK_BACK, or NaN if the person has only just been found."""
        frames = self._frames
        frames.append((time, frame))
        while len(frames) > 1 and time - frames[1][0] >= silhouettes.LOOK_BACK - 1e-3:
            frames.popleft()
        span = (time - frames[0][0]) / silhouettes.LOOK_BACK
        if not 0.5 <= span <= 2:
            return np.full(4, np.nan)
        return silhouettes.frame_motion(frame, frames[0][1]) / span


def _explain(figures: list[Figure]) -> Status:
    """Why nobody is followed, going by the largest thing that moves and is not somebody else."""
    moving = [figure for figure in figures if not figure.number and figure.travel > 3]
    if not moving:
        return Status.NOBODY
    status = judge(max(moving, key=lambda figure: figure.area).mask)
    return Status.NOT_A_PERSON if status == Status.TRACKED else status


def _alike(a: Figure, b: Figure) -> bool:
    shares = [figure.colours / (figure.colours.sum() + 1) for figure in (a, b)]
    return bool(np.minimum(*shares).sum() > 0.5)


def _distance(mask: np.ndarray, pixel: np.ndarray) -> float:
    return float(np.linalg.norm(cv2.findNonZero(mask).reshape(-1, 2) - pixel, axis=1).min())


def _grey(picture: np.ndarray) -> np.ndarray:
    """One plane of fixed mean brightness, which optical flow needs."""
    plane = pixels.to_planes(picture)[1]
    return cv2.convertScaleAbs(plane, beta=150 - float(np.median(plane[::4, ::4])))


def _lines_up(first: np.ndarray, corners: np.ndarray, other: np.ndarray) -> bool:
    return alignment.negligible(alignment.find_motion(first, other, corners), first.shape, 1.0)

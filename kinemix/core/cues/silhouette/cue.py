"""The silhouette cue: background subtraction, and a descriptor of the outline."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.body.skeleton import BODY
from kinemix.core.camera import Camera
from kinemix.core.cues.appearance import band_colours
from kinemix.core.cues.base import Cue, Detection, Observation
from kinemix.core.cues.region import Region
from kinemix.core.cues.silhouette import pixels, screening, survey
from kinemix.core.cues.silhouette.alignment import line_up
from kinemix.core.cues.silhouette.background import Background
from kinemix.core.cues.silhouette.figures import Figure
from kinemix.core.cues.silhouette.reduction import reduce_picture
from kinemix.core.cues.silhouette.subtractor import UPDATE, Subtractor
from kinemix.core.descriptors import silhouettes
from kinemix.core.errors import KinemixError
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording
from kinemix.core.video.stills import read_image

_FEWEST = 5  # pictures that line up; with fewer, a recording is tracked as if it were live
_SAME_SHAPE = 0.03  # the log ratio by which a background picture's aspect may differ
_REFRESH = 0.12  # seconds for which a person's colours and odds hold, as they change slowly
_MARGIN = 1.25  # a region's side over the figure's height
# A mask has no keypoints, so those of somebody standing serve: their heights in the region.
_STANDING = np.outer(np.repeat([-0.35, -0.25, -0.1, 0, 0, 0.2, 0.37], 2), [0, 1, 0])


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class FigureDetection(Detection):
    figure: Figure
    frames: tuple[tuple[float, np.ndarray], ...]  # the times and frames of its last LOOK_BACK
    refreshed: float  # when its colours and the figure's `person_odds` were last measured

    def coincides(self, other: Detection, shift: np.ndarray | float = 0.0) -> bool:
        return isinstance(other, FigureDetection) and other.figure is self.figure


class SilhouetteCue(Cue):
    """Sees everybody in front of a still camera at once, so that searching costs nothing."""

    sees_motion, search_cost = True, 0.0

    def __init__(self, descriptor: str, arrays: dict[str, np.ndarray], settings: Settings) -> None:
        self._descriptor, self._arrays = silhouettes.check_descriptor(descriptor), arrays
        self._settings = settings
        self._empty = None if settings.background is None else read_image(settings.background)
        self._recording: Recording | None = None
        self._subtractor: Subtractor | None = None
        self._camera, self._shot = Camera.usual(1, 1), 0
        self._picture, self._zoom = np.zeros((1, 1, 3), np.uint8), np.ones(2)
        self._people: list[Figure] = []  # in view now

    def preview(self, recording: Recording) -> None:
        self._recording = recording

    def prepare(self, frame: Frame, posed: Mapping[Detection, np.ndarray]) -> Status:
        self._picture, size = reduce_picture(frame.image), frame.image.shape[1::-1]
        changed = (*size, frame.shot) != (self._camera.width, self._camera.height, self._shot)
        if changed or not self._subtractor:
            self._camera, self._shot = (
                Camera.usual(size[0], size[1], self._settings.focal),
                frame.shot,
            )
            self._subtractor = self._start(self._picture, frame.time)
        self._zoom = np.divide(size, self._picture.shape[1::-1])
        joints = {
            d.figure: j / self._zoom for d, j in posed.items() if isinstance(d, FigureDetection)
        }
        status = self._subtractor.step(self._picture, frame.time, joints)
        self._people = [f for f in self._subtractor.figures if f.is_person and f.time == frame.time]
        return status

    def propose(self, frame: Frame, window: np.ndarray) -> list[Region]:
        return [self._region(figure) for figure in self._people]

    def detect(self, frame: Frame, region: Region) -> Detection | None:
        fitting = (f for f in self._people if self._region(f).distance(region) == 0)
        figure = next(fitting, None)
        return self._detection(figure, frame.time, None) if figure else None

    def measure(self, frame: Frame, region: Region, near: Detection) -> Detection | None:
        assert isinstance(near, FigureDetection)
        if near.figure not in self._people:
            return None
        self._people.remove(near.figure)  # the search need not find them
        return self._detection(near.figure, frame.time, near)

    def warm_up(self) -> None:
        picture = self._picture = reduce_picture(np.zeros((480, 640, 3), np.uint8))[:64, :64].copy()
        subtractor = Subtractor(picture, 0.0)
        subtractor.use(subtractor.background, 0.0)
        cv2.drawMarker(picture, (32, 32), (255, 255, 255), cv2.MARKER_CROSS, 40, 6)
        for time in (0.0, UPDATE):
            subtractor.step(
                picture, time, dict.fromkeys(subtractor.figures, BODY.offsets[:, :2] + 32)
            )
        self._describe(subtractor.figures[0], ((0.0, subtractor.figures[0].frame),))

    def _start(self, picture: np.ndarray, time: float) -> Subtractor:
        """Learn a shot's background: from the given picture, the recording, or as it goes."""
        subtractor, (height, width) = Subtractor(picture, time), picture.shape[:2]
        if self._empty is not None and self._shot == 0:
            aspect = self._empty.shape[1] / self._empty.shape[0]
            if abs(np.log(aspect * height / width)) > _SAME_SHAPE:
                raise KinemixError(f"{self._settings.background} does not have the video's shape.")
            empty = cv2.resize(reduce_picture(self._empty), (width, height))
            subtractor.use(Background(pixels.to_planes(empty)), time)
        elif self._recording:
            later = (frame for frame in self._recording.spread(survey.MOST) if frame.time > time)
            pictures = line_up([picture, *(reduce_picture(frame.image) for frame in later)])
            if len(pictures) >= _FEWEST:
                subtractor.adopt(survey.survey(pictures[: survey.MOST]), 0, time)
        return subtractor

    def _region(self, figure: Figure) -> Region:
        return Region.of(figure.frame[:2] * self._zoom, _MARGIN * figure.frame[2] * self._zoom[1])

    def _detection(self, figure: Figure, time: float, last: FigureDetection | None) -> Detection:
        earlier = last.frames if last else ()
        stale = sum(time - then >= silhouettes.LOOK_BACK - 1e-3 for then, _ in earlier)
        frames = (*earlier[max(stale - 1, 0) :], (time, figure.frame * self._zoom[[0, 1, 1, 0]]))
        seen: Observation | Status = figure.verdict
        elapsed = time - last.refreshed if last else 0.0
        if last and figure.believed and elapsed < _REFRESH:
            colours, refreshed = last.colours, last.refreshed
        else:
            colours, refreshed = band_colours(self._picture, figure.mask), time
        if seen == Status.TRACKED:
            seen = self._describe(figure, frames)
            if refreshed == time:
                screening.believe(
                    figure, silhouettes.person_odds(self._arrays, seen.descriptor), elapsed
                )
            seen = seen if figure.believed else Status.NOT_A_PERSON
        region = self._region(figure)
        keypoints = np.array([*region.centre, 1]) + region.side * _STANDING
        return FigureDetection(
            time=time,
            region=region,
            keypoints=keypoints,
            colours=colours,
            sure=True,
            observation=seen,
            figure=figure,
            frames=frames,
            refreshed=refreshed,
        )

    def _describe(
        self, figure: Figure, frames: tuple[tuple[float, np.ndarray], ...]
    ) -> Observation:
        camera, ((then, before), (time, frame)) = self._camera, (frames[0], frames[-1])
        bounds = np.array([[-camera.width, -camera.height, camera.width, camera.height]]) / 2
        span, motion = (time - then) / silhouettes.LOOK_BACK, np.full(4, np.nan)
        if 0.5 <= span <= 2:  # else the person has only just been found
            motion = silhouettes.frame_motion(frame, before) / span
        rest = silhouettes.circumstances(
            camera.normalise(frame[None]), bounds / camera.focal, motion[None]
        )
        shape = silhouettes.describe(
            self._descriptor, self._arrays, self._picture, figure.mask, figure.frame
        )
        return Observation(
            np.concatenate([shape, rest[0]]), frame[:3], mask=figure.mask * np.uint8(255)
        )

"""Tracking frame by frame, without look-ahead."""

import time
from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY, Skeleton
from kinemix.core.camera import Camera
from kinemix.core.cues.base import Observation
from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress, announcing_compilation
from kinemix.core.scene.evidence import POINT_COUNT, Evidence, Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.source import Source
from kinemix.core.scene.status import Status
from kinemix.core.solving.live import LiveGrounding, LiveWorld
from kinemix.core.tracking.choice import Choice, choose_cue
from kinemix.core.video.camera_motion import CameraMotion
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording
from kinemix.models.filter import MixtureFilter
from kinemix.models.mixture import Mixture

STAGES = ("cue", "model", "filter", "world")


@dataclass(frozen=True)
class Estimate:
    """What one frame gave."""

    time: float
    status: Status
    poses: Poses | None  # of this frame; None unless it is tracked
    observation: Observation | None
    sighting: Sightings  # one row; join these to solve the take as a whole
    timings: dict[str, float]  # seconds per stage


class Tracker:
    """Takes frames of one size in order. Construction may download and compile."""

    def __init__(
        self,
        settings: Settings | None = None,
        progress: Progress | None = None,
        choice: Choice | None = None,
    ) -> None:
        self.settings, progress = settings or Settings(), progress or Progress()
        choice = choice or choose_cue(self.settings, progress)
        self._model, self.cue = choice.model, choice.model.cue
        self._cue = choice.make_cue(self.settings)
        self._filter = _new_filter(self._model)
        self._camera: Camera | None = None
        self._expected: np.ndarray | None = None
        self._stage: LiveGrounding | None = None
        self._time = -np.inf
        with announcing_compilation(progress):
            self._cue.warm_up()
            self._warm_up()

    def _warm_up(self) -> None:
        """Load or compile the filter now, so that it does not hold up the first person's frame."""
        descriptor = self._model.basis.arrays["centre"]
        rates = self._model.rates(descriptor, np.zeros(state.SIZE))
        _new_filter(self._model).step(0.0, self._model.predict(descriptor), rates)

    @property
    def skeleton(self) -> Skeleton:
        """The person's bones. They settle in the first seconds."""
        if self._stage:
            return self._stage.skeleton
        return BODY.with_stature(self.settings.height)

    def preview(self, recording: Recording) -> None:
        """Let the cue look over a recording before its first frame, if it may look ahead."""
        if not self.settings.causal:
            self._cue.preview(recording)

    def follow(self, pixel: tuple[float, float]) -> None:
        """From the next frame on, follow whoever is at `pixel`."""
        self._cue.follow(pixel)

    def evidence(self, sightings: Sightings, source: Source | None = None) -> Evidence:
        """Joined sightings of this tracker, ready for `solve`."""
        assert self._camera, "no frame has been tracked"
        return Evidence(
            sightings, self._camera, self.cue, str(self.settings.model), source or Source()
        )

    def step(self, frame: Frame) -> Estimate:
        if self._camera is None:
            height, width = frame.image.shape[:2]
            self._camera = Camera.usual(width, height, self.settings.focal)
            self._stage = LiveGrounding(LiveWorld(self._camera), self.settings.height)
            # The silhouette cue has no pose to give while the camera moves.
            self._motion = None if self.cue == "silhouette" else CameraMotion(self._camera)
        if not frame.time > self._time:
            raise KinemixError("Each frame's time must be later than the one before.")
        self._time, clock = frame.time, [time.perf_counter()]
        seen = self._cue.observe(frame, self._expected)
        sighting = Sightings.blank(np.array([frame.time]))
        turn = self._motion.step(frame, self._expected) if self._motion else np.zeros(3)
        sighting.turn[0] = turn
        clock.append(time.perf_counter())
        if isinstance(seen, Status):
            self._expected, sighting.status[0] = None, seen
            if seen == Status.SOMEBODY_ELSE and self._stage:
                self._filter.reset()
                self._stage.reset()
            return Estimate(frame.time, seen, None, None, sighting, {"cue": clock[1] - clock[0]})

        experts, space = self._model.predict(seen.descriptor), self._model.space
        sighting.fill(0, seen.window, states := space.decode(experts))
        rates = self._model.rates(seen.descriptor, states.means[states.weights.argmax()])
        sighting.points[0] = _points(seen, self._camera)
        clock.append(time.perf_counter())
        placed = state.place(experts.means, experts.variances, self._camera.normalise(seen.window))
        posterior = self._filter.step(frame.time, Mixture(experts.weights, *placed), rates)
        clock.append(time.perf_counter())
        assert self._stage
        poses = self._stage.step(frame.time, space.decode(posterior), turn)
        self._expected = poses.pixels
        clock.append(time.perf_counter())
        timings = dict(zip(STAGES, np.diff(clock).tolist(), strict=True))
        return Estimate(frame.time, Status.TRACKED, poses, seen, sighting, timings)


def _new_filter(model: PoseModel) -> MixtureFilter:
    scales = model.space.scales.copy()
    # Contacts switch on and off. Smoothed like the pose, they would let planted feet slide.
    scales[np.r_[state.CONTACTS] - state.SIZE] *= 3.5
    return MixtureFilter(scales, state.TEMPERATURE)


def _points(seen: Observation, camera: Camera) -> np.ndarray:
    """The 2D evidence [33, 3] to keep: landmarks, or points spread along the outline."""
    if seen.landmarks is not None:
        return seen.landmarks
    points = np.zeros((POINT_COUNT, 3))
    if seen.mask is not None:
        outlines = cv2.findContours(seen.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        if outlines:
            outline = max(outlines, key=len)[:, 0]
            picked = outline[np.arange(POINT_COUNT) * len(outline) // POINT_COUNT] + 0.5
            points[:, :2], points[:, 2] = picked * camera.width / seen.mask.shape[1], 1
    return points

"""Tracking frame by frame, without look-ahead."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import cv2
import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY, Skeleton
from kinemix.core.camera import Camera
from kinemix.core.cues.base import Observation
from kinemix.core.cues.details import DetailTracker
from kinemix.core.cues.landmarks.blazepose import PEAKED, SECOND_PEAK
from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.people.identity import Person
from kinemix.core.people.live import LiveFollower
from kinemix.core.people.selection import LiveSelection, plausible_people
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.progress import Progress, announcing_compilation
from kinemix.core.scene.evidence import POINT_COUNT, Evidence, Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.source import Source
from kinemix.core.scene.status import Status
from kinemix.core.solving.arms import ArmSolver, warm_up_arms
from kinemix.core.solving.face import LiveFace
from kinemix.core.solving.live import LiveGrounding, LiveWorld
from kinemix.core.tracking.choice import Choice, choose_cue
from kinemix.core.video.camera_motion import CameraMotion
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording
from kinemix.models.factored_filter import FactoredFilter

STAGES = ("cue", "model", "filter", "world")
_CLICKED = 0.15  # sides of a person's window within which a pixel is on them


@dataclass(frozen=True)
class PersonEstimate:
    """One person in one frame."""

    poses: Poses
    skeleton: Skeleton  # it settles in their first seconds
    sighting: Sightings  # one row
    observation: Observation
    tracklet: Tracklet = field(repr=False)


@dataclass(frozen=True)
class Estimate:
    """What one frame gave: of the person who is followed, and in `people` of everybody."""

    time: float
    status: Status
    poses: Poses | None  # of this frame; None unless it is tracked
    observation: Observation | None
    sighting: Sightings  # one row; join these to solve the take as a whole
    timings: dict[str, float]  # seconds per stage
    person: int | None = None  # the id of whoever is followed, in view or not
    people: dict[int, PersonEstimate] = field(default_factory=dict)  # everybody in view, by id


class Tracker:
    """Takes frames of one size in order. Construction may download and compile."""

    def __init__(
        self,
        settings: Settings | None = None,
        progress: Progress | None = None,
        choice: Choice | None = None,
    ) -> None:
        self.settings, progress = settings or Settings(), progress or Progress()
        self.choice = choice or choose_cue(self.settings, progress)
        self._model, self.cue = self.choice.model, self.choice.model.cue
        self._cue = self.choice.make_cue(self.settings)
        self._follower = LiveFollower(self._cue, self.settings.quality == "best")
        self._selection = LiveSelection(self.settings.person, self.settings.successors)
        self._camera: Camera | None = None
        self._filters: dict[Tracklet, tuple[FactoredFilter, list[DetailTracker]]] = {}
        self._groundings: dict[Person, tuple[LiveGrounding, ArmSolver, LiveFace]] = {}
        self._people: dict[int, PersonEstimate] = {}  # of the last frame
        self._followed: Person | None = None
        self._time, self._shot, self._timings = -np.inf, -1, dict.fromkeys(STAGES, 0.0)
        # The person's bones. They settle in the first seconds.
        self.skeleton = BODY.with_stature(self.settings.height)
        with announcing_compilation(progress):
            self._cue.warm_up()
            self._warm_up()

    def _warm_up(self) -> None:
        """Load or compile the kernels now, so that they do not hold up the first person's frame."""
        descriptor = self._model.basis.arrays["centre"]
        rates = self._model.rates(descriptor, np.zeros(state.SIZE))
        posterior = _new_filter(self._model).step(0.0, self._model.predict(descriptor), rates)
        grounding = LiveGrounding(LiveWorld(Camera.usual(64, 64)), self.settings.height)
        grounding.step(0.0, self._model.space.decode(posterior), np.zeros(3))
        self.choice.blank(np.zeros(1))
        warm_up_arms(self.settings.hands)
        if self.settings.face:
            LiveFace.warm_up()

    def preview(self, recording: Recording) -> None:
        """Let the cue look over a recording before its first frame, if it may look ahead."""
        if not self.settings.causal:
            self._cue.preview(recording)

    def select(self, person: int | None) -> None:
        """From the next frame on, follow the person with this id and nobody else.

        With None, or an id that is no longer known, the tracker chooses again.
        """
        known = self._follower.identities.people
        self._selection.hold(next((other for other in known if other.id == person), None))

    def follow(self, pixel: tuple[float, float]) -> None:
        """From the next frame on, follow whoever is at `pixel`, if anybody is."""
        apart = {
            id_: np.linalg.norm(seen.poses.pixels - pixel, axis=1).min()
            / seen.observation.window[2]
            for id_, seen in self._people.items()
        }
        if apart and min(apart.values()) < _CLICKED:
            self.select(min(apart, key=apart.__getitem__))

    def reset_face(self) -> None:
        """Take everybody's face in the next second as their neutral one."""
        for *_, face in list(self._groundings.values()):
            face.reset()

    def evidence(self, sightings: Sightings, source: Source | None = None) -> Evidence:
        """Joined sightings of this tracker, ready for `solve`."""
        assert self._camera, "no frame has been tracked"
        return Evidence(
            sightings, self._camera, self.cue, str(self.settings.model), source or Source()
        )

    def step(self, frame: Frame) -> Estimate:
        if not frame.time > self._time:
            raise KinemixError("Each frame's time must be later than the one before.")
        self._time, self._timings = frame.time, dict.fromkeys(STAGES, 0.0)
        if frame.shot != self._shot:
            self._start_shot(frame)
        with self._timing("cue"):
            posed = {seen.tracklet: seen.poses.pixels for seen in self._people.values()}
            status = self._follower.step(frame, posed)
            known = plausible_people(self._follower.identities.people, len(frame.image))
            seen = {
                person: self._follower.carriers[person.tracklets[-1]].observe(frame)
                for person in known
                if person.tracklets[-1].open
            }
            before, chosen = self._followed, self._selection.update(known, frame.time)
            blank = self._blank_row(frame)
        self._people = {
            person.id: self._estimate(frame, person, observation, blank)
            for person, observation in seen.items()
            if isinstance(observation, Observation)
        }
        self._followed = chosen or before
        own, id_ = (self._people.get(chosen.id), chosen.id) if chosen else (None, None)
        if chosen and before not in (None, chosen) and before in known:
            status, own = Status.SOMEBODY_ELSE, None  # so that their motions are never joined
        elif chosen and isinstance(reason := seen.get(chosen), Status):
            status = reason
        rest = self._timings, id_, self._people
        if own is None:
            blank.status[0] = status
            return Estimate(frame.time, status, None, None, blank, *rest)
        self.skeleton = own.skeleton
        return Estimate(frame.time, Status.TRACKED, own.poses, own.observation, own.sighting, *rest)

    def _start_shot(self, frame: Frame) -> None:
        if self._camera is None:
            height, width = frame.image.shape[:2]
            self._camera = Camera.usual(width, height, self.settings.focal)
            self._world = LiveWorld(self._camera)
        else:
            self._world.cut()
        self._shot, self._groundings, self._people = frame.shot, {}, {}
        # A cue that finds people by their motion has no pose to give while the camera moves.
        self._motion = None if self._cue.sees_motion else CameraMotion(self._camera)

    def _blank_row(self, frame: Frame) -> Sightings:
        """An untracked row with what everybody shares: the shot and the camera's turn."""
        row = self.choice.blank(np.array([frame.time]))
        row.shot[0] = frame.shot
        if self._motion:
            main = self._followed and self._people.get(self._followed.id)
            row.turn[0] = self._motion.step(frame, main.poses.pixels if main else None)
        return row

    def _estimate(
        self, frame: Frame, person: Person, seen: Observation, blank: Sightings
    ) -> PersonEstimate:
        assert self._camera
        tracklet, model, sighting = person.tracklets[-1], self._model, blank.copy()
        if tracklet not in self._filters:
            self._filters = {t: kept for t, kept in self._filters.items() if t.open}
            self._filters[tracklet] = _new_filter(model), [make() for make in self.choice.details]
        if person not in self._groundings:
            known = self._follower.identities.people
            self._groundings = {p: kept for p, kept in self._groundings.items() if p in known}
            arms = ArmSolver(self._camera, self.evidence(blank).point_kind)
            grounding = LiveGrounding(self._world, self.settings.height)
            self._groundings[person] = grounding, arms, LiveFace()
        mixture_filter, details = self._filters[tracklet]
        grounding, arms, face = self._groundings[person]
        with self._timing("cue"):
            _keep_points(sighting, seen, self._camera)
            for detail in details:
                for name, row in detail.step(frame, sighting.points[0]).items():
                    getattr(sighting, name)[0] = row
        with self._timing("model"):
            experts = model.predict(seen.descriptor)
            sighting.fill(0, seen.window, states := model.space.decode(experts))
            rates = model.rates(seen.descriptor, states.best())
        with self._timing("filter"):
            window = self._camera.normalise(seen.window)
            posterior = mixture_filter.step(frame.time, state.placed(experts, window), rates)
        with self._timing("world"):
            turn = sighting.turn[0].astype(float)
            poses = grounding.step(frame.time, model.space.decode(posterior), turn)
            poses = arms.step(poses, sighting, grounding.skeleton)
            poses = face.step(poses, sighting, self._camera)
        return PersonEstimate(poses, grounding.skeleton, sighting, seen, tracklet)

    @contextmanager
    def _timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._timings[stage] += time.perf_counter() - start


def _new_filter(model: PoseModel) -> FactoredFilter:
    scales = model.space.scales.copy()
    # Contacts switch on and off. Smoothed like the pose, they would let planted feet slide.
    scales[np.r_[state.CONTACTS] - state.SIZE] *= 3.5
    return FactoredFilter(scales, state.TEMPERATURE)


def _keep_points(sighting: Sightings, seen: Observation, camera: Camera) -> None:
    """Store the 2D evidence: landmarks, or points spread along the outline."""
    if seen.landmarks is not None:
        sighting.points[0] = seen.landmarks[:, :3]
        sighting.second_peaks[0] = seen.landmarks[PEAKED, SECOND_PEAK]
    elif seen.mask is not None:
        outlines = cv2.findContours(seen.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        outline = max(outlines, key=len)[:, 0]
        picked = outline[np.arange(POINT_COUNT) * len(outline) // POINT_COUNT] + 0.5
        sighting.points[0, :, :2] = picked * camera.width / seen.mask.shape[1]
        sighting.points[0, :, 2] = 1

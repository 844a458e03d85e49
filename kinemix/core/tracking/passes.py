"""The two ways through a recording: every frame by the live tracker, or keyframes only."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.cues.base import Observation
from kinemix.core.cues.landmarks.ahead import Keyframer
from kinemix.core.cues.landmarks.history import describe_at, interpolate
from kinemix.core.cues.landmarks.sights import Key, sights
from kinemix.core.cues.model import PoseModel
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.solving.solve import solve
from kinemix.core.tracking.choice import Choice
from kinemix.core.tracking.live import Tracker
from kinemix.core.tracking.tape import Tape
from kinemix.core.video.camera_motion import CameraMotion
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording
from kinemix.models.rows import chunks

Develop = Callable[[], np.ndarray]
Watch = Callable[[float, Observation], None]


class Pass(ABC):
    """Takes a recording's frames in order."""

    sparse = False  # whether frames that are dear to decode may come without their picture

    @abstractmethod
    def add(self, time: float, develop: Develop | None) -> None: ...

    @abstractmethod
    def follow(self, pixel: tuple[float, float]) -> None:
        """From the next frame on, follow whoever is at `pixel`."""

    @abstractmethod
    def tracks(self) -> Iterator[Track]:
        """What there is so far, for each person who was seen. Each is solved as it is taken."""

    def finish(self) -> None:  # noqa: B027
        """There are no more frames."""

    def reason(self) -> Status:
        """The commonest reason why a frame was not tracked."""
        return Status.NOBODY


class EveryFrame(Pass):
    """Runs the live tracker on each frame."""

    def __init__(
        self, recording: Recording, settings: Settings, choice: Choice, watch: Watch | None
    ) -> None:
        self._tracker, self._watch = Tracker(settings, None, choice), watch
        self._tracker.preview(recording)
        self._tape = Tape(self._tracker, recording)

    def add(self, time: float, develop: Develop | None) -> None:
        assert develop
        self._tape.add(estimate := self._tracker.step(Frame(time, develop())))
        if estimate.observation and self._watch:
            self._watch(time, estimate.observation)

    def follow(self, pixel: tuple[float, float]) -> None:
        self._tracker.follow(pixel)

    def tracks(self) -> Iterator[Track]:
        if track := self._tape.track():
            yield track

    def reason(self) -> Status:
        return Status(int(np.bincount(self._tape.sightings.status).argmax()))


class Keyframes(Pass):
    """Runs the landmark network on keyframes, and describes each frame from both sides."""

    sparse = True

    def __init__(
        self, recording: Recording, settings: Settings, choice: Choice, everyone: bool
    ) -> None:
        assert choice.networks
        number = None if everyone else settings.person
        self._keyframer = Keyframer(choice.networks, number, settings.successors)
        self._settings, self._model, self._source = settings, choice.model, recording.source
        self._camera = Camera.usual(recording.width, recording.height, settings.focal)
        self._motion = CameraMotion(self._camera)
        self._times: list[float] = []
        self._turns: list[np.ndarray] = []  # of (time, x, y, z)
        self._keys, self._finished = self._keyframer.keys, False

    def follow(self, pixel: tuple[float, float]) -> None:
        self._keyframer.crowd.point_at(pixel)

    def add(self, time: float, develop: Develop | None) -> None:
        self._times.append(time)
        if develop:
            self._steady(self._keyframer.add(time, develop))

    def finish(self) -> None:
        self._steady(self._keyframer.finish())
        del self._keyframer  # with its networks and pictures, before solving needs the memory
        self._finished = True

    def _steady(self, frame: Frame | None) -> None:
        if frame:
            people = [person for person in self._keyframer.crowd.wanted if person.followed]
            pixels = people[0].landmarks.points[:, :2] if people else None
            self._turns.append(np.array([frame.time, *self._motion.step(frame, pixels)]))

    def tracks(self) -> Iterator[Track]:
        settings = self._settings
        for take in sorted(self._keys):
            sightings = self._sightings(self._keys[take])
            if self._finished:
                del self._keys[take]  # an hour's keys take 70 MB
            if sightings.tracked.any():
                seen = sightings, self._camera, "landmarks", str(settings.model), self._source
                yield solve(Evidence(*seen), height=settings.height, focal=settings.focal)

    def _sightings(self, keys: list[Key]) -> Sightings:
        sightings, turns = Sightings.blank(np.array(self._times)), np.array(self._turns)
        time = sightings.time
        if turns[:, 1:].any():
            from scipy.spatial.transform import Rotation, Slerp

            between = Slerp(turns[:, 0], Rotation.from_rotvec(turns[:, 1:]))
            sightings.turn[:] = between(time.clip(turns[0, 0], turns[-1, 0])).as_rotvec()
        for times, points in sights(keys, time[-1]):
            first, stop = np.searchsorted(time, [times[0] - 1e-9, times[-1] + 1e-9])
            for part in chunks(stop - first, 500):
                record_landmarks(
                    sightings, np.r_[part] + first, times, points, self._camera, self._model
                )
        changes = np.searchsorted(time, [key.time for key in keys if key.newcomer])
        sightings.status[np.maximum(changes - 1, 0)] = Status.SOMEBODY_ELSE
        return sightings


def record_landmarks(
    sightings: Sightings,
    rows: np.ndarray,
    times: np.ndarray,
    points: np.ndarray,
    camera: Camera,
    model: PoseModel,
) -> None:
    """Fill those of `rows` that the landmarks `points` [K, 33, 3] at `times` [K] reach."""
    sightings.points[rows] = interpolate(times, points, sightings.time[rows])
    rows = rows[sightings.points[rows, :, 2].any(1)]
    if len(rows):
        descriptors, windows = describe_at(times, points, sightings.time[rows], camera)
        sightings.fill(rows, windows, model.space.decode(model.predict(descriptors)))

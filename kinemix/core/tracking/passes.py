"""The two ways through a recording: every frame by the live tracker, or keyframes only."""

from collections.abc import Callable

import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.cues.base import Observation, Status
from kinemix.core.cues.landmarks.ahead import Keyframer
from kinemix.core.cues.landmarks.history import describe_at, interpolate
from kinemix.core.cues.landmarks.sights import Key, sights
from kinemix.core.finishing.solve import solve
from kinemix.core.tracking.camera_motion import CameraMotion
from kinemix.core.tracking.choice import Choice
from kinemix.core.tracking.evidence import Evidence, Sightings
from kinemix.core.tracking.live import Estimate, Tracker
from kinemix.core.tracking.poses import Poses
from kinemix.core.tracking.settings import Settings
from kinemix.core.tracking.track import Track
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording

Develop = Callable[[], np.ndarray]
Watch = Callable[[float, Observation], None]
_CHUNK = 1000  # rows


class EveryFrame:
    """Runs the live tracker on each frame of a recording or, if that is None, of a camera."""

    sparse = False

    def __init__(
        self, recording: Recording | None, settings: Settings, choice: Choice, watch: Watch | None
    ) -> None:
        self._tracker, self._settings, self._watch = (
            Tracker(settings, None, choice),
            settings,
            watch,
        )
        self._source = str(recording.path) if recording else ""
        if recording and not settings.causal:
            self._tracker.preview(recording)
        self.follow, self.finish = self._tracker.follow, self._tracker.close
        self._sightings: list[Sightings] = []
        self._poses: list[Poses] = []
        self._count = 0

    def add(self, time: float, develop: Develop | None) -> Estimate:
        assert develop
        estimate = self._tracker.step(Frame(time, develop()))
        row, self._count = self._count % _CHUNK, self._count + 1
        if row == 0:
            self._sightings.append(Sightings.blank(np.zeros(_CHUNK)))
            self._poses.append(Poses.empty(_CHUNK * self._settings.causal))
        self._sightings[-1][-_CHUNK:].put(slice(row, row + 1), estimate.sighting)
        if estimate.poses and self._settings.causal:
            self._poses[-1].put(row, estimate.poses)
        if estimate.observation and self._watch:
            self._watch(time, estimate.observation)
        return estimate

    def tracks(self) -> list[Track]:
        if not self._count:
            return []
        self._sightings = [Sightings.join(self._sightings)]
        sightings, settings = self._sightings[0][: self._count], self._settings
        if not sightings.tracked.any():
            return []
        evidence = self._tracker.evidence(sightings, self._source)
        if not settings.causal:
            return [solve(evidence, height=settings.height, focal=settings.focal)]
        poses = Poses.join(self._poses)[: self._count]
        poses.hold_still(np.flatnonzero(sightings.tracked))
        poses.rebuild(self._tracker.offsets)
        return [Track(evidence, poses, self._tracker.offsets, evidence.camera.focal, causal=True)]

    def reason(self) -> Status:
        """The commonest reason why a frame was not tracked."""
        statuses = np.concatenate([part.status for part in self._sightings])[: self._count]
        return Status(int(np.bincount(statuses).argmax()))


class Keyframes:
    """Runs the landmark network on keyframes, and describes each frame from both sides."""

    sparse = True

    def __init__(
        self, recording: Recording, settings: Settings, choice: Choice, everyone: bool
    ) -> None:
        assert choice.networks
        self._keyframer = Keyframer(
            choice.networks, None if everyone else settings.person, settings.successors
        )
        self._settings, self._model, self._source = settings, choice.model, str(recording.path)
        self._camera = Camera.usual(recording.width, recording.height, settings.focal)
        self._motion = CameraMotion(self._camera)
        self._times: list[float] = []
        self._turns: list[np.ndarray] = []  # of (time, x, y, z)
        self._keys = self._keyframer.keys

    def follow(self, pixel: tuple[float, float]) -> None:
        self._keyframer.crowd.point_at(pixel)

    def add(self, time: float, develop: Develop | None) -> None:
        self._times.append(time)
        if develop:
            self._steady(self._keyframer.add(time, develop))

    def finish(self) -> None:
        self._steady(self._keyframer.finish())
        del self._keyframer  # with its networks and pictures, before solving needs the memory

    def _steady(self, frame: Frame | None) -> None:
        if frame:
            people = [person for person in self._keyframer.crowd.wanted if person.followed]
            pixels = people[0].landmarks.points[:, :2] if people else None
            self._turns.append(np.array([frame.time, *self._motion.step(frame, pixels)]))

    def tracks(self) -> list[Track]:
        settings, tracks = self._settings, []
        for _, keys in sorted(self._keys.items()):
            sightings = self._sightings(keys)
            if sightings.tracked.any():
                evidence = Evidence(
                    sightings, self._camera, "landmarks", str(settings.model), self._source
                )
                tracks.append(solve(evidence, height=settings.height, focal=settings.focal))
        return tracks

    def _sightings(self, keys: list[Key]) -> Sightings:
        sightings, turns = Sightings.blank(np.array(self._times)), np.array(self._turns)
        time = sightings.time
        if turns[:, 1:].any():
            from scipy.spatial.transform import Rotation, Slerp

            between = Slerp(turns[:, 0], Rotation.from_rotvec(turns[:, 1:]))
            sightings.turn[:] = between(time.clip(turns[0, 0], turns[-1, 0])).as_rotvec()
        for times, points in sights(keys, time[-1]):
            first, stop = np.searchsorted(time, [times[0] - 1e-9, times[-1] + 1e-9])
            for start in range(first, stop, _CHUNK):
                rows = np.arange(start, min(start + _CHUNK, stop))
                sightings.points[rows] = interpolate(times, points, time[rows])
                rows = rows[sightings.points[rows, :, 2].any(1)]
                descriptors, windows = describe_at(times, points, time[rows], self._camera)
                sightings.fill(
                    rows, windows, self._model.space.decode(self._model.predict(descriptors))
                )
        changes = np.searchsorted(time, [key.time for key in keys if key.newcomer])
        sightings.status[np.maximum(changes - 1, 0)] = Status.SOMEBODY_ELSE
        return sightings

    def reason(self) -> Status:
        return Status.NOBODY

"""A recording under the landmarks cue: keyframes only, and each frame described from both sides."""

from array import array
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np

from kinemix.core import cores
from kinemix.core.body.resample import nearest_rows
from kinemix.core.camera import Camera
from kinemix.core.cues.base import Detection
from kinemix.core.cues.landmarks.blazepose import PEAKED, SECOND_PEAK
from kinemix.core.cues.landmarks.carrier import LandmarkDetection
from kinemix.core.cues.landmarks.crossings import uncross
from kinemix.core.cues.landmarks.history import describe_at, interpolate
from kinemix.core.cues.landmarks.sides import untangle
from kinemix.core.cues.model import PoseModel
from kinemix.core.people.identity import Person
from kinemix.core.people.keyframes import KeyframeFollower
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.choice import Choice
from kinemix.core.tracking.details import DetailRunner
from kinemix.core.tracking.gathering import Gathering
from kinemix.core.video.ahead import read_ahead
from kinemix.core.video.camera_motion import CameraMotion
from kinemix.core.video.frame import Frame, Latent
from kinemix.core.video.recording import Recording
from kinemix.models.rows import chunks

_BLINK = 0.21  # seconds; a gap between two tracklets is no worse than one between keyframes
_OVERHANG = 0.12  # seconds by which a shot may reach beyond the frames that were decoded
_LEAD = 32  # frames decoded ahead, so that a burst of looks does not leave the decoder idle
_CHUNK = 250  # rows that are described at a time
_CONTEXT = 6  # keys on either side that decide left and right for the detail trackers


class KeyframedPass(Gathering):
    def __init__(self, recording: Recording, settings: Settings, choice: Choice) -> None:
        self.settings, self._choice, self._source = settings, choice, recording.source
        self._lens = Camera.usual(recording.width, recording.height, settings.focal)
        cue, thorough = choice.make_cue(settings), settings.quality == "best"
        expired = self._track_details if choice.details else None
        self._follower = KeyframeFollower(cue, thorough, self._track_camera, expired)
        self._times, self._shots = array("d"), array("i")
        self._motions: dict[int, CameraMotion] = {}
        self._turns: dict[int, list[np.ndarray]] = defaultdict(list)  # (time, x, y, z) by shot
        self._details = DetailRunner(choice.details)

    def frames(self, recording: Recording) -> Generator[Latent, None, None]:
        """The frames, decoded ahead, and all with pictures only while that is wanted.

        The wish reaches the decoder a fixed number of frames later, so that results do not depend
        on which thread is faster.
        """
        rough = not self._choice.details and self.settings.quality != "best"
        lead = _LEAD if rough else _LEAD // 2  # as many pictures, since none is passed over
        sparse = deque([False] * lead)

        def decoded() -> Iterator[Latent]:
            for latent in recording.latents(lambda: sparse[0], rough):
                yield latent
                sparse.popleft()

        with closing(read_ahead(decoded(), lead)) as frames:
            for latent in frames:
                yield latent
                sparse.append(not (self._choice.details or self._follower.wants_every_frame))

    def add_frame(self, latent: Latent) -> None:
        self._times.append(latent.time)
        self._shots.append(latent.shot)
        if latent.develop:
            self._follower.add(latent)

    def finish(self) -> None:
        self._follower.finish()
        self._details.finish()
        self.finished = True

    def _track_camera(self, frame: Frame) -> None:
        if frame.shot not in self._motions:
            self._motions = {frame.shot: CameraMotion(self._lens)}
        main = max(self._follower.followed, key=lambda t: t.prominence, default=None)
        turn = self._motions[frame.shot].step(frame, main.last.keypoints[:, :2] if main else None)
        self._turns[frame.shot].append(np.array([frame.time, *turn]))

    def _track_details(self, latent: Latent) -> None:
        """Run the detail trackers on a frame whose keys can no longer change."""
        time, develop, shot = latent
        present = [t for t in self._follower.recent(time) if t.start <= time <= t.end]
        if not (develop and present):
            return
        points = {}
        for tracklet in present:
            at = bisect_left(tracklet.keys, time, key=lambda key: key.time)
            keys = _landmarks(tracklet.keys[max(at - _CONTEXT, 0) : at + _CONTEXT])
            points[tracklet] = interpolate(*keys, np.array([time]))[0, :, :3]
        self._details.add(Frame(time, develop(), shot), points)

    def evidence(self, person: Person) -> Evidence:
        sightings = self._choice.blank(np.array(self._times))
        sightings.shot[:] = self._shots
        time = sightings.time
        for shot, turns in self._turns.items():
            rows = slice(*np.searchsorted(sightings.shot, [shot, shot + 1]))
            sightings.turn[rows] = _turns_at(np.array(turns), time[rows])
        for shot, keys in _unbroken(person.tracklets):
            first, stop = np.searchsorted(sightings.shot, [shot, shot + 1])
            times, points = _landmarks(keys)
            times, points = _reaching(times, uncross(times, points), time[first], time[stop - 1])
            first, stop = np.searchsorted(time, [times[0] - 1e-9, times[-1] + 1e-9])
            parts = [np.r_[part] + first for part in chunks(stop - first, _CHUNK)]
            record = partial(
                record_landmarks,
                sightings,
                times=times,
                points=points,
                camera=self._lens,
                model=self._choice.model,
            )
            with ThreadPoolExecutor(min(cores.available(), 4), "describing") as pool:
                list(pool.map(record, parts))
        for tracklet in person.tracklets:
            # High frame rates were thinned out.
            self._details.rows(tracklet).copy_to(sightings, time, between=True)
        return Evidence(sightings, self._lens, "landmarks", str(self.settings.model), self._source)

    def _tracklets(self) -> Sequence[Tracklet]:
        return self._follower.tracklets

    def _seconds(self) -> float:
        return self._times[-1] - self._times[0]

    def _camera(self) -> Camera:
        return self._lens

    def _release(self) -> None:
        for tracklet in self._follower.tracklets:
            del tracklet.keys[:-1]  # an hour's take 70 MB
        self._details.clear()


def record_landmarks(
    sightings: Sightings,
    rows: np.ndarray,
    times: np.ndarray,
    points: np.ndarray,
    camera: Camera,
    model: PoseModel,
) -> None:
    """Fill those of `rows` that the landmarks `points` [K, 33, C] at `times` [K] reach."""
    sightings.points[rows] = interpolate(times, points, sightings.time[rows])[..., :3]
    rows = rows[sightings.points[rows, :, 2].any(1)]
    if len(rows):
        descriptors, windows = describe_at(times, points, sightings.time[rows], camera)
        sightings.fill(rows, windows, model.space.decode(model.predict(descriptors)))
        if sightings.second_peaks.size:
            nearest = points[nearest_rows(times, sightings.time[rows])]
            sightings.second_peaks[rows] = nearest[:, PEAKED, SECOND_PEAK]


def _unbroken(tracklets: Sequence[Tracklet]) -> Iterator[tuple[int, list[Detection]]]:
    """The shot and the keys of each run of one person's tracklets that follow closely."""
    shot, keys = tracklets[0].shot, list(tracklets[0].keys)
    for tracklet in tracklets[1:]:
        later = [key for key in tracklet.keys if key.time > keys[-1].time]
        if later and (tracklet.shot != shot or later[0].time - keys[-1].time > _BLINK):
            yield shot, keys
            shot, keys = tracklet.shot, []
        keys += later
    yield shot, keys


def _landmarks(keys: Sequence[Detection]) -> tuple[np.ndarray, np.ndarray]:
    """The times [K] and landmarks [K, 33, 8] of keys, with left and right made consistent."""
    times = np.array([key.time for key in keys])
    points = np.array([key.points for key in keys if isinstance(key, LandmarkDetection)])
    return times, untangle(times, points)


def _reaching(
    times: np.ndarray, points: np.ndarray, start: float, end: float
) -> tuple[np.ndarray, np.ndarray]:
    """The keys, carried on in a straight line to either end of their shot if that is close."""
    for edge, near in ((end, -1), (start, 0)):
        if 0 < abs(edge - times[near]) < _OVERHANG:
            mirrored = np.clip([2 * times[near] - edge], times[0], times[-1])
            key = points[near].copy()
            key[:, :2] += (key - interpolate(times, points, mirrored)[0])[:, :2]
            at = len(times) if near else 0
            times, points = np.insert(times, at, edge), np.insert(points, at, key, 0)
    return times, points


def _turns_at(turns: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The camera's turns [N, 3] at `time` [N], between those measured as (time, x, y, z) [K, 4]."""
    if not turns[:, 1:].any():
        return np.zeros((len(time), 3))
    from scipy.spatial.transform import Rotation, Slerp

    between = Slerp(turns[:, 0], Rotation.from_rotvec(turns[:, 1:]))
    return between(time.clip(turns[0, 0], turns[-1, 0])).as_rotvec()

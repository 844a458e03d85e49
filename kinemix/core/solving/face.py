"""The face's part of a pose, after the body is solved: the head's rotation, and expressions.

Where the face is not seen, expressions fade to neutral and the head to the body's estimate.
"""

from dataclasses import replace

import numpy as np
from numba import njit

from kinemix.core.body import expressions
from kinemix.core.body.quaternions import to_vector
from kinemix.core.body.resample import native_rate
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.body.skeleton import BODY, SHOULDERS
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.cues.face import points
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.track import Track
from kinemix.core.solving.desk import LivePitchError, shot_pitch_error
from kinemix.core.solving.face_weights import weigh
from kinemix.core.solving.neutral import Neutral
from kinemix.models.rows import chunks

_NECK, _HEAD = BODY.index["Neck"], BODY.index["Head"]
_NECK_AXIS = unit(BODY.offsets[_HEAD])  # a twist about it leaves the head where it is
_OF_MOUTH = np.array([name.startswith(("jaw", "mouth")) for name in expressions.NAMES])
_FADE = 0.25  # seconds over which the face's estimate gives way, and returns
_MEMORY = 0.25  # seconds over which changes within the noise are smoothed
_TURN_NOISE, _MEASURE_NOISE = np.radians(0.5), 0.35  # radians; millimetres
_CREDIBLE = np.radians(75)  # from the body's estimate; further off, it is no face of this head
_LONGEST_FRAME = 0.2  # seconds that one frame may count for


def with_expressions(poses: Poses, sightings: Sightings) -> Poses:
    """`poses` of a whole take with their `face`, if that was asked for."""
    if not sightings.face_measures.size:
        return poses
    face = np.zeros((len(sightings), len(expressions.NAMES)), np.float32)
    seen = np.flatnonzero(sightings.face_seen)
    if not len(seen):
        return replace(poses, face=face)
    time, turns = sightings.time[seen], from_vector(sightings.face_turn[seen])
    mouth, neutral = sightings.face_points[seen, points.MOUTH[0], 2] > 0, Neutral()
    measures = sightings.face_measures[seen].astype(float)
    neutral.add(measures, turns, mouth, 1 / native_rate(sightings.time))
    measures = _steady(time, measures[..., None], _MEASURE_NOISE)[..., 0]
    weights = weigh(measures, neutral.measures, turns)
    for columns, rows in ((~_OF_MOUTH, slice(None)), (_OF_MOUTH, mouth)):
        face[:, columns] = _bridge(sightings.time, time[rows], weights[rows][:, columns])
    return replace(poses, face=face)


def turn_heads(track: Track, rows: range, poses: Poses) -> None:
    """Turn the heads of `poses`, for `rows` of one shot, as their faces were seen; level them."""
    sightings = track.evidence.sightings[rows.start : rows.stop]
    shot, time = int(sightings.shot[0]), sightings.time
    if len(seen := np.flatnonzero(sightings.face_seen)):
        camera = track.views[0].shots[shot].camera
        turns = _in_world(poses.view[seen], poses.pixels[seen], sightings, seen, camera)
        turns = _steady(time[seen], turns.reshape(-1, 1, 9), _TURN_NOISE)
        offsets = _bridge(time, time[seen], _offsets(poses.rotations[seen, _HEAD], turns))
        for part in chunks(len(rows)):
            _turn(poses.rotations[part], offsets[part])
    _lower(poses.rotations, shot_pitch_error(track, shot))


class LiveFace:
    """One person's head and face from the past alone. Another thread may call `reset`."""

    def __init__(self) -> None:
        self._neutral, self._pitch_error = Neutral(), LivePitchError()
        self._time = self._seen = -np.inf
        self._turn, self._measures = np.zeros((1, 9)), np.zeros((len(points.MEASURES), 1))
        self._offset, self._weights = np.zeros((1, 3)), np.zeros(len(expressions.NAMES), np.float32)
        self._presence = np.zeros(2)  # of the face, and of its mouth

    def reset(self) -> None:
        """Take the next second's face as the neutral one."""
        self._neutral.reset()

    @staticmethod
    def warm_up() -> None:
        """Load or compile now, so that the first face does not wait."""
        _restrain(np.zeros((1, 1)), np.zeros((1, 1)), 0.0, 1.0)

    def step(self, poses: Poses, sighting: Sightings, camera: Camera) -> Poses:
        """One frame's `poses` with the face of its `sighting`, a single row."""
        time = float(sighting.time[0])
        elapsed, self._time = time - self._time, time
        if sighting.face_measures.size:
            poses = replace(poses, face=self._follow(poses, sighting, camera, elapsed))
        seconds = min(elapsed, _LONGEST_FRAME)
        _lower(poses.rotations, self._pitch_error.step(poses.rotations[_HEAD], sighting, seconds))
        return poses

    def _follow(
        self, poses: Poses, sighting: Sightings, camera: Camera, elapsed: float
    ) -> np.ndarray:
        """Turn the head in place, and return the weights [F]."""
        seen = sighting.face_seen[0]
        mouth = seen and sighting.face_points[0, points.MOUTH[0], 2] > 0
        if seen:
            turns, measures = from_vector(sighting.face_turn), sighting.face_measures.astype(float)
            self._neutral.follow(measures, turns, np.array([mouth]), min(elapsed, _LONGEST_FRAME))
            since, self._seen = self._time - self._seen, self._time
            before, self._measures = self._measures, measures.reshape(-1, 1)
            _restrain(self._measures, before, since, _MEASURE_NOISE)
            weights = weigh(self._measures.T, self._neutral.measures, turns)[0]
            np.copyto(self._weights, weights, where=mouth | ~_OF_MOUTH)
            turn = _in_world(poses.view[None], poses.pixels[None], sighting, np.array([0]), camera)
            before, self._turn = self._turn, turn.reshape(1, 9)
            _restrain(self._turn, before, since, _TURN_NOISE)
            self._offset = _offsets(poses.rotations[None, _HEAD], self._turn)
        self._presence = (self._presence + np.where([seen, mouth], 1, -1) * elapsed / _FADE).clip(
            0, 1
        )
        _turn(poses.rotations[None], self._offset * self._presence[0])
        return (self._weights * self._presence[_OF_MOUTH.astype(int)]).astype(np.float32)


def _in_world(
    views: np.ndarray, pixels: np.ndarray, sightings: Sightings, rows: np.ndarray, camera: Camera
) -> np.ndarray:
    """World rotations [M, 3, 3] of the faces in `rows`, whose poses have `views` and `pixels`."""
    centres = (
        pixels[:, SHOULDERS].mean(1),
        sightings.face_points[rows, points.RIGID[:, None], :2].mean(0),
    )
    body, face = ray_frame(camera.normalise(np.array(centres, float)))
    return (
        views @ body.swapaxes(1, 2) @ face @ points.FACING @ from_vector(sightings.face_turn[rows])
    )


def _offsets(heads: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Rotation vectors [M, 3] from `heads` [M, 3, 3] to `turns`, in each head's own frame."""
    offsets = to_vector(heads.swapaxes(1, 2) @ turns.reshape(-1, 3, 3))
    return offsets * (np.linalg.norm(offsets, axis=1, keepdims=True) < _CREDIBLE)


def _turn(rotations: np.ndarray, offsets: np.ndarray) -> None:
    """Add `offsets` [N, 3] to heads of `rotations` [N, J, 3, 3]; necks get half the twist."""
    twists = np.outer(offsets @ _NECK_AXIS / 2, _NECK_AXIS)
    rotations[:, [_NECK, _HEAD]] @= from_vector(np.stack([twists, offsets], 1))


def _lower(rotations: np.ndarray, pitch: float) -> None:
    """Nod the heads of `rotations` [..., J, 3, 3] down by `pitch` radians."""
    if pitch:
        rotations[..., _HEAD, :, :] @= from_vector(np.array([pitch, 0, 0]))


def _bridge(time: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values` [M, K] of the times `known`, at all `time` [N]: fading to 0 away from those."""
    if not len(known):
        return np.zeros((len(time), values.shape[1]))
    after = np.searchsorted(known, time).clip(max=len(known) - 1)
    apart = np.minimum(np.abs(known[after] - time), np.abs(time - known[np.maximum(after - 1, 0)]))
    presence = np.maximum(1 - apart / _FADE, 0)
    return np.column_stack([np.interp(time, known, column) * presence for column in values.T])


@njit(cache=True, nogil=True)
def _restrain(values: np.ndarray, before: np.ndarray, elapsed: float, noise: float) -> None:
    """Draw rows of `values` [G, K] back to those `before`: much within the noise, else hardly."""
    for row in range(len(values)):
        surprise = 0.0
        for k in range(values.shape[1]):
            surprise += ((values[row, k] - before[row, k]) / noise) ** 2
        kept = np.exp(-elapsed / _MEMORY * (1 + surprise))
        for k in range(values.shape[1]):
            values[row, k] += (before[row, k] - values[row, k]) * kept


def _steady(time: np.ndarray, values: np.ndarray, noise: float) -> np.ndarray:
    """`values` [N, G, K] followed forwards and backwards, whose mean has no lag."""
    forwards, backwards = np.array(values, float), np.array(values[::-1], float)
    _follow(np.diff(time), forwards, noise)
    _follow(-np.diff(time[::-1]), backwards, noise)
    return (forwards + backwards[::-1]) / 2


@njit(cache=True, nogil=True)
def _follow(steps: np.ndarray, values: np.ndarray, noise: float) -> None:
    """Filter `values` [N, G, K] in place, given the seconds [N - 1] between them."""
    for row in range(len(steps)):
        _restrain(values[row + 1], values[row], steps[row], noise)

"""Bundle adjustment with a person as the calibration object.

The unknowns are each camera's direction, place, focal length and clock. The joints are
triangulated anew for every trial of them. Rays alone leave the angle between two distant cameras
open, and the scale; bones that keep their length, and the poses that each view suggests, fix both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body.rotations import from_vector, nearest_rotation, unit
from kinemix.core.body.skeleton import ANKLES, BODY, LIMBS, TOES
from kinemix.core.camera import ray_frame
from kinemix.core.descriptors import landmarks
from kinemix.core.scene.evidence import PointKind
from kinemix.core.scene.track import Track
from kinemix.core.scene.views import Shot, View
from kinemix.core.solving.knots import MARKS
from kinemix.core.solving.nearby import sample
from kinemix.models.rows import Rows

# The face and the feet add rays, each with the joint that is nearest to it.
_MARKS = MARKS + landmarks.NOSE + landmarks.EYES + landmarks.HEELS + landmarks.TOES
_JOINTS = np.r_[LIMBS, [BODY.index["Head"]] * 3, ANKLES, TOES]
_LIMBS = slice(len(LIMBS))
# Among the twelve limb joints: thighs, shins, upper arms, forearms, and the line of the shoulders.
_BONES = np.array([(0, 2), (1, 3), (2, 4), (3, 5), (6, 8), (7, 9), (8, 10), (9, 11), (6, 7)]).T
_INSTANTS = 60  # at which the joints are compared, for each further view
_STEP = 0.03  # seconds to each side, over which speeds are taken
_INDEPENDENT = 0.4  # seconds for which a landmark's error lasts
_MOST_INDEPENDENT = 30  # instants; beyond that, errors are the network's habits and do not average
_SOLVED = 0.3  # the trust in a solved joint's pixel, for a cue without landmarks

# Standard deviations
_RAY = 0.02  # metres by which a landmark's ray misses its joint
_POSE = np.array([0.08, 0.08, 0.2])  # metres right, down and away, of one view's pose
_BONE = 0.04  # metres, of a triangulated bone about its usual length
_PLACE = 0.7  # metres, of where one view alone puts a joint
_SIZE = 0.002  # of the log of the bones' lengths, which the given height fixes
_START = 10.0  # of each parameter about its start, which only keeps an unseen one from drifting
_FOCAL = 0.2  # of the log of a focal length that nobody gave


@dataclass(frozen=True)
class Calibration:
    views: tuple[View, ...]  # in the first track's world
    miss: np.ndarray  # [V] metres by which each view's rays typically miss the others'
    speed: float  # m/s, of the joints in the first view, on average


def shared_times(first: Track, second: Track, offset: float) -> np.ndarray:
    """Instants spread over the time in which both show their person, if that lasts."""
    seen = second.evidence.sightings.tracked_at(first.time - offset)
    both = first.time[first.tracked & seen]
    if len(both) < 3 or np.ptp(both) < _INDEPENDENT:
        return both[:0]
    return both[np.unique(np.linspace(0, len(both) - 1, _INSTANTS).astype(int))]


class Bundle:
    """The parameters are the first log focal length, then eight for each further view.

    Those are a turn about the person [3], a shift [3], the log focal length and the clock. A longer
    lens also backs its camera away, so that each parameter changes the picture in its own way.
    """

    def __init__(
        self,
        tracks: Sequence[Track],
        offsets: np.ndarray,
        moved: np.ndarray,
        clock_error: np.ndarray,
        fixed: bool,
    ) -> None:
        """The `offsets` have `moved` [V] from those that `clock_error` is about."""
        self.size, self._moved = 8 * len(tracks) - 7, moved
        self._tracks, self._offsets, self._clock_error = tracks, offsets, clock_error
        self._focal_error = np.where(fixed & (np.arange(len(tracks)) == 0), 1e-4, _FOCAL)
        self._focal = np.array([track.focal for track in tracks])
        self._zoomed = np.log(self._focal / [track.evidence.camera.focal for track in tracks])
        shared = (
            shared_times(tracks[0], t, o) for t, o in zip(tracks[1:], offsets[1:], strict=True)
        )
        self._time = np.unique(np.concatenate(list(shared)))
        independent = np.clip(np.ptp(self._time) / _INDEPENDENT, 2, _MOST_INDEPENDENT)
        self._weight = np.sqrt(independent / len(self._time))
        pairs = zip(tracks, offsets, strict=True)
        self._samples = _Samples.join(_Samples.of(t, self._time - o)[None] for t, o in pairs)
        joints, velocity = self._samples.joints, self._samples.velocity
        self._seen = self._samples.trust
        self._liveliness = float(np.linalg.norm(velocity[0], axis=-1).mean())
        self._anchor = joints[0]  # [T, P, 3]
        self._bones = np.median(_log_bones(self._anchor), axis=0)
        self._centre = self._anchor.mean((0, 1))
        self._rotations, self._positions = np.empty((len(tracks), 3, 3)), np.empty((len(tracks), 3))
        self._poses = np.empty_like(joints)  # [V, T, P, 3] in each view's ray frames
        self._changes = np.empty_like(joints)  # of those, per second
        for view, track in enumerate(tracks):
            shot, weights = track.views[0].shots[0], self._seen[0] * self._seen[view] + 1e-6
            turn, shift = _rigid_fit(joints[view], self._anchor, weights)
            self._rotations[view] = turn @ shot.rotation
            self._positions[view] = turn @ shot.position + shift
            here = (joints[view] - shot.position) @ shot.rotation
            self._poses[view] = _along_rays(here)
            later = _along_rays(here + _STEP * velocity[view] @ shot.rotation)
            self._changes[view] = (later - self._poses[view]) / _STEP

    def _cameras(self, parameters: np.ndarray) -> tuple[np.ndarray, ...]:
        """Rotations [V, 3, 3], positions [V, 3], log zooms [V] and clock changes [V]."""
        rows = np.r_[np.zeros(6), parameters[0], 0, parameters[1:]].reshape(-1, 8)
        turns, zoom = from_vector(rows[:, :3]), rows[:, 6]
        back = self._rotations[..., 2]
        away = self._positions - self._centre
        away = away + back * (np.vecdot(away, back) * np.expm1(zoom))[:, None]
        positions = self._centre + np.einsum("vab,vb->va", turns, away) + rows[:, 3:6]
        return turns @ self._rotations, positions, zoom, rows[:, 7] * self._clock_error

    def _triangulate(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Joints [T, P, 3], and each ray's miss [V, T, P, 3]."""
        rotations, positions, zoom, delay = self._cameras(parameters)
        pixels = self._samples.pixels - self._samples.speed * delay[:, None, None, None]
        flat = pixels / (self._focal * np.exp(zoom))[:, None, None, None]
        rays = np.concatenate([flat, np.ones_like(flat[..., :1])], -1)
        rays = unit(rays @ (rotations[:, None] @ self._samples.turn).swapaxes(-1, -2))
        across = np.eye(3) - rays[..., :, None] * rays[..., None, :]
        weighted = across * (self._seen / _RAY**2)[..., None, None]
        pull = np.einsum("vtjab,vb->tja", weighted, positions) + self._anchor / _PLACE**2
        joints = np.linalg.solve(weighted.sum(0) + np.eye(3) / _PLACE**2, pull[..., None])[..., 0]
        apart = joints - positions[:, None, None]
        return joints, apart - rays * np.vecdot(apart, rays)[..., None]

    def residuals(self, parameters: np.ndarray) -> np.ndarray:
        joints, miss = self._triangulate(parameters)
        shared = np.sort(self._seen, axis=0)[-2]  # a joint counts where two views see it
        trust = np.sqrt(np.minimum(self._seen, shared))[..., None]
        # All is measured at the body's true size, or shrinking it would lessen every error.
        bones, sure = _log_bones(joints), shared[:, _BONES[0]] * shared[:, _BONES[1]] + 1e-6
        size = np.average(bones - self._bones, weights=sure)
        stretch = (bones - np.average(bones, 0, sure)) * np.exp(self._bones) * np.sqrt(sure)
        rotations, positions, zoom, delay = self._cameras(parameters)
        poses = _along_rays((joints - positions[:, None, None]) @ rotations[:, None])
        suggested = self._poses - self._changes * delay[:, None, None, None]
        strayed = (poses / np.exp(size) - suggested)[:, :, _LIMBS]
        weights = trust[:, :, _LIMBS]
        strayed -= np.average(
            strayed, 2, np.broadcast_to(weights**2 + 1e-6, strayed.shape), keepdims=True
        )
        terms = (
            miss * trust / np.exp(size) / _RAY,
            strayed * weights / _POSE,
            stretch[..., None] / _BONE,
        )
        priors = (
            (zoom + self._zoomed) / self._focal_error,
            (self._moved + delay) / self._clock_error,
            parameters / _START,
            [size / _SIZE],
        )
        return np.concatenate([*(self._weight * _robust(term).ravel() for term in terms), *priors])

    def result(self, parameters: np.ndarray) -> Calibration:
        views, cameras = [], zip(*self._cameras(parameters), strict=True)
        for track, offset, camera in zip(self._tracks, self._offsets, cameras, strict=True):
            rotation, position, zoom, delay = camera
            lens = replace(track.evidence.camera, focal=float(track.focal * np.exp(zoom)))
            views.append(View((Shot(lens, rotation, position),), float(offset + delay)))
        miss = np.linalg.norm(self._triangulate(parameters)[1], axis=-1)
        weights = np.minimum(self._seen, np.sort(self._seen, axis=0)[-2]) + 1e-9
        typical = np.exp((np.log(miss + _RAY / 4) * weights).sum((1, 2)) / weights.sum((1, 2)))
        return Calibration(tuple(views), typical - _RAY / 4, self._liveliness)


@dataclass(frozen=True)
class _Samples(Rows):
    """What one view has of P landmarks at T instants. Those of V views are stacked."""

    pixels: np.ndarray  # [T, P, 2] from the picture's centre
    speed: np.ndarray  # [T, P, 2] pixels a second
    trust: np.ndarray  # [T, P] 0 where unseen
    turn: np.ndarray  # [T, 3, 3] of the camera since its start
    joints: np.ndarray  # [T, P, 3] the nearest, in the view's own world
    velocity: np.ndarray  # [T, P, 3]

    @classmethod
    def of(cls, track: Track, time: np.ndarray) -> "_Samples":
        sightings, times = track.evidence.sightings, time + np.c_[[-_STEP, 0, _STEP]]
        joints = sample(track.time, track.joints, times)[:, :, _JOINTS]
        if track.evidence.point_kind == PointKind.JOINTS:
            points = sample(track.time, sightings.points, times)[:, :, _MARKS]
            pixels, trust = points[..., :2], points[1, ..., 2] ** 2
        else:
            pixels = sample(track.time, track.poses.pixels, times)[:, :, _JOINTS]
            trust = _SOLVED * np.isin(_JOINTS, LIMBS)
        return cls(
            pixels[1] - track.evidence.camera.centre,
            (pixels[2] - pixels[0]) / (2 * _STEP),
            trust * sightings.tracked_at(times).min(0)[:, None],
            from_vector(sample(track.time, sightings.turn, time)),
            joints[1],
            (joints[2] - joints[0]) / (2 * _STEP),
        )


def _rigid_fit(
    source: np.ndarray, target: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rotation that matches the poses [T, P, 3], and then the shift that matches the paths."""
    shares = (weights / weights.sum(1, keepdims=True))[..., None]
    a, b = (points - (points * shares).sum(1, keepdims=True) for points in (source, target))
    turn = nearest_rotation(np.einsum("tja,tjb,tj->ab", b, a, weights))
    return turn, np.average((target - source @ turn.T).reshape(-1, 3), 0, weights.ravel())


def _along_rays(joints: np.ndarray) -> np.ndarray:
    """Joints [..., P, 3] in a camera frame, turned into the ray frame of their middle."""
    middle = joints[..., _LIMBS, :].mean(-2)
    return joints @ ray_frame(middle[..., :2] / np.maximum(middle[..., 2:], 0.1))


def _log_bones(joints: np.ndarray) -> np.ndarray:
    return np.log(np.linalg.norm(joints[:, _BONES[0]] - joints[:, _BONES[1]], axis=-1) + 1e-3)


def _robust(residuals: np.ndarray) -> np.ndarray:
    """Vectors [..., n] rescaled so that their squares are a Cauchy loss."""
    squares = (residuals**2).sum(-1, keepdims=True) + 1e-12
    return residuals * np.sqrt(np.log1p(squares) / squares)

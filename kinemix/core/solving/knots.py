"""What the camera saw at the solver's knots, and where that lies in the world."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import cross, from_vector, rotate, unit
from kinemix.core.body.skeleton import ANKLES, BODY, LIMBS, TOES
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.descriptors import landmarks
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.status import Status
from kinemix.core.scene.views import Shot
from kinemix.core.solving.nearby import greatest_nearby
from kinemix.core.solving.smoothing import Smoothed
from kinemix.core.solving.term import EYE
from kinemix.models.rows import Rows

# The landmarks of LIMBS, in that order.
MARKS = landmarks.HIPS + landmarks.KNEES + landmarks.ANKLES
MARKS += landmarks.SHOULDERS + landmarks.ELBOWS + landmarks.WRISTS
# Knots per second, and the accelerations in m/s^2 above which each next rate is needed to keep a
# cubic through them within a few millimetres.
_RATES, _ACCELERATIONS = np.array([7.5, 15.0, 30.0]), (5.0, 20.0)
_ROVING = np.radians(1)  # in two seconds; a camera that turns less stands on something
# A look down is steep from this angle; and the model's vertical is usually this near the truth.
_STEEP, _LEAN = np.radians([15, 6])
_FOOT = float(np.linalg.norm(BODY.offsets[TOES[0]]))


@dataclass(frozen=True)
class Frames(Rows):
    """K frames of one unbroken motion, in the camera's own terms."""

    rows: np.ndarray  # [K] in the take
    time: np.ndarray  # [K]
    states: np.ndarray  # [K, SIZE] smoothed, and placed for the camera that the cue assumed
    deviations: np.ndarray  # [K, SIZE]
    tracked: np.ndarray  # [K] False where a gap is bridged
    points: np.ndarray  # [K, 33, 3] as in `Sightings`
    turn: np.ndarray  # [K, 3]
    roving: np.ndarray  # [K] whether the camera is moving

    @classmethod
    def of(cls, sightings: Sightings, take: Smoothed, first: int) -> "Frames":
        """The frames of a `take` that was smoothed from row `first` of the `sightings` on."""
        rows = take.rows + first
        turn = sightings.turn[rows]
        tracked = sightings.status[rows] == Status.TRACKED
        seen = tracked, sightings.points[rows], turn, roving(take.time, turn)
        return cls(rows, take.time, take.states, take.deviations, *seen)


@dataclass(frozen=True)
class Placed(Rows):
    """Frames in the world, as the picture alone has them."""

    joints: np.ndarray  # [K, J + 1, 3] the last is the eye
    camera: np.ndarray  # [K, 3, 3] from the camera frame to the world
    view: np.ndarray  # [K, 3, 3] from the anchor's ray frame to the world
    posed: np.ndarray  # [K, 3, 3] the same for the state's points and axes: see `_righted`

    @classmethod
    def of(
        cls,
        frames: Frames,
        assumed: Camera,
        shot: Shot,
        scale: float,
        travel: np.ndarray | float = 0.0,
    ) -> "Placed":
        """For a body `scale` times 1.70 m, and a camera `travel` [K, 3] from the shot's place."""
        zoom = shot.camera.focal / assumed.focal
        # A longer lens leaves the person as far to the side as they seemed, but further away.
        anchor = scale * state.anchor_position(frames.states) * [1, 1, zoom]
        camera, view = orientations(frames, assumed, shot)
        posed, nearer = _righted(frames.states, view)
        anchor *= nearer[:, None]
        body = state.centred_joints(frames.states) - frames.states[:, None, :3]
        body[:, TOES] = body[:, ANKLES] + _FOOT * unit(body[:, TOES] - body[:, ANKLES])
        joints = np.empty((len(view), EYE + 1, 3))
        joints[:, EYE] = shot.position + travel
        joints[:, :EYE] = body @ (scale * posed).swapaxes(1, 2)
        joints[:, :EYE] += (joints[:, EYE] + rotate(camera, anchor))[:, None]
        return cls(joints, camera, view, posed)

    def rays(self, pixels: np.ndarray, camera: Camera) -> np.ndarray:
        """Unit directions [K, P, 3] in the world, through `pixels` [K, P, 2]."""
        flat = camera.normalise(pixels.astype(float))
        return unit(np.dstack([flat, np.ones(flat.shape[:2])]) @ self.camera.swapaxes(1, 2))


def orientations(frames: Frames, assumed: Camera, shot: Shot) -> tuple[np.ndarray, np.ndarray]:
    """Rotations [K, 3, 3] to the world, from the camera frame and from the anchor's ray frame."""
    zoom = shot.camera.focal / assumed.focal
    turn = frames.turn / np.array([zoom, zoom, 1])  # a longer lens pans less, but rolls as much
    camera = shot.rotation @ from_vector(turn)
    return camera, camera @ ray_frame(frames.states[:, state.ANCHOR][:, :2].astype(float) / zoom)


def _righted(states: np.ndarray, view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rotations [K, 3, 3] of the poses to the world, and factors [K] on their distances.

    The model can take somebody who stands far below the camera for somebody further away and seen
    from the side. Where the floor shows that, the pose is stood up and brought nearer.
    """
    below = np.arcsin(np.clip(-view[:, 1, 2], -1, 1))
    if below.max() < _STEEP:
        return view, np.ones(len(view))
    up = unit(states[:, state.UP].astype(float))
    upright = np.clip(2 * (unit(states[:, :3]) * up).sum(1) - 0.7, 0, 1)
    assumed = np.arcsin(-up[:, 2])
    angle = np.minimum(below - assumed - _LEAN, 3 * (below - _STEEP)).clip(0) * upright
    turn = from_vector(unit(cross(up, np.array([0, 0, -1.0]))) * angle[:, None])
    return view @ turn, (np.cos(assumed + angle) / np.cos(assumed)).clip(0.5, 1)


def pick_knots(frames: Frames, rows: Sequence[int] = ()) -> np.ndarray:
    """Indices of frames, closer together where the motion is sharper, and with the given `rows`."""
    time, anchor = frames.time, state.anchor_position(frames.states)
    moving = state.centred_joints(frames.states)[:, LIMBS] - frames.states[:, None, :3]
    moving[..., :2] += anchor[:, None, :2]
    before, after = (np.searchsorted(time, time + s).clip(0, len(time) - 1) for s in (-0.08, 0.05))
    rises = [
        (moving[end] - moving) / (abs(time[end] - time) + 1e-6)[:, None, None]
        for end in (before, after)
    ]
    sharpness = np.sqrt(((rises[0] + rises[1]) ** 2).sum(-1).max(1))
    sharpness *= (
        2 / (time[after] - time[before] + 1e-6) * (time[before] < time) * (time < time[after])
    )
    rate = _RATES[np.searchsorted(_ACCELERATIONS, greatest_nearby(time, sharpness, 0.15))]
    picked = np.isin(frames.rows, rows)
    picked[1:] |= np.floor(time[1:] * rate[1:] + 0.01) > np.floor(time[:-1] * rate[1:] + 0.01)
    picked[[0, -1]] = True
    return np.flatnonzero(picked)


def roving(time: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Whether [K] the camera is moving."""
    turned = np.cumsum(np.linalg.norm(np.diff(turn, axis=0, prepend=turn[:1]), axis=1))
    return np.interp(time + 1, time, turned) - np.interp(time - 1, time, turned) > _ROVING

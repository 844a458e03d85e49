"""Where in the world the picture alone puts a person."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import cross, from_vector, rotate, unit
from kinemix.core.body.skeleton import ANKLES, BODY, TOES
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.scene.views import Shot
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.term import EYE
from kinemix.models.rows import Rows

# A look down is steep from this angle; and the model's vertical is usually this near the truth.
_STEEP, _LEAN = np.radians([15, 6])
_FOOT = float(np.linalg.norm(BODY.offsets[TOES[0]]))
_ONSET = 3.0  # beyond a steep look, the correction grows at most this many times faster than it
_UPRIGHT = 0.35, 0.85  # cosines of the trunk's lean, between which a pose comes to be stood up
_NEAREST = 0.5  # of its distance, that a pose is brought to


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
    upright = np.interp((unit(states[:, :3]) * up).sum(1), _UPRIGHT, [0, 1])
    assumed = np.arcsin(-up[:, 2])
    angle = np.minimum(below - assumed - _LEAN, _ONSET * (below - _STEEP)).clip(0) * upright
    turn = from_vector(unit(cross(up, np.array([0, 0, -1.0]))) * angle[:, None])
    return view @ turn, (np.cos(assumed + angle) / np.cos(assumed)).clip(_NEAREST, 1)

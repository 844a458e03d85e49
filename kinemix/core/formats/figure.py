"""What is drawn of a person and of the floor. The window and the film each paint this."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kinemix.core.body.mannequin import Mannequin
from kinemix.core.body.motion import Motion
from kinemix.core.body.skeleton import ANKLES, TOES, Skeleton
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track

NEAR = 0.2  # metres; nothing nearer to a lens is drawn
TRAIL = 4.0  # seconds of the root's path
SAME_POSE = 0.04  # metres between the joints that disagree most, below which a ghost is not drawn
FAINTEST = 0.08  # the opacity of the faintest ghost that is worth drawing
_GRID, _FLOOR_RADIUS = 0.5, 3.5  # metres between the floor's lines, and to where they fade out
_BONE_STEP = 0.002  # metres; live bones settle slowly, and a new mesh is made only for this much
_CLICK = 0.08  # sides of the cue's window, about a hand's breadth


@dataclass(frozen=True)
class Lens:
    """A pinhole camera in the world."""

    eye: np.ndarray  # [3]
    axes: np.ndarray  # [3, 3] columns: the view's right, down and away
    focal: float  # pixels
    centre: np.ndarray  # [2] pixels

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pixels [..., 2] and depths [...] of world `points` [..., 3]."""
        seen = (points - self.eye) @ self.axes
        depth = seen[..., 2:]
        return seen[..., :2] / np.maximum(depth, NEAR) * self.focal + self.centre, depth[..., 0]


@dataclass(frozen=True)
class Figure:
    """One person at one instant."""

    poses: Poses  # of one frame
    skeleton: Skeleton
    trail: np.ndarray  # [n, 3] where the hips have been, oldest first
    sighting: Sightings  # of one row
    mask: np.ndarray | None = None  # [h, w] the cue's, spanning the picture
    person: int = 1  # their number

    @classmethod
    def at(cls, track: Track, row: int, person: int = 1) -> "Figure":
        """The figure of a tracked frame. Its trail stops at a cut or a change of person."""
        sightings = track.evidence.sightings
        recent = np.arange(np.searchsorted(track.time, track.time[row] - TRAIL), row + 1)
        part = np.cumsum(sightings.status[recent] == Status.SOMEBODY_ELSE) + track.shot[recent]
        unbroken = (sightings.status[recent] == Status.TRACKED) & (part == part[-1])
        trail = track.joints[recent[unbroken], 0]
        return cls(track.poses[row], track.skeleton, trail, sightings[row : row + 1], None, person)

    def mesh(self) -> tuple[Mannequin, np.ndarray, np.ndarray]:
        """The mannequin, and its posed vertices and normals [V, 3] in the world."""
        skeleton, joints, rotations = self.poses.figure(self.skeleton)
        mannequin = _mannequin(_Build(skeleton, bool(self.poses.face.size)))
        face = self.poses.face if self.poses.face.size else None
        return mannequin, *mannequin.pose(joints, rotations, face)

    def motion(self) -> Motion:
        """This instant as a motion of one frame."""
        skeleton, joints, rotations = self.poses.figure(self.skeleton)
        face, contacts = self.poses.face[None], self.poses.contacts[None]
        return Motion(
            self.sighting.time,
            joints[:1],
            rotations[None],
            skeleton,
            face if face.size else None,
            contacts,
        )

    def ghosts(self) -> np.ndarray:
        """[5] from 0 to 1: how strongly to draw each hypothesis beside the selected one."""
        distinct = np.clip(differences(self.poses) / SAME_POSE - 1, 0, 3) / 3
        return distinct * np.minimum(np.sqrt(2 * self.poses.weights), 1)

    def shadows(self) -> list[tuple[np.ndarray, float]]:
        """Discs on the floor, as centres [3] and radii, that show how high hips and feet are."""
        joints = self.poses.joints * [1, 0, 1]
        feet = (joints[ANKLES] + joints[TOES]) / 2
        return [(joints[0], 0.6), (feet[0], 0.22), (feet[1], 0.22)]

    def distance(self, pixel: tuple[float, float]) -> float:
        """From a place in the picture to the nearest joint; up to 1 is on the person."""
        nearest = np.linalg.norm(self.poses.pixels - pixel, axis=1).min()
        return float(nearest / (_CLICK * self.sighting.window[0, 2]))


def departures(poses: Poses) -> np.ndarray:
    """Distances [..., 5, J] of the hypotheses' joints from the selected pose's, about the hips."""
    centred = poses.hypotheses - poses.hypotheses[..., :1, :]
    return np.linalg.norm(centred - centred[..., :1, :, :], axis=-1)


def differences(poses: Poses) -> np.ndarray:
    """[..., 5] metres: how far each hypothesis is from the selected pose, where it is farthest."""
    return departures(poses).max(-1)


def floor_lines(lens: Lens, target: np.ndarray, shades: int) -> list[np.ndarray]:
    """The pixels [n, 2, 2] of the floor's lines around `target` [3], from faintest to strongest."""
    centre = target * [1, 0, 1]
    shift = (centre / _GRID).round() * _GRID
    pixels, depths = lens.project(_NODES + shift)
    x, z = _MIDDLES + (shift - centre)[::2, None]
    shade = np.ceil((1 - np.hypot(x, z) / _FLOOR_RADIUS) * shades)
    shade[np.minimum(*depths[_EDGES.T]) <= NEAR] = 0
    return [pixels[_EDGES[shade == each]] for each in range(1, shades + 1)]


def _grid() -> tuple[np.ndarray, np.ndarray]:
    """The floor's nodes [n, 3] about the origin, and the pairs [e, 2] that a line joins."""
    steps = np.arange(-_FLOOR_RADIUS, _FLOOR_RADIUS + _GRID / 2, _GRID)
    nodes = np.stack(np.meshgrid(steps, [0], steps), -1).reshape(-1, 3)
    numbers = np.arange(len(nodes)).reshape(len(steps), -1)
    edges = [np.stack([grid[:-1], grid[1:]], -1) for grid in (numbers, numbers.T)]
    return nodes, np.concatenate(edges).reshape(-1, 2)


_NODES, _EDGES = _grid()
_MIDDLES = _NODES[_EDGES].mean(1).T[::2]  # [2, e] x and z


class _Build:
    """What a mannequin is made from. Those whose bones nearly agree are equal."""

    def __init__(self, skeleton: Skeleton, face: bool) -> None:
        self.skeleton, self.face = skeleton, face
        self._key = face, (skeleton.offsets / _BONE_STEP).round().astype(int).tobytes()

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Build) and self._key == other._key


@lru_cache(maxsize=32)
def _mannequin(build: _Build) -> Mannequin:
    return Mannequin.of(build.skeleton, build.face)

"""Filming given motions with a given camera, as a video with its true joints."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np

from kinemix.core.body.motion import Motion
from kinemix.core.body.resample import native_rate
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.body.skeleton import BODY, LIMBS
from kinemix.core.camera import Camera
from kinemix.core.evaluation import LIMB_NAMES
from kinemix.core.video.frame import Frame
from kinemix.training.synthesis.compositing import paste_person
from kinemix.training.synthesis.looks import Looks, draw_looks
from kinemix.training.synthesis.room import Room
from kinemix.training.synthesis.shots import Shots

_UP = np.array([0.0, 1.0, 0.0])
_CAMERA = Camera.usual(960, 540)


@dataclass(frozen=True)
class Actor:
    """One person of a film."""

    motion: Motion
    looks: Looks  # one row

    @classmethod
    def of(
        cls,
        motion: Motion,
        clothes: int = 0,
        stature: float = 1.70,
        at: tuple[float, float] = (0, 0),
        heading: float = 0.0,
    ) -> "Actor":
        """`motion` scaled to `stature`, turned by `heading` degrees, and moved by `at` (x, z).

        `clothes` seeds the looks.
        """
        turn = from_vector(np.radians(heading) * _UP)
        root = motion.root @ turn.T * stature / motion.skeleton.stature + [at[0], 0, at[1]]
        skeleton = motion.skeleton.with_stature(stature)
        placed = Motion(motion.time, root, turn @ motion.rotations, skeleton)
        return cls(placed, draw_looks(1, np.random.default_rng(clothes)))


@dataclass(frozen=True)
class CameraPath:
    """A world point p is at `turn @ (p - eye)` in the camera frame. One row is a still camera."""

    camera: Camera
    turn: np.ndarray  # [N or 1, 3, 3]
    eye: np.ndarray  # [N or 1, 3] metres

    @classmethod
    def looking(
        cls,
        eye: Sequence[float] | np.ndarray,
        target: Sequence[float] | np.ndarray,
        roll: float = 0.0,
        camera: Camera = _CAMERA,
    ) -> "CameraPath":
        """From `eye` at `target`, each [3] or [N, 3], and rolled by `roll` degrees."""
        eyes, targets = np.broadcast_arrays(np.atleast_2d(eye), np.atleast_2d(target))
        forward = unit(targets - eyes)
        right = unit(np.cross(forward, _UP))
        turn = np.stack([right, np.cross(forward, right), forward], 1)
        return cls(camera, from_vector(np.radians([0, 0, roll])) @ turn, eyes.astype(float))

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        """World points [N, J, 3] in the camera frame."""
        return (points - self.eye[:, None]) @ self.turn.swapaxes(1, 2)


@dataclass(frozen=True)
class Film:
    """Actors before one camera. Their motions have the same frames."""

    actors: Sequence[Actor]
    path: CameraPath
    room: Room = field(default_factory=Room)

    def __iter__(self) -> Iterator[Frame]:
        camera, moving = self.path.camera, len(self.path.eye) > 1
        for index, time in enumerate(self.actors[0].motion.time):
            if moving or index == 0:
                turn, eye = self.path.turn[index], self.path.eye[index]
                empty = self.room.picture(camera, turn, eye)
            image, depth = empty.copy(), np.full(empty.shape[:2], np.inf, np.float32)
            for actor in self.actors:
                shots = _shot(actor.motion, index, turn, eye)
                scale = actor.motion.skeleton.scale
                paste_person(image, shots, actor.looks, camera, 0, depth, scale)
            yield Frame(float(time), image)

    def truth(self, person: int = 0) -> dict[str, np.ndarray]:
        """One actor's arrays of a reference file (docs/benchmarks.md), and the whole skeleton's.

        `R` and `t` are the first frame's. A frame is `valid` while most joints are in the picture.
        """
        motion, path, camera = self.actors[person].motion, self.path, self.path.camera
        joints, count = motion.joints(), len(motion.time)
        pixels = camera.project(path.to_camera(joints))
        inside = (np.abs(pixels[:, LIMBS] - camera.centre) < camera.centre).all(-1)
        lens = np.diag([camera.focal, camera.focal, 1])
        lens[:2, 2] = camera.centre
        return {
            "names": np.array(LIMB_NAMES),
            "joints": joints[:, LIMBS],
            "joints2d": pixels[:, LIMBS],
            "valid": inside.mean(1) > 0.5,
            "fps": np.array(native_rate(motion.time)),
            "K": lens,
            "dist": np.zeros(5),
            "R": path.turn[0],
            "t": -path.turn[0] @ path.eye[0],
            "turn": np.broadcast_to(path.turn, (count, 3, 3)),
            "eye": np.broadcast_to(path.eye, (count, 3)),
            "body_joints": joints,
            "body_pixels": pixels,
            "body_rotations": motion.rotations,
            "stature": np.array(motion.skeleton.stature),
        }

    def save(self, video: Path) -> None:
        """Write NAME.mp4, the first actor's truth as NAME.npz, and the next as NAME.2.npz."""
        save_video(self, video, self.path.camera, round(native_rate(self.actors[0].motion.time)))
        for person in range(len(self.actors)):
            name = video.with_suffix(f".{person + 1}.npz" if person else ".npz")
            np.savez_compressed(name, allow_pickle=False, **self.truth(person))


def save_video(frames: Iterable[Frame], video: Path, camera: Camera, rate: int) -> None:
    with av.open(str(video), "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "superfast", "crf": "21"})
        stream.width, stream.height = camera.width, camera.height
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
        container.mux(stream.encode())


def _shot(motion: Motion, index: int, turn: np.ndarray, eye: np.ndarray) -> Shots:
    """One frame, with the world shrunk about the camera until the person is 1.70 m tall."""
    skeleton, body = motion.skeleton, slice(len(BODY))
    joints = skeleton.joints(motion.root[index], motion.rotations[index])[body]
    return Shots(
        joints=((joints - eye) @ turn.T / skeleton.scale)[None, None],
        rotations=(turn @ motion.rotations[index, body])[None, None],
        contacts=np.zeros((1, 1, 2)),
        inside=np.ones((1, 1), bool),
        offsets=skeleton.offsets[None, body] / skeleton.scale,
        up=turn[None, :, 1],
        elevation=eye[1:2] / skeleton.scale,
    )

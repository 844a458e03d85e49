"""Short films of held-out motion, each from a camera of its own."""

from collections.abc import Iterator

import numpy as np

from kinemix.core.body.motion import Motion
from kinemix.core.camera import USUAL_FOCAL, Camera
from kinemix.training.mocap.clips import RATE, Clip
from kinemix.training.synthesis.demo_motion import hop
from kinemix.training.synthesis.filming import Actor, CameraPath, Film
from kinemix.training.synthesis.room import Room

_FRAMES = 90
_SIZE = 720, 540
_LENSES = 0.25  # deviation of the log focal length
_HOPS, _HIGH = 0.08, 0.1  # the shares of made-up hops, and of cameras above head height


def films(clips: list[Clip], photos: list[np.ndarray], count: int, seed: int = 0) -> Iterator[Film]:
    """Each subject is drawn about as often, and lively moments more often than idle ones."""
    rng = np.random.default_rng(seed)
    subjects = [clip.subject for clip in clips]
    chance = np.array([subjects.count(subject) ** -0.7 for subject in subjects])
    for number in range(count):
        if rng.random() < _HOPS:
            motion = hop(rng.uniform(0.1, 0.6), rng.uniform(0, 0.6))
        else:
            motion = _excerpt(clips[rng.choice(len(clips), p=chance / chance.sum())].motion, rng)
        actor = Actor.of(motion, clothes=1000 + number, heading=rng.uniform(0, 360))
        yield Film([actor], _framing(actor.motion.joints(), rng), Room(photos, 1000 + number))


def _excerpt(motion: Motion, rng: np.random.Generator) -> Motion:
    count = min(_FRAMES, len(motion.time))
    effort = np.linalg.norm(np.diff(motion.joints(), axis=0), axis=-1).mean(1)
    chance = np.convolve(np.r_[0, effort], np.ones(count), "valid") ** 2 + 1e-9
    rows = slice(start := rng.choice(len(chance), p=chance / chance.sum()), start + count)
    root = motion.root[rows] - motion.root[rows].mean(0) * [1, 0, 1]
    return Motion(np.arange(count) / RATE, root, motion.rotations[rows], motion.skeleton)


def _framing(joints: np.ndarray, rng: np.random.Generator) -> CameraPath:
    """A still camera, from as near as shows all the `joints` to half as far again."""
    camera = Camera(*_SIZE, float(USUAL_FOCAL * _SIZE[0] * rng.lognormal(0, _LENSES)))
    height = rng.uniform(2, 4.5) if rng.random() < _HIGH else rng.uniform(0.6, 1.8)
    target, roll = np.array([0, joints[..., 1].max() / 2, 0]), rng.normal(0, 2)

    def looking(distance: float) -> CameraPath:
        return CameraPath.looking((0, height, distance), target, roll, camera)

    for nearest in np.arange(2, 10, 0.25):
        pixels = camera.project(looking(nearest).to_camera(joints))
        if np.abs(pixels / camera.centre - 1).max() < 0.85:
            break
    return looking(nearest * rng.uniform(1, 1.5))

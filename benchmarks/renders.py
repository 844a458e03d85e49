"""Film motion that no shipped model was trained on, with its true joints.

python -m benchmarks.renders DATA OUT [PREFIX...]

DATA holds `mocap`, `mocap-athletic` and `backgrounds`. Prefixes choose films by name.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.from_rig import from_rig
from kinemix.core.formats.bvh_reader import read_bvh
from kinemix.training.synthesis.backgrounds import read_backgrounds
from kinemix.training.synthesis.demo_motion import RATE, hop, walk
from kinemix.training.synthesis.filming import Actor, CameraPath, Film
from kinemix.training.synthesis.room import Room

# Name: CMU trial, frames, and the cameras' bearings in degrees from the person's front.
CAPTURED = {
    "athletic-cartwheel": ("87_05_b", 100, [20]),
    "athletic-backflip": ("87_03_b", 51, [70]),
    "athletic-spinkick": ("87_01_a", 100, [-40]),
    "athletic-jumpshot": ("124_05", 100, [50]),
    "athletic-jump": ("124_11", 100, [-70]),
    "athletic-dribble": ("06_14", 100, [30, 120, -60]),
    "athletic-sword": ("02_07", 100, [0]),
    "throw-pitch": ("124_01", 100, [-70]),
    "throw-underhand": ("124_13", 100, [-30]),
    "throw-punch": ("02_05", 100, [10]),
    "kick-side": ("74_05", 90, [80]),
    "kick-front": ("74_06", 90, [15]),
    "floor-liedown": ("113_08", 180, [60]),
    "floor-yoga": ("113_28_b", 120, [-50]),
    "sit-chair": ("113_15", 120, [35]),
    "walk-side": ("07_01", 79, [90]),
    "walk-oblique": ("02_01", 86, [35, 140]),
    "walk-towards": ("07_04", 113, [5]),
    "run-oblique": ("09_01", 37, [60]),
}
HOPS = {10: 20, 20: 90, 30: 0, 45: -50, 60: 140}  # centimetres: bearing
Take = tuple[str, list[Actor], CameraPath]


def captured(data: Path, trial: str, frames: int) -> Motion:
    """The liveliest `frames` of a trial, about the origin."""
    motion = from_rig(read_bvh(next(data.glob(f"mocap*/cmu/{trial}.bvh"))))
    frames = min(frames, len(motion.time))
    effort = (np.diff(motion.joints(), axis=0) ** 2).sum((1, 2))
    start = np.convolve(np.r_[0, effort], np.hanning(frames), "valid").argmax()
    root, rotations = motion.root[start:][:frames], motion.rotations[start:][:frames]
    root = root - (root.min(0) + root.max(0)) / 2 * [1, 0, 1]
    return Motion(np.arange(frames) / RATE, root, rotations, motion.skeleton)


def framing(actor: Actor, bearing: float, height: float = 1.3) -> CameraPath:
    """A still camera, as near as keeps the actor in the picture."""
    joints, facing = actor.motion.joints(), actor.motion.rotations[0, 0, :, 2]
    angle = np.arctan2(facing[0], facing[2]) + np.radians(bearing)
    target = np.array([0, joints[..., 1].max() / 2, 0])
    for distance in np.arange(3, 12, 0.25):
        eye = (distance * np.sin(angle), height, distance * np.cos(angle))
        path = CameraPath.looking(eye, target)
        offsets = path.camera.project(path.to_camera(joints)) / path.camera.centre - 1
        if np.abs(offsets).max() < 0.82:
            break
    return path


def solos(data: Path) -> Iterator[Take]:
    for clothes, (name, (trial, frames, bearings)) in enumerate(CAPTURED.items()):
        actor = Actor.of(captured(data, trial, frames), clothes)
        for view, bearing in enumerate(bearings):
            yield name + (f"-view{view + 1}" if view else ""), [actor], framing(actor, bearing)
    for centimetres, bearing in HOPS.items():
        actor = Actor.of(hop(centimetres / 100), 100 + centimetres)
        yield f"hop-{centimetres}", [actor], framing(actor, bearing)


def groups() -> Iterator[Take]:
    front = CameraPath.looking((0, 1.4, 4.2), (0, 0.9, 0))
    across = walk([(0, -2, 0, 90), (4, 2, 0, 90)])
    yield (
        "pair-pass",
        [Actor.of(across, 40, 1.82), Actor.of(across, 41, 1.6, (0, -0.7), 180)],
        front,
    )
    for name, gap, arms in (("meet", 0.45, (0, 0, 1)), ("embrace", 0.15, (1.6, 3.8, 0.6))):
        there = [(0, -1.8, 0, 90), (2, -gap, 0, 90), (3.4, -gap, 0, 90), (5, -1.2, 0, 90)]
        motion = walk(there, embraces=arms)
        pair = [Actor.of(motion, 42, 1.78, heading=25), Actor.of(motion, 43, 1.64, heading=205)]
        yield f"pair-{name}", pair, front
    places = [(1.7, (0, 0), 0), (1.85, (1, -2), 160), (1.6, (-2.5, 1), 70)]
    walkers = [Actor.of(across, 50 + n, *place) for n, place in enumerate(places)]
    yield "high-walkers", walkers, CameraPath.looking((0, 8, 7), (0, 0.8, 0))


def moving_cameras(data: Path) -> Iterator[Take]:
    walker = Actor.of(walk([(0, -2.4, 0, 90), (4, 2.4, 0, 90)]), 60)
    followed = gaussian_filter1d(walker.motion.root, 8, axis=0, mode="nearest")
    yield "camera-pan", [walker], CameraPath.looking((0, 1.4, 3.6), followed)
    bob = np.outer(0.02 * np.sin(11 * walker.motion.time), [0, 1, 0])
    beside = followed + bob + np.array([0.8, 0.5, 3.4])
    yield "camera-walking", [walker], CameraPath.looking(beside, followed + bob / 2)
    hopper = Actor.of(hop(0.4), 61)
    followed = gaussian_filter1d(hopper.motion.root, 3, axis=0, mode="nearest")
    yield "camera-tilt-hop", [hopper], CameraPath.looking((1.5, 1.3, 3.2), followed)
    player = Actor.of(captured(data, "06_15", 90), 62)
    eye = 1.15 * framing(player, 30).eye
    yield "camera-rolled", [player], CameraPath.looking(eye, (0, 1.1, 0), roll=30)


def main(data: Path, out: Path, prefixes: tuple[str, ...]) -> None:
    photos = list(read_backgrounds(data / "backgrounds")[1])
    out.mkdir(parents=True, exist_ok=True)
    for name, actors, path in [*solos(data), *groups(), *moving_cameras(data)]:
        if name.startswith(prefixes or ""):
            room = Room(photos, sum(name.split("-view")[0].encode()))
            Film(actors, path, room).save(out / f"{name}.mp4")
            print(name, len(actors[0].motion.time), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), tuple(sys.argv[3:]))

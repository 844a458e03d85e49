"""Films of MakeHuman's body gesturing, whose hands have other bones than ours, with their truth.

    uv run python -m benchmarks.hand_films ANNY_DATA OUTPUT [--data FOLDER]

ANNY_DATA is the `data` folder of the anny package. The arms move as in clips that the pose prior
has not seen. In every other film the fingers go through `SHAPES` instead of the clip's own.
"""

import argparse
import json
from dataclasses import dataclass, replace
from pathlib import Path

import av
import cv2
import numpy as np

from kinemix.core.body import hand
from kinemix.core.body.hand import FINGERED
from kinemix.core.body.mannequin import _normals
from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.from_rig import from_rig
from kinemix.core.body.rigs.rest_pose import rest_pose
from kinemix.core.body.rotations import rotate, unit
from kinemix.core.body.skeleton import BODY, SHOULDERS, WRISTS
from kinemix.core.camera import Camera
from kinemix.core.formats.bvh_reader import read_bvh
from kinemix.training.faces.portraits import _rasterise
from kinemix.training.hand_prior import HELD_OUT
from kinemix.training.synthesis.filming import CameraPath

FRAMES = 120
_UNTEXTURED = np.ones((1, 1, 3), np.float32)
DISTANCES = 1.1, 1.5, 2.0, 2.6  # metres, at 720p
_OPEN, _SHUT = [0, 0, 0, 0], [0, 80, 95, 55]
_OUT, _IN = [0, 0, 0, 0], [20, 25, 35, 35]
SHAPES = {
    "flat": [_OUT, _OPEN, _OPEN, _OPEN, _OPEN],
    "fist": [_IN, _SHUT, _SHUT, _SHUT, _SHUT],
    "point": [_IN, _OPEN, _SHUT, _SHUT, _SHUT],
    "two": [_IN, [10, 0, 0, 0], [-8, 0, 0, 0], _SHUT, _SHUT],
}


@dataclass(frozen=True)
class Body:
    """A skinned mesh at rest, on the joints of `FINGERED`."""

    vertices: np.ndarray  # [V, 3]
    triangles: np.ndarray  # [T, 3]
    weights: np.ndarray  # [V, 52]
    starts: np.ndarray  # [52, 3] of the bones
    ends: np.ndarray  # [52, 3]
    eyes: np.ndarray  # [2, 3]

    @classmethod
    def read(cls, folder: Path) -> "Body":
        rows, groups = [], {}
        for line in (folder / "mpfb2/3dobjs/base.obj").read_text().splitlines():
            match line.split():
                case ["v", *position]:
                    rows.append(position)
                case ["g", name]:
                    quads = groups.setdefault(name, [])
                case ["f", *corners]:
                    quads.append([int(corner.split("/")[0]) - 1 for corner in corners])
        vertices = np.array(rows, float) / 10
        vertices[:, 1] -= vertices[groups["body"], 1].min()
        rig, skin = (
            json.loads((folder / f"mpfb2/rigs/standard/{kind}.mixamo.json").read_text())
            for kind in ("rig", "weights")
        )

        def place(end: dict) -> np.ndarray:
            marks = groups.get(end.get("cube_name")) or end.get("vertex_indices")
            return vertices[np.ravel(marks or end["vertex_index"])].mean(0)

        names = [f"mixamorig:{name}" for name in FINGERED.names]
        bones = rig.get("bones", rig)
        starts, ends = (np.array([place(bones[n][end]) for n in names]) for end in ("head", "tail"))
        weights = np.zeros((len(vertices), len(names)))
        for joint, name in enumerate(names):
            indices, shares = np.array(skin["weights"][name]).T
            weights[indices.astype(int), joint] = shares
        eyes = np.array([vertices[groups[f"helper-{side}-eye"]].mean((0, 1)) for side in "lr"])
        drawn = np.array(groups["body"] + groups["helper-l-eye"] + groups["helper-r-eye"])
        weights[weights.sum(1) == 0, BODY.index["Head"]] = 1
        triangles = drawn[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        return cls(vertices, triangles, weights / weights.sum(1)[:, None], starts, ends, eyes)

    def colours(self, rng: np.random.Generator) -> np.ndarray:
        """[V, 3] BGR: skin, hair, brows, eyes, lips, a shirt and trousers."""
        skin = np.array([160, 180, 225]) - rng.random() * np.array([95, 95, 95])
        colours = skin * rng.normal(1, 0.02, (len(self.vertices), 1))
        owner = np.array(FINGERED.names)[self.weights.argmax(1)]
        bare = ["Hand", "Head", "Neck", *["ForeArm"] * (rng.random() < 0.5)]
        covered = ~np.any([np.char.find(owner, part) >= 0 for part in bare], 0)
        colours[covered] = rng.uniform(30, 200, 3)
        colours[covered & (self.vertices[:, 1] < self.starts[0, 1])] = rng.uniform(30, 110, 3)
        x, y, z = (self.vertices - self.eyes.mean(0)).T
        across = np.abs(x) - np.abs(self.eyes[0, 0])
        colours[(owner == "Head") & (y > np.minimum(0.06, 0.1 + 1.3 * z))] = 25, 35, 50
        colours[(np.abs(across) < 0.02) & (np.abs(y - 0.02) < 0.004) & (z > 0)] = 25, 35, 50
        colours[(np.hypot(across, y) < 0.007) & (z > 0)] = 30
        colours[(np.hypot(x / 2.5, y + 0.068) < 0.01) & (z > 0)] *= 0.7, 0.6, 0.85
        return colours


def gesturing(path: Path, shapes: bool) -> Motion:
    """The clip's `FRAMES` in which the hands are highest."""
    motion = from_rig(read_bvh(path), skeleton=FINGERED)
    height = motion.joints()[:, WRISTS, 1].sum(1)
    first = int(np.convolve(height, np.ones(FRAMES), "valid").argmax())
    rotations = motion.rotations[first : first + FRAMES]
    if shapes:
        table = np.radians(list(SHAPES.values())).reshape(len(SHAPES), -1)
        held = table[(np.arange(FRAMES + 4)[:, None] // 30 + [0, 2]) % len(table)]
        fingers = np.mean([held[lag : lag + FRAMES] for lag in range(5)], 0)
        rotations = hand.fingered_rotations(rotations[:, : len(BODY)], fingers)
    return replace(motion, time=motion.time[:FRAMES], rotations=rotations)


def film(body: Body, motion: Motion, distance: float, scenery: Path, video: Path) -> None:
    rng, camera = np.random.default_rng(list(video.stem.encode())), Camera.usual(1280, 720)
    turns = motion.rotations @ rest_pose(body.starts, body.ends, FINGERED).swapaxes(1, 2)
    own = FINGERED.with_offsets(body.starts - body.starts[FINGERED.parents])
    joints = own.joints(np.tile(body.starts[0], (FRAMES, 1)), turns)
    chest = joints[:, SHOULDERS].mean((0, 1)) - [0, 0.12, 0]
    ahead = unit(turns[:, 0, :, 2].mean(0) * [1, 0, 1] + rng.normal(0, [0.25, 0.1, 0.25]))
    path = CameraPath.looking(chest + distance * ahead, chest, camera=camera)
    colours, light = body.colours(rng), unit(rng.normal((0, -0.5, -0.8), 0.3))
    empty = cv2.resize(cv2.imread(str(scenery)), (2 * camera.width, 2 * camera.height))
    with av.open(str(video), "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "superfast", "crf": "21"})
        stream.width, stream.height = camera.width, camera.height
        for turn, places in zip(turns, joints, strict=True):
            blended = (body.weights @ turn.reshape(-1, 9)).reshape(-1, 3, 3)
            shifts = body.weights @ (places - rotate(turn, body.starts))
            seen = path.to_camera((rotate(blended, body.vertices) + shifts)[None])[0]
            shade = 0.4 + 0.6 * np.maximum(_normals(seen, body.triangles) @ light, 0)
            columns = (
                2 * camera.project(seen),
                seen[:, 2],
                0 * seen[:, :2],
                colours * shade[:, None],
            )
            _rasterise(fine := empty.copy(), np.column_stack(columns), body.triangles, _UNTEXTURED)
            image = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    digits = joints[:, len(BODY) :].reshape(FRAMES, 2, 5, 3, 3)
    tips = (joints + rotate(turns, body.ends - body.starts))[:, len(BODY) + 2 :: 3]
    digits = np.concatenate([digits, tips.reshape(FRAMES, 2, 5, 1, 3)], 3)
    hands = np.concatenate([joints[:, WRISTS, None], digits.reshape(FRAMES, 2, 20, 3)], 2)
    np.savez(
        video.with_suffix(".npz"),
        hands=path.to_camera(hands.reshape(FRAMES, -1, 3)).reshape(hands.shape),
        joints=path.to_camera(joints),
        rotations=path.turn[:, None] @ motion.rotations,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anny", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    body, sceneries = Body.read(options.anny), sorted(options.data.glob("backgrounds/*.jpg"))
    for number, name in enumerate(HELD_OUT):
        motion = gesturing(options.data / "fingers/rocketbox" / f"{name}.bvh", number % 2 == 1)
        distance = DISTANCES[number // 2 % len(DISTANCES)]
        film(body, motion, distance, sceneries[number * 29], options.output / f"{name}.mp4")


if __name__ == "__main__":
    main()

"""What further cameras gain, and how well they are aligned.

python -m benchmarks.views DATA RENDERS
"""

import sys
import tomllib
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import kinemix
from benchmarks.common import header, row
from benchmarks.renders import captured, framing
from kinemix.core.body.resample import resample
from kinemix.core.camera import Camera
from kinemix.core.errors import AmbiguousOffsetError
from kinemix.core.views.combining import combine
from kinemix.training.synthesis.backgrounds import read_backgrounds
from kinemix.training.synthesis.filming import Actor, CameraPath, Film
from kinemix.training.synthesis.room import Room

# Name: CMU trial, frames, the two cameras' bearings in degrees, and when the second starts.
PAIRS = {
    "cartwheel": ("87_05_b", 110, (20, 110), 0.317),
    "spinkick": ("87_01_a", 110, (-40, 20), 0.108),
    "jumpshot": ("124_05", 110, (50, -85), 0.225),
    "pitch": ("124_01", 110, (-70, -25), 0.411),
    "sword": ("02_07", 120, (0, 100), 0.53),
    "walk": ("02_01", 86, (35, 140), 0.15),
    "dribble-close": ("06_14", 100, (30, 38), 0.21),
    "late": ("06_13", 780, (-30, 45), 20.013),
}
LENSES = Camera(960, 540, 650), Camera(720, 720, 800)  # neither is the usual guess
RATES = 25, 60


def film_pairs(data: Path, out: Path) -> None:
    photos = list(read_backgrounds(data / "backgrounds")[1])
    for seed, (name, (trial, frames, bearings, start)) in enumerate(PAIRS.items()):
        motion = captured(data, trial, frames)
        for view, begin in enumerate((0, start)):
            if (path := out / f"{name}-{view + 1}.mp4").exists():
                continue
            end = min(motion.time[-1], begin + 6) if view else motion.time[-1]
            actor = Actor.of(resample(motion, np.arange(begin, end, 1 / RATES[view])), seed)
            placed = framing(Actor.of(motion), bearings[view], (1.3, 1.7)[view])
            eye = placed.eye * ([1.4, 1, 1.4] if view else 1)
            camera = CameraPath.looking(eye, (0, 1, 0), camera=LENSES[view])
            Film([actor], camera, Room(photos, seed)).save(path)


def turn_error(track: kinemix.Track, true: list[np.ndarray]) -> float:
    """Degrees between the found and the `true` rotations from the first camera to the others."""
    found = [view.shots[0].rotation for view in track.views]
    misses = [f.T @ found[0] @ true[0] @ t.T for f, t in zip(found[1:], true[1:], strict=True)]
    return float(np.degrees(Rotation.from_matrix(misses).magnitude().mean()))


def compare(name: str, videos: list[Path], true: list[np.ndarray], offset: float) -> list[float]:
    """Print and return one row. Where the motion repeats, the offset is given to 0.1 s."""
    first, *others = map(scene_of, videos)
    nothing = [None] * len(others)
    try:
        try:
            track = combine(first, others, nothing, nothing, None).tracks[0]
        except AmbiguousOffsetError:
            name, given = name + " (offset given)", [round(offset, 1)] * len(others)
            track = combine(first, others, given, nothing, None).tracks[0]
    except kinemix.KinemixError:
        row(name, "refused")
        return [np.nan] * 7
    figures = [np.nan] * 5
    if (reference := videos[0].with_suffix(".npz")).exists():
        truth = kinemix.Reference.load(reference)
        truth.valid[:] &= track.evidence.views[1].sees(track.time)
        one, several = (kinemix.evaluate(each, truth) for each in (first.tracks[0], track))
        figures = [one.pose, several.pose, one.travel, several.travel, several.coverage]
    figures += [1000 * max(abs(view.offset - offset) for view in track.views[1:])]
    row(name, *(figures := [*figures, turn_error(track, true)]))
    return figures


@cache
def scene_of(video: Path) -> kinemix.Scene:
    return kinemix.track_scene(video, everyone=False)


def main(data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    film_pairs(data, out)
    columns = "pose, one view", "pose", "travel, one view", "travel", "coverage"
    header("Take", *columns, "offset, ms", "direction, °")

    def with_truth(name: str, videos: list[Path], offset: float) -> list[float]:
        return compare(name, videos, [np.load(v.with_suffix(".npz"))["R"] for v in videos], offset)

    rows = [
        with_truth(name, [out / f"{name}-{view}.mp4" for view in (1, 2)], start)
        for name, (*_, start) in PAIRS.items()
    ]
    row("rendered, mean", *np.nanmean(rows, 0).tolist())
    four = sorted((data / "reference" / "pose2sim").glob("*.mp4"))
    rows = [with_truth(f"{a.stem}, {b.stem}", [a, b], 0) for a, b in combinations(four, 2)]
    row("pose2sim, mean of pairs", *np.nanmean(rows, 0).tolist())
    with_truth("pose2sim, all four", four, 0)
    desk = data / "clips" / "caliscope"
    cameras = tomllib.loads((desk / "camera_array.toml").read_text())["cameras"]
    turns = [np.array(cameras[str(number)]["rotation"]) for number in range(4)]
    compare("caliscope, all four", sorted(desk.glob("*.mp4")), turns, 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

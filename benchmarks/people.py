"""Several people, the best quality, and what each way of looking again gains.

The rendered films come from `benchmarks.renders`.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import kinemix
from benchmarks.common import KINEMIX, SCRATCH, ffmpeg, header, row, run
from kinemix.core.cues.landmarks import cue
from kinemix.core.people.follower import Follower

ATHLETIC = (
    *(f"athletic-{name}" for name in ("backflip", "cartwheel", "jumpshot", "spinkick", "sword")),
    *("floor-liedown", "floor-yoga", "kick-side", "throw-pitch", "throw-punch", "run-oblique"),
)
ABLATIONS = {
    "`balanced`": [],
    "without the roll's over-correction and other angles": [
        (cue, "_ROLL_GAIN", 1.0),
        (Follower, "_insist", lambda *arguments: arguments[-1]),
    ],
    "with the intensity likelihood": [(cue.LandmarksCue, "likelihoods", ("intensity",))],
    "with the edge likelihood": [(cue.LandmarksCue, "likelihoods", ("edges",))],
    "with both": [(cue.LandmarksCue, "likelihoods", ("intensity", "edges"))],
}


def pose_errors(data: Path, films: Path, quality: str) -> Iterator[float]:
    laas = sorted((data / "reference" / "laas-parkour").glob("*.mkv"))
    for videos in ([films / f"{n}.mp4" for n in ATHLETIC], [data / "faults/cartwheel.mp4"], laas):
        tracks = (kinemix.track(video, kinemix.Settings(quality=quality)) for video in videos)
        scores = map(kinemix.evaluate, tracks, (video.with_suffix(".npz") for video in videos))
        yield float(np.mean([score.pose for score in scores]))


def looking(data: Path, films: Path) -> None:
    header("Pose error, mm", "11 athletic renders", "`cartwheel.mp4`", "`laas-parkour`")
    for name, patches in ABLATIONS.items():
        with ExitStack() as stack:
            for arguments in patches:
                stack.enter_context(patch.object(*arguments))
            row(name, *pose_errors(data, films, "balanced"))
    row("`best`", *pose_errors(data, films, "best"))


def pairs(_: Path, films: Path) -> None:
    header("Pair", "Frames", "Tracked", "Exchanged", "Error of their distance, cm", "Largest")
    for name in ("meet", "pass", "embrace"):
        truths = [np.load(films / f"pair-{name}{ending}.npz") for ending in ("", ".2")]
        settings = kinemix.Settings(height=float(truths[0]["stature"]))
        tracks = kinemix.track_everyone(films / f"pair-{name}.mp4", settings)
        exchanged = 0
        for track in tracks:
            misses = [track.poses.pixels - truth["body_pixels"] for truth in truths]
            nearer = np.linalg.norm(misses, axis=-1).mean(-1).argmin(0)[track.tracked]
            exchanged += min(nearer.sum(), (1 - nearer).sum())
        hips = np.array(
            [[t.joints[:, 0] for t in tracks], [t["body_joints"][:, 0] for t in truths]]
        )
        found, true = np.linalg.norm(hips[:, 0] - hips[:, 1], axis=-1)
        error, tracked = 100 * np.abs(found - true), [str(t.tracked.sum()) for t in tracks]
        row(name, len(true), " and ".join(tracked), exchanged, error.mean(), error.max())


def four(data: Path, _: Path) -> None:
    """Four real clips side by side at 720p, and the same with three of them blacked out."""
    lab, home = data / "reference" / "opencap-lab", data / "clips" / "gmdcsa24"
    columns = {
        lab / "squat.mp4": "scale=405:720,crop=320:720",
        lab / "sit-to-stand.mp4": "scale=405:720,crop=320:720",
        home / "subject3_adl_07.mp4": "crop=320:720:500:0",
        home / "subject3_adl_20.mp4": "scale=960:720,crop=320:720",
    }
    inputs = [part for clip in columns for part in ("-stream_loop", "-1", "-i", clip)]
    graph = "".join(f"[{n}]fps=30,{cut}[c{n}];" for n, cut in enumerate(columns.values()))
    graph += "[c0][c1][c2][c3]hstack=4"
    crowd = ffmpeg("four", *inputs, "-filter_complex", graph, "-t", "13", "-preset", "fast")
    alone = ffmpeg("one", "-i", crowd, "-vf", "drawbox=320:0:960:720:black:fill", "-preset", "fast")
    track = *KINEMIX, "track", "--force", "-o", SCRATCH / "take.bvh"
    header("13 s of 720p", "One person, s", "Main of four", "All four", "Live, ms/frame", "Slowest")
    cases = [alone], [crowd], [crowd, "--person", "all"]
    seconds = [min(run(*track, *case).seconds for _ in range(2)) for case in cases]
    tracker, steps = kinemix.Tracker(), []
    with threadpool_limits(1, "blas"):
        for frame in kinemix.Recording(crowd):
            start = time.perf_counter()
            estimate = tracker.step(frame)
            steps.append(1000 * (time.perf_counter() - start))
    row(f"{len(estimate.people)} people", *seconds, float(np.mean(steps[30:])), max(steps[30:]))


def main() -> None:
    parts = {part.__name__: part for part in (looking, pairs, four)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--films", type=Path, required=True)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.data, arguments.films)


if __name__ == "__main__":
    main()

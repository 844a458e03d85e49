"""kinemix beside MediaPipe Pose, on the same clips and cores, in one run.

    uv run python -m benchmarks.versus [accuracy] [cues] [frames] [speed] [--data FOLDER]

Needs ffmpeg, and uv to make MediaPipe's own environment. Run `speed` on an idle machine.
"""

import argparse
import subprocess
import time
from dataclasses import astuple, fields, replace
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import kinemix
from benchmarks.common import KINEMIX, SCRATCH, SETS, clips, ffmpeg, header, looped, row, run
from kinemix.core.evaluation import LIMBS, Reference, Scores, evaluate, pose_error, score
from kinemix.core.video.recording import VIDEO_SUFFIXES

ARMS = slice(6, 12)
_WAYS = {"kinemix": {}, "`--quality best`": {"quality": "best"}, "`--causal`": {"causal": True}}


@cache
def peer_python() -> str:
    folder = SCRATCH / "peer"
    subprocess.run(["uv", "venv", "-q", "--python=3.11", folder], check=True)
    install = "uv pip install -q --compile-bytecode mediapipe==0.10.21 -p"
    subprocess.run([*install.split(), folder], check=True)
    return str(folder / "bin" / "python")


def peer(video: Path) -> dict[str, np.ndarray]:
    output = SCRATCH / "peer.npz"
    whole = run(peer_python(), Path(__file__).with_name("peer.py"), video, output).seconds
    return {**np.load(output), "whole": np.array(whole)}


def ours(video: Path, reference: Reference, **settings: object) -> Scores:
    """Scored from the exported BVH; only coverage and tracked frames need the track."""
    track = kinemix.track(video, kinemix.Settings(**settings))
    kinemix.export(track, SCRATCH / "take.bvh", force=True)
    own = evaluate(track, reference)
    return replace(
        evaluate(SCRATCH / "take.bvh", reference), coverage=own.coverage, tracked=own.tracked
    )


def theirs(video: Path, reference: Reference) -> Scores:
    joints = peer(video)["joints"]
    return score(np.arange(len(joints)) / reference.fps, joints, reference)


def slower(video: Path, reference: Reference, step: int) -> tuple[Path, Reference]:
    """Every `step`th frame of a 60 fps clip."""
    rate = round(reference.fps / step)
    keep = f"select=not(mod(n\\,{step})),setpts=N/{rate}/TB"
    video = ffmpeg(f"{video.stem}-{rate}", "-i", video, "-vf", keep, "-r", str(rate), "-crf", "17")
    return video, Reference(reference.joints[::step], reference.valid[::step], rate)


def accuracy(data: Path) -> None:
    header("Set", "Tracker", *(field.name for field in fields(Scores)))
    for name in (*SETS, "laas-parkour"):
        pairs = clips(data, name)
        row(name, "MediaPipe", *astuple(Scores.mean([theirs(*pair) for pair in pairs])))
        for label, settings in _WAYS.items():
            row(name, label, *astuple(Scores.mean([ours(*pair, **settings) for pair in pairs])))
    thinned = [slower(*pair, 4) for pair in clips(data, SETS[0])]
    row(SETS[0], "kinemix, at 15 fps", *astuple(Scores.mean([ours(*pair) for pair in thinned])))

    header("Cropped at the waist", "MediaPipe", "kinemix")
    errors = []
    for video, reference in clips(data, SETS[0]):
        waist = np.percentile(np.load(video.with_suffix(".npz"))["joints2d"][..., 1], 50, axis=0)
        names = list(np.load(video.with_suffix(".npz"))["names"])
        cut = f"crop=iw:{int(waist[names.index('LeftHip')]) // 2 * 2}:0:0"
        video = ffmpeg("waist", "-i", video, "-vf", cut, "-fps_mode", "passthrough", "-crf", "17")
        both = peer(video)["joints"], kinemix.track(video).joints[:, LIMBS]
        truth = reference.joints[reference.valid][:, ARMS]
        errors.append([1000 * pose_error(j[reference.valid][:, ARMS], truth) for j in both])
    row("shoulders, elbows and wrists, mm", *np.mean(errors, 0).tolist())


def cues(data: Path) -> None:
    header("Cue", "Model", *(field.name for field in fields(Scores)))
    for cue in ("landmarks", "silhouette", "hog"):
        for model in ("bme", "kbme"):
            scores = [ours(*pair, cue=cue, model=model) for pair in clips(data, SETS[0])]
            row(cue, model, *astuple(Scores.mean(scores)))


def frames(data: Path) -> None:
    header("Clip", "Frames", "MediaPipe", "kinemix", "`--causal`")
    for video in sorted((data / "clips").glob("*/*")):
        if video.suffix in VIDEO_SUFFIXES:
            tracks = [kinemix.track(video, kinemix.Settings(causal=c)) for c in (False, True)]
            counts = [peer(video)["tracked"].sum(), *(track.tracked.sum() for track in tracks)]
            row(video.name, len(tracks[0]), *counts)


def per_frame(video: Path) -> np.ndarray:
    """The milliseconds that the live tracker takes over each decoded frame."""
    tracker, seconds = kinemix.Tracker(), []
    with threadpool_limits(1, "blas"):
        for frame in kinemix.Recording(video):
            start = time.perf_counter()
            tracker.step(frame)
            seconds.append(time.perf_counter() - start)
    return 1000 * np.array(seconds)


def speed(data: Path) -> None:
    track = *KINEMIX, "track", "--force"
    home, output = data / "clips" / "gmdcsa24", SCRATCH / "take.bvh"
    ways = [], ["--causal"], ["--causal", "--cue", "silhouette"]
    times = "MediaPipe", "kinemix", "`--causal`", "`--causal --cue silhouette`"
    header("A minute of 720p", "Mbit/s", *times, "Peak MB", "Live, ms a frame", "Slowest")
    for name, source, size in (
        ("walking at home", home / "subject1_adl_10.mp4", "1280:720"),
        ("squats at home", home / "subject3_adl_07.mp4", "1280:720"),
        ("standing up in a lab", data / "reference" / SETS[0] / "sit-to-stand.mp4", "720:1280"),
        ("sport, two people", data / "clips" / "sports2d" / "demo.mp4", "1280:720"),
    ):
        video = looped("minute", source, size, 60)
        before = peer(video)["whole"]
        costs = [
            sorted(run(*track, video, "-o", output, *way) for _ in range(runs))[runs // 2]
            for way, runs in zip(ways, (3, 1, 1), strict=True)
        ]
        other, live = float(before + peer(video)["whole"]) / 2, per_frame(video)
        cells = [f"{cost.seconds:.1f} s, {other / cost.seconds:.1f}x" for cost in costs]
        rate = video.stat().st_size * 8 / 60e6
        row(name, rate, f"{other:.1f} s", *cells, costs[0].megabytes, live.mean(), live.max())

    header("Second start", "To a finished BVH of 5 frames, s")
    video = ffmpeg("start", "-i", data / "reference" / SETS[0] / "walk.mp4", "-frames:v", "5")
    empty = data / "reference" / SETS[0] / "walk.background.jpg"
    for cue, *more in (["landmarks"], ["silhouette", "--background", empty], ["hog"]):
        row(cue, min(run(*track, video, "-o", output, "--cue", cue, *more)[0] for _ in range(2)))


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, cues, frames, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()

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
from kinemix.core.tracking.live import STAGES
from kinemix.core.video.recording import VIDEO_SUFFIXES

ARMS = slice(6, 12)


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
    kinemix.export(track, SCRATCH / "take.bvh")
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
    for name in SETS:
        pairs = clips(data, name)
        row(name, "MediaPipe", *astuple(Scores.mean([theirs(*pair) for pair in pairs])))
        for rate, step in ((60, 1), (30, 2), (15, 4)):
            thinned = pairs if step == 1 else [slower(*pair, step) for pair in pairs]
            for causal in (False, True):
                scores = Scores.mean([ours(*pair, causal=causal) for pair in thinned])
                row(name, f"kinemix{' `--causal`' * causal}, {rate} fps", *astuple(scores))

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


def per_frame(video: Path, **settings: object) -> dict[str, np.ndarray]:
    """Milliseconds per decoded frame after the first second, in all and by stage."""
    tracker, rows = kinemix.Tracker(kinemix.Settings(**settings)), []
    recording = kinemix.Recording(video)
    tracker.preview(recording)
    with threadpool_limits(1, "blas"):
        for frame in recording:
            start = time.perf_counter()
            timings = tracker.step(frame).timings
            rows.append({"all": time.perf_counter() - start, **timings})
    stages = ("all", *STAGES)
    return {stage: 1000 * np.array([r.get(stage, 0) for r in rows[30:]]) for stage in stages}


def speed(data: Path) -> None:
    track = *KINEMIX, "track"
    home, output = data / "clips" / "gmdcsa24", SCRATCH / "take.bvh"
    processes = "MediaPipe, s", "kinemix, s", "Ratio", "Peak MB"
    header("A minute of 720p", *processes, "MediaPipe, ms/frame", "`--causal`", "Ratio", "Slowest")
    for name, source in (
        ("walking", home / "subject1_adl_10.mp4"),
        ("squats", home / "subject3_adl_07.mp4"),
        ("sport", data / "clips" / "sports2d" / "demo.mp4"),
    ):
        video = looped(name, source, "1280:720", 60)
        other = peer(video)
        whole, _, memory = min(run(*track, video, "-o", output) for _ in range(2))
        live, usual = per_frame(video)["all"], 1000 * other["seconds"][30:].mean()
        totals = float(other["whole"]), whole, float(other["whole"]) / whole, memory
        row(name, *totals, usual, live.mean(), usual / live.mean(), live.max())

    video = looped("small", home / "subject3_adl_19.mp4", "640:480", 20)
    usual = 1000 * peer(video)["seconds"][30:].mean()
    header("640x480, ms/frame", "MediaPipe", "Cue", "Model", "Filter", "Ratio", "World", "Peak MB")
    for cue in ("landmarks", "silhouette", "hog"):
        for model in ("bme", "kbme"):
            stages = {k: float(v.mean()) for k, v in per_frame(video, cue=cue, model=model).items()}
            own = [stages[stage] for stage in ("cue", "model", "filter")]
            memory = run(*track, video, "-o", output, "--cue", cue, "--model", model).megabytes
            row(f"{cue}, {model}", usual, *own, usual / sum(own), stages["world"], memory)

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

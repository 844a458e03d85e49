"""Hands beside MediaPipe Holistic, on the same clips and cores, in one run.

    uv run python -m benchmarks.hands [clips] [films] [unseen] [speed] [--films FOLDER]

`films` needs the output of `benchmarks.hand_films`. Run `speed` on an idle machine.
"""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import kinemix
from benchmarks.common import KINEMIX, SCRATCH, header, looped, row, run
from benchmarks.hand_measures import degrees_between, jitters, tip_errors, wander
from benchmarks.versus import peer_python
from kinemix.core.body.skeleton import SHOULDERS, WRISTS
from kinemix.core.solving.viewpoints import Viewpoints

PEER = Path(__file__).with_name("peer_holistic.py")
MODES = {
    "`--hands`": kinemix.Settings(hands=True),
    "`--hands --causal`": kinemix.Settings(hands=True, causal=True),
}


def clips(options: argparse.Namespace) -> None:
    intel, desk = options.data / "clips/intel-sample-videos", options.data / "clips/caliscope"
    sets = {"signs": [*intel.glob("signs/*.mkv"), intel / "book.mkv"], "desk": desk.glob("*.mp4")}
    header("Clips", "Options", "Found, %", "Worst clip", "Fingertips", "Worst clip", "Jitter")
    for name, videos in sets.items():
        outputs = {video: SCRATCH / f"{video.stem}.npz" for video in videos}
        pairs = [path for pair in outputs.items() for path in pair]
        subprocess.run([options.peer, PEER, *pairs], check=True, capture_output=True)
        for mode, settings in MODES.items():
            found, errors, steps = [], [], []
            for video, output in outputs.items():
                track, peer = kinemix.track(video, settings), np.load(output)["hands"]
                found.append(100.0 * track.hands_seen[np.isfinite(peer[..., 0, 0])])
                errors.append(tip_errors(track.hand_pixels, track.hands_seen, peer))
                steps.append(jitters(track.hand_pixels, track.hands_seen, peer))
            ours, theirs = np.concatenate(steps).sum(0)
            shares = np.concatenate(found).mean(), min(map(np.mean, found))
            tips = np.median(np.concatenate(errors)), max(map(np.median, errors))
            row(name, mode, *map(float, (*shares, *tips, ours / theirs)))


def films(options: argparse.Namespace) -> None:
    header("Options", "Seen, %", "Rotation, median °", "95th percentile", "Wrist, mm")
    best = {"`--hands --quality best`": kinemix.Settings(hands=True, quality="best")}
    for mode, settings in ({"none": kinemix.Settings()} | MODES | best).items():
        angles, misses, seen = [], [], []
        for video in sorted(options.films.glob("*.mp4")):
            track, truth = kinemix.track(video, settings), np.load(video.with_suffix(".npz"))
            turn = Viewpoints(track.poses, track.views[0].shots[0].camera).rotation
            ours = turn[:, None].swapaxes(-1, -2) @ track.poses.rotations[:, WRISTS]
            angles.append(degrees_between(ours, truth["rotations"][:, WRISTS]))
            apart = track.joints @ turn - truth["joints"][:, : len(track.names)]
            apart = apart[:, WRISTS] - apart[:, SHOULDERS].mean(1, keepdims=True)
            misses.append(1000 * np.linalg.norm(apart, axis=-1))
            seen.append(track.hands_seen if settings.hands else track.tracked[:, None].repeat(2, 1))
        scored = np.concatenate(seen)
        spread = np.percentile(np.concatenate(angles)[scored], [50, 95])
        row(
            mode, *map(float, (100 * scored.mean(), *spread, np.concatenate(misses)[scored].mean()))
        )


def unseen(options: argparse.Namespace) -> None:
    header("Clip without hands", "Options", "Hands found", "A hand moves, cm")
    for video in sorted(options.data.glob("clips/intel-sample-videos/head-pose*.gif")):
        for mode, settings in ({"none": kinemix.Settings()} | MODES).items():
            tracks = kinemix.track_everyone(video, settings)
            moves = [wander(t.joints[t.tracked, wrist]) for t in tracks for wrist in WRISTS]
            found = sum(int(track.hands_seen.sum()) for track in tracks)
            row(video.stem.split("detection-")[1], mode, found, 100 * max(moves))


def speed(options: argparse.Namespace) -> None:
    signer = options.data / "clips/intel-sample-videos/signs/brother.mkv"
    video = looped("signer", signer, "960:720,pad=1280:720:160", options.seconds)
    both = *KINEMIX, "track", video, "--hands", "--face", "-o", SCRATCH / "signer.bvh"
    run(*both)  # so that nothing is compiled or downloaded in the timed run
    ours, theirs = run(*both, "--force"), run(options.peer, PEER, video, SCRATCH / "peer.npz")
    tracker, steps = kinemix.Tracker(kinemix.Settings(hands=True, face=True)), []
    with threadpool_limits(1, "blas"):
        for frame in kinemix.Recording(video):
            start = time.perf_counter()
            tracker.step(frame)
            steps.append(time.perf_counter() - start)
    live, peer = (1000 * np.mean(s[1:]) for s in (steps, np.load(SCRATCH / "peer.npz")["seconds"]))
    header(f"Signing, 720p, {options.seconds:g} s", "kinemix", "Holistic", "Ratio")
    row("Whole process, s", ours.seconds, theirs.seconds, theirs.seconds / ours.seconds)
    row("Processor time, s", ours.cpu, theirs.cpu, theirs.cpu / ours.cpu)
    row("Live, ms a frame", float(live), float(peer), float(peer / live))


def main() -> None:
    parts = {part.__name__: part for part in (clips, films, unseen, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--films", type=Path, default=Path("hand-films"))
    parser.add_argument("--peer", help="a Python that has MediaPipe 0.10.21; made if not given")
    parser.add_argument("--seconds", type=float, default=60, help="of video for `speed`")
    options = parser.parse_args()
    options.peer = options.peer or peer_python()
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()

"""How `kinemix track` scales: with the length of a video, and with --jobs on a batch.

    python benchmarks/scaling.py CLIP [--minutes 6 60] [--copies 4]

The clip is looped with ffmpeg. Run it on a quiet Linux machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def loop(clip: Path, minutes: float, output: Path) -> Path:
    source = ["-stream_loop", "-1", "-i", clip, "-t", str(60 * minutes)]
    subprocess.run(["ffmpeg", "-v", "error", *source, "-an", "-c", "copy", output], check=True)
    return output


def track(*arguments: str | Path) -> tuple[float, float, int]:
    """Wall seconds, CPU seconds and peak MB of one run."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "kinemix", "track", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("Tracking failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--minutes", type=float, nargs="*", default=[6, 60])
    parser.add_argument("--copies", type=int, default=4, help="one-minute videos in the batch")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        outputs = ["-o", folder / "{name}.bvh", "-o", folder / "{name}.npz"]
        track(options.clip, *outputs)  # compiles and downloads, if that is still to do
        for minutes in options.minutes:
            video = loop(options.clip, minutes, folder / f"{minutes}.mp4")
            wall, cpu, peak = track(video, *outputs)
            print(f"{minutes:g} min: {wall:.1f} s, {cpu:.1f} s of CPU, {peak} MB", flush=True)
        if videos := [loop(options.clip, 1, folder / f"c{n}.mp4") for n in range(options.copies)]:
            one, two = (track(*videos, *outputs, "--force", "--jobs", n)[0] for n in "12")
            print(f"One job: {one:.1f} s. Two: {two:.1f} s, {one / two:.2f} times as fast.")


if __name__ == "__main__":
    main()

"""How `kinemix track` scales: with a video's length, with its size, and with --jobs on a batch.

    uv run python -m benchmarks.scaling CLIP [length] [size] [jobs] [--minutes 6 60] [--fps 60]

`--cue` applies to all three. Needs ffmpeg, and an idle Linux machine.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.common import KINEMIX, SCRATCH, Cost, header, looped, row, run

_DECODE = """
import av, sys
video = av.open(sys.argv[1])
video.streams.video[0].thread_type = "AUTO"
for frame in video.decode(video=0): pass
"""


def track(options: argparse.Namespace, *arguments: str | Path) -> Cost:
    outputs = "-o", SCRATCH / "{name}.bvh", "-o", SCRATCH / "{name}.npz"
    return run(*KINEMIX, "track", *arguments, *outputs, "--force", "--cue", options.cue)


def length(options: argparse.Namespace) -> None:
    header(f"720p at {options.fps} fps, minutes", "Seconds", "CPU seconds", "Peak MB")
    for minutes in options.minutes:
        video = looped("long", options.clip, "1280:720", 60 * minutes, options.fps)
        row(minutes, *track(options, video))


def size(options: argparse.Namespace) -> None:
    header("A minute", "Decoding alone, s", "Tracking, s", "Peak MB")
    for pixels in ("1280:720", "3840:2160"):
        video = looped("sized", options.clip, pixels, 60)
        decoding, whole = run(sys.executable, "-c", _DECODE, video), track(options, video)
        row(pixels.replace(":", " by "), decoding.seconds, whole.seconds, whole.megabytes)


def jobs(options: argparse.Namespace) -> None:
    videos = [looped(f"copy{n}", options.clip, "1280:720", 60) for n in range(4)]
    one, two = (track(options, *videos, "--jobs", n).seconds for n in "12")
    header("Four videos of a minute", "One job, s", "Two jobs, s", "Ratio")
    row(options.cue, one, two, one / two)


def main() -> None:
    parts = {part.__name__: part for part in (length, size, jobs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--minutes", type=int, nargs="*", default=[6, 60])
    parser.add_argument("--fps", type=int, default=60)
    parser.add_argument("--cue", default="auto")
    options = parser.parse_args()
    track(options, options.clip)  # compiles and downloads, if that is still to do
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()

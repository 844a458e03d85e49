"""What the benchmarks share: scratch files, measuring a process, test footage and tables."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from kinemix.core.evaluation import Reference

SETS = ("opencap-lab", "pose2sim")
KINEMIX = sys.executable, "-m", "kinemix"
_SCRATCH = tempfile.TemporaryDirectory()
SCRATCH = Path(_SCRATCH.name)
# A child's peak memory starts from its parent's, so a small process does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
if (done := subprocess.run(sys.argv[1:], capture_output=True, text=True)).returncode:
    sys.exit(done.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss // 1024)
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float  # seconds
    megabytes: int  # at the peak


def run(*command: str | Path) -> Cost:
    """What a whole process costs, on Linux."""
    seconds, cpu, peak = subprocess.check_output([sys.executable, "-c", _MEASURE, *command]).split()
    return Cost(float(seconds), float(cpu), int(peak))


def ffmpeg(name: str, *arguments: str | Path) -> Path:
    video = SCRATCH / f"{name}.mp4"
    command = ["ffmpeg", "-v", "error", "-y", *arguments, "-an", "-pix_fmt", "yuv420p", video]
    subprocess.run(command, check=True)
    return video


def looped(name: str, video: Path, size: str, seconds: float, fps: int = 30) -> Path:
    """The clip forwards and backwards, over and over."""
    both = f"fps={fps},scale={size},split[a][b];[b]reverse[c];[a][c]concat"
    once = ffmpeg("once", "-i", video, "-filter_complex", both, "-preset", "fast")
    return ffmpeg(name, "-stream_loop", "-1", "-i", once, "-t", str(seconds), "-c", "copy")


def clips(data: Path, name: str) -> list[tuple[Path, Reference]]:
    videos = sorted((data / "reference" / name).glob("*.m[pk][4v]"))
    return [(video, Reference.load(video.with_suffix(".npz"))) for video in videos]


def row(*cells: object) -> None:
    texts = (f"{c:.{2 if abs(c) < 2 else 1}f}" if isinstance(c, float) else str(c) for c in cells)
    print("|", " | ".join(texts).replace("nan", ""), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))

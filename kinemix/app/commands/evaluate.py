"""`kinemix evaluate`."""

import math
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from kinemix import KinemixError, Reference, Scores, Settings, evaluate, track
from kinemix.app.commands.console import Console, plain
from kinemix.app.commands.options import given
from kinemix.toolkit import videos_in

# The unit and the decimals of each of the scores.
_COLUMNS = {
    "pose": ("mm", 1),
    "clip": ("mm", 1),
    "path": ("mm", 0),
    "tilt": ("deg", 1),
    "jitter": ("m/s2", 1),
    "slide": ("cm/s", 1),
    "agility": ("ratio", 2),
    "lag": ("ms", 0),
    "coverage": ("%", 0),
    "tracked": ("%", 0),
    "travel": ("ratio", 2),
    "limb": ("deg", 1),
}


def run(options: Namespace) -> int:
    settings, rows = Settings(**given(Settings, options)), {}
    pairs = _pairs(options.source, getattr(options, "reference", None))
    with Console() as console:
        for source, reference in pairs.items():
            if source.suffix.lower() in (".bvh", ".npz"):
                rows[source.name] = evaluate(source, reference)
            else:
                take = track(source, settings, progress=console)
                rows[source.name] = evaluate(take, reference)
    if len(rows) > 1:
        rows["mean"] = Scores.mean(list(rows.values()))
    print(_table(rows))
    return 0


def _pairs(source: Path, reference: str | None) -> dict[Path, Reference]:
    """What to score, each with its reference, all read before any tracking."""
    if reference:
        return {source: Reference.load(reference)}
    if not source.exists():
        raise KinemixError(f"{source} does not exist.")
    if not source.is_dir():
        return {source: Reference.load(source.with_suffix(".npz"))}
    videos = [video for video in videos_in(source) if video.with_suffix(".npz").exists()]
    if not videos:
        raise KinemixError(f"There are no videos with a reference .npz beside them in {source}.")
    return {video: Reference.load(video.with_suffix(".npz")) for video in videos}


def _table(rows: dict[str, Scores]) -> str:
    lines = [["", *_COLUMNS], ["", *(unit for unit, _ in _COLUMNS.values())]]
    for name, scores in rows.items():
        values = [(asdict(scores)[measure], places) for measure, (_, places) in _COLUMNS.items()]
        lines.append([plain(name), *("-" if math.isnan(v) else f"{v:.{n}f}" for v, n in values)])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines
    )

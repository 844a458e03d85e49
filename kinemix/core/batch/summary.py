"""The line that ends each video."""

import numpy as np

from kinemix.core.scene.scene import Scene
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track

_LONG_GAP = 1.0  # seconds; a shorter gap is bridged so well that nobody need look at it
_WORTH_TELLING = Status.NOT_A_PERSON, Status.CAMERA_MOVED, Status.TOO_SMALL


def summarise(scene: Scene, followed: int | None) -> str:
    """How much was tracked, and of whom. `followed` is a track's index, or None for all."""
    tracks, first = scene.tracks, scene.tracks[0]
    frames = f"{len(first):,} frames ({first.time[-1] - first.time[0]:.1f} s)"
    if followed is None and len(tracks) > 1:
        shares = ", ".join(_share(track) for track in tracks)
        parts = [f"Tracked {len(tracks)} people, in {shares} of {frames}."]
    else:
        track = tracks[followed or 0]
        parts = [f"Tracked {_share(track)} of {frames}.", _who(scene, followed or 0), _gap(track)]
    cuts = int(first.shot[-1])
    parts += [
        f"{cuts} {'cut' if cuts == 1 else 'cuts'}." * bool(cuts),
        f"Used the {first.evidence.cue} cue." * (first.evidence.cue != "landmarks"),
    ]
    return " ".join(filter(None, parts))


def _share(track: Track) -> str:
    """Rounded down, so that 100% means every frame."""
    return f"{100 * int(track.tracked.sum()) // len(track)}%"


def _who(scene: Scene, followed: int) -> str:
    if scene.seen == 1:
        return "Saw 1 person."
    track = scene.tracks[followed]
    return (
        f"Saw {scene.seen} people and followed person {scene.numbers[followed]}, first seen at "
        f"{track.time[track.tracked.argmax()]:.1f} s (--person chooses)."
    )


def _gap(track: Track) -> str:
    """The longest stretch without the person, and its usual cause."""
    edges = np.flatnonzero(np.diff(np.r_[True, track.tracked, True]))
    firsts, lasts = edges[::2], edges[1::2] - 1
    lengths = track.time[lasts] - track.time[firsts]
    if not len(lengths) or lengths.max() < _LONG_GAP:
        return ""
    first, last = firsts[lengths.argmax()], lasts[lengths.argmax()]
    cause = Status(int(np.bincount(track.evidence.sightings.status[first : last + 1]).argmax()))
    advice = cause.advice if cause in _WORTH_TELLING else ""
    span = f"{track.time[first]:.1f} to {track.time[last]:.1f} s"
    return f"The longest gap is from {span}. {advice}".strip()

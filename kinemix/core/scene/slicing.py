"""Some frames of a track, as a track."""

from dataclasses import replace

from kinemix.core.scene.edits import retimed
from kinemix.core.scene.track import Track


def sliced(track: Track, rows: slice) -> Track:
    """It stays on the video's clock, and shares its arrays with `track`."""
    return replace(
        track,
        evidence=replace(track.evidence, sightings=track.evidence.sightings[rows]),
        poses=track.poses[rows],
        edits=retimed(track.edits, track.time, track.time[rows]),
    )


def around(track: Track, first: int, last: int, seconds: float) -> slice:
    """The frames from `first` to `last`, and those within `seconds` of them."""
    ends = track.time[first] - seconds, track.time[last] + seconds
    return slice(*track.time.searchsorted(ends).tolist())

"""Keeping one body out of two people's takes, when a cue has numbered somebody twice."""

import numpy as np

from kinemix.core.body.skeleton import BODY
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.solving.solve import solve

_TRUNK = [BODY.index["Hips"], BODY.index["Neck"]]
_SAME_PLACE = 0.08  # sides of the cue's window
_LEAST_OWN = 0.2  # the share of a take that must be left; less is the fringe of a double


class Claims:
    """Is given the tracks of one recording in turn. Whoever had a body first keeps it."""

    def __init__(self) -> None:
        self._trunks: list[np.ndarray] = []  # each [N, 2, 2] pixels, NaN where untracked

    def unclaimed(self, track: Track) -> Track | None:
        """`track` without the frames that an earlier one has, or None if it is only a double."""
        sightings, trunk = track.evidence.sightings, track.poses.pixels[:, _TRUNK]
        seen, claimed = track.tracked, np.zeros(len(track), bool)
        for other in self._trunks:
            apart = np.linalg.norm(trunk - other[: len(track)], axis=-1).mean(1)
            claimed |= seen & (apart < _SAME_PLACE * sightings.window[:, 2])
        own = seen & ~claimed
        if own.sum() < _LEAST_OWN * seen.sum():
            return None
        self._trunks.append(np.where(own[:, None, None], trunk, np.nan))
        if not claimed.any():
            return track
        sightings.status[claimed] = Status.NOBODY
        if not track.causal:
            return solve(track.evidence, height=track.skeleton.stature, focal=track.focal)
        track.poses.hold_still(np.flatnonzero(own))
        return track

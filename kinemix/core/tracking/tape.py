"""Keeping a tracker's estimates, to make a track of them."""

import numpy as np

from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.track import MAX_FRAMES, Track
from kinemix.core.scene.views import View
from kinemix.core.solving.solve import solve
from kinemix.core.tracking.live import Estimate, Tracker
from kinemix.core.video.recording import Recording


class Tape:
    """The take of a `tracker` on a `recording` or, without one, on a camera."""

    def __init__(self, tracker: Tracker, recording: Recording | None = None) -> None:
        self._tracker, self._count = tracker, 0
        self._source = recording.source if recording else None
        # With room for all from the start, a long take is never in memory twice.
        room = min((recording and recording.expected_frames) or 0, MAX_FRAMES) + 1000
        self._sightings = Sightings.blank(np.zeros(0)).padded(room)
        self._poses = Poses.empty(room) if tracker.settings.causal else None

    @property
    def sightings(self) -> Sightings:
        return self._sightings[: self._count]

    def add(self, estimate: Estimate) -> None:
        row = self._count
        if row == len(self._sightings):
            self._sightings = self._sightings.padded(2 * row)
            self._poses = self._poses and self._poses.padded(2 * row)
        self._sightings.put(slice(row, row + 1), estimate.sighting)
        if self._poses and estimate.poses:
            self._poses.put(row, estimate.poses)
        self._count += 1

    def evidence(self) -> Evidence:
        return self._tracker.evidence(self.sightings, self._source)

    def track(self) -> Track | None:
        """The take so far, if anybody was seen: solved as a whole, unless it is to be causal."""
        tracked, settings = self.sightings.tracked, self._tracker.settings
        if not tracked.any():
            return None
        evidence, skeleton = self.evidence(), self._tracker.skeleton
        if self._poses is None:
            return solve(evidence, height=settings.height, focal=settings.focal)
        poses = self._poses[: self._count]
        poses.hold_still(np.flatnonzero(tracked))
        poses.rebuild(skeleton)
        view = View.showing(poses, evidence.sightings, evidence.camera)
        return Track(evidence, poses, skeleton, (view,), causal=True)

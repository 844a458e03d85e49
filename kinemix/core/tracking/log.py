"""Keeping a live tracker's estimates, to make a scene of them."""

from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kinemix.core.body.skeleton import Skeleton
from kinemix.core.camera import Camera
from kinemix.core.people.identity import Person
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.scene.views import View
from kinemix.core.tracking.gathering import Gathering
from kinemix.core.tracking.live import Estimate, Tracker
from kinemix.core.tracking.shelf import Shelf
from kinemix.core.video.recording import Recording


class EstimateLog(Gathering):
    """Everybody whom a `tracker` saw in a `recording` or, without one, on a camera."""

    def __init__(self, tracker: Tracker, recording: Recording | None = None) -> None:
        self.settings, self._tracker = tracker.settings, tracker
        self._source = recording.source if recording else None
        self._frames = array("d")  # six numbers each: time, status, shot and turn
        self._sightings: dict[Tracklet, Shelf] = defaultdict(Shelf)
        self._poses: dict[Tracklet, Shelf] = defaultdict(Shelf)
        self._skeletons: dict[Tracklet, Skeleton] = {}

    def add(self, estimate: Estimate) -> None:
        row = estimate.sighting
        self._frames.extend([estimate.time, estimate.status, row.shot[0], *row.turn[0]])
        for seen in estimate.people.values():
            self._sightings[seen.tracklet].add(estimate.time, vars(seen.sighting[0]))
            self._skeletons[seen.tracklet] = seen.skeleton
            if self.settings.causal:
                self._poses[seen.tracklet].add(estimate.time, vars(seen.poses))

    def reason(self) -> Status:
        counts = np.bincount(self._table()[:, 1].astype(int), minlength=len(Status))
        counts[[Status.TRACKED, Status.SOMEBODY_ELSE]] = 0
        return Status(int(counts.argmax()) or Status.NOBODY)

    def evidence(self, person: Person) -> Evidence:
        table = self._table()
        sightings = self._tracker.choice.blank(table[:, 0].copy())
        sightings.shot[:], sightings.turn[:] = table[:, 2], table[:, 3:]
        others = np.isin(table[:, 1], [Status.TRACKED, Status.SOMEBODY_ELSE])
        sightings.status[:] = np.where(others, Status.NOBODY, table[:, 1])
        for tracklet in person.tracklets:
            self._sightings[tracklet].copy_to(sightings, sightings.time)
        return self._tracker.evidence(sightings, self._source)

    def _solve(self, people: Sequence[Person]) -> Sequence[Track]:
        """Solved as a whole, unless it is to be causal."""
        if not self.settings.causal:
            return super()._solve(people)
        tracks: list[Track] = []
        for person in people:
            evidence = self.evidence(person)
            poses = Poses(**self._poses[person.tracklets[0]].room(len(evidence.sightings)))
            for tracklet in person.tracklets:
                self._poses[tracklet].copy_to(poses, evidence.sightings.time)
            skeleton = self._skeletons[max(person.tracklets, key=lambda t: t.duration)]
            poses.hold_still(np.flatnonzero(evidence.sightings.tracked))
            poses.rebuild(skeleton)
            view = (
                tracks[0].views[0]
                if tracks
                else View.showing(poses, evidence.sightings, evidence.camera)
            )
            tracks.append(Track(evidence, poses, skeleton, (view,), causal=True))
        return tracks

    def _table(self) -> np.ndarray:
        return np.array(self._frames).reshape(-1, 6)

    def _tracklets(self) -> Sequence[Tracklet]:
        return list(self._skeletons)

    def _seconds(self) -> float:
        return self._frames[-6] - self._frames[0]

    def _camera(self) -> Camera:
        return self._tracker.evidence(Sightings.blank(np.zeros(0))).camera

    def _release(self) -> None:
        self._sightings.clear()

"""Solving some frames of a finished track again, with the rest of it and the world held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.scene.poses import Poses
from kinemix.core.scene.track import Track
from kinemix.core.solving.arms import finish_arms, with_hand_columns
from kinemix.core.solving.contacts import Contacts
from kinemix.core.solving.face import turn_heads
from kinemix.core.solving.points import USUAL, moved_to
from kinemix.core.solving.problem import Problem
from kinemix.core.solving.runs import runs
from kinemix.core.solving.stretch import Setting, Stretch
from kinemix.core.solving.weights import Weights, learned

_FADE = 0.2  # seconds; a skeleton meets the solved points only to about a centimetre


@dataclass(frozen=True)
class Reopened:
    """Frames of one unbroken motion. Alter `contacts`, then the `problem()`, and solve it."""

    track: Track
    stretch: Stretch
    setting: Setting
    contacts: Contacts  # at all of `stretch.knots`
    count: int  # of `points.POINTS` that are free

    @property
    def rows(self) -> np.ndarray:
        """[K] the track's row at each of the problem's knots."""
        return self.stretch.knots.rows[self.stretch.inner]

    def problem(self) -> Problem:
        """Where the motion goes on beyond the frames, the two at that end are held."""
        stretch, rows = self.stretch, self.rows
        problem = stretch.problem(self.setting, self.contacts, count=self.count)
        ends = np.flatnonzero(np.isin(rows, stretch.seams))
        old = self.track.poses[rows[ends]]
        wanted = np.concatenate([old.joints, old.eye[:, None]], 1)
        problem.joints[ends] = moved_to(problem.joints[ends], wanted, self.count)
        problem.held = ends.tolist()
        return problem

    def poses(self, solved: np.ndarray, free: np.ndarray | None = None) -> Poses:
        """The poses of `stretch.rows`. Towards a held end they fade into the track's own.

        `free` [rows, 2] is 0 where an arm must stay as solved, neither resting nor going to the
        hand that was seen, and by default 1.
        """
        stretch, track = self.stretch, self.track
        new = stretch.poses(self.setting, self.contacts, solved, self.count)
        new = with_hand_columns(new, track.evidence.sightings)
        finish_arms(track, stretch.rows, new, free)
        new = replace(new, face=track.face[stretch.rows])
        turn_heads(track, stretch.rows, new)
        time = track.time[stretch.rows]
        apart = np.abs(time[:, None] - track.time[stretch.seams]).min(1, initial=_FADE)
        near = np.flatnonzero(apart < _FADE)
        old, kept = (
            track.poses[near + stretch.rows.start],
            np.cos(apart[near] / _FADE * np.pi / 2) ** 2,
        )
        left, _, right = np.linalg.svd(_mixed(old.rotations, new.rotations[near], kept))
        root = _mixed(old.joints[:, 0], new.joints[near, 0], kept)
        new.rotations[near] = left @ right
        new.joints[near] = track.skeleton.joints(root, new.rotations[near])
        for name in ("pixels", "fingers", "hand_pixels"):
            getattr(new, name)[near] = _mixed(getattr(old, name), getattr(new, name)[near], kept)
        return new


def reopen(
    track: Track,
    first: int,
    stop: int,
    knots: Sequence[int] = (),
    count: int = USUAL,
    weights: Weights | None = None,
) -> list[Reopened]:
    """Rows `first` to `stop`, a piece for each unbroken motion, with a knot on the rows `knots`."""
    pieces = []
    for run in runs(track.evidence.sightings):
        if rows := range(max(first, run.start), min(stop, run.stop)):
            shot = track.views[0].shots[track.shot[run.start]]
            stretch = Stretch.of(track.evidence, run, rows, knots, weights)
            travel = track.poses.eye - shot.position
            setting = Setting(shot, track.skeleton, weights or learned(), travel)
            pieces.append(Reopened(track, stretch, setting, stretch.contacts(setting), count))
    return pieces


def _mixed(old: np.ndarray, new: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return new + (old - new) * kept.reshape(-1, *[1] * (old.ndim - 1))

"""What the solver is told about a stretch once the user has corrected it.

The track's own evidence is never changed: a revision is a copy, made anew for each solving.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.limbs import CHAINS, LIMB_NAMES
from kinemix.core.body.parts import PARTS
from kinemix.core.body.skeleton import HIPS, LIMBS, SHOULDERS
from kinemix.core.editing.corrections import Correction, bridge
from kinemix.core.editing.posing import project
from kinemix.core.editing.spreading import short_of
from kinemix.core.editing.states import LIMB_ENTRIES
from kinemix.core.editing.swapping import swap_sides
from kinemix.core.scene.choices import CARRIED
from kinemix.core.scene.edits import Rebuild, Swap
from kinemix.core.scene.evidence import PointKind
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.solving.knots import MARKS
from kinemix.core.solving.nearby import sample
from kinemix.core.solving.runs import runs
from kinemix.core.solving.stretch import Stretch
from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import Mixture

TRUNK, WHOLE = 4, range(5)  # the part after the four limbs, and all parts
_ENTRIES = np.vstack([LIMB_ENTRIES, ~LIMB_ENTRIES.any(0)])  # [5, SIZE] each part's
_MARKED = np.vstack([CARRIED, ~CARRIED.any(0)])[:, LIMBS]  # [5, 12] each part's landmarks
_SURE = 0.025 * state.scales()  # the deviations of what the user has set
_SURE[state.ANCHOR] = 0.02, 0.02, 0.05
_MARKS = np.array(MARKS)
_MISTAKE = 0.03, 0.1  # metres between which a correction turns from a nudge into a mistake
_BLIND = 100.0  # the deviations of what is ignored


class Revision:
    """Its `track` has the sightings as they are corrected, and the poses of the one given."""

    def __init__(self, track: Track) -> None:
        self._sightings = sightings = deepcopy(track.evidence.sightings)
        self.track = replace(track, evidence=replace(track.evidence, sightings=sightings))
        self.firmness = np.zeros((len(track), len(WHOLE)))  # how far the user has set each part
        self._set_at: list[list[int]] = [[] for _ in WHOLE]
        for swap in (edit for edit in track.edits if isinstance(edit, Swap)):
            swap_sides(sightings[swap.start : swap.end + 1], swap.limbs, track.evidence.point_kind)
        rebuilds = [edit for edit in track.edits if isinstance(edit, Rebuild)]
        for edit in rebuilds:
            sightings.deviations[edit.start : edit.end + 1, :, _entries(_parts(edit))] = _BLIND
        # The smoothed states, which corrections are added to.
        self._path = np.zeros((len(track), state.SIZE), np.float32)
        self._deviations = np.ones_like(self._path)
        self._smoothed = np.zeros(len(track), bool)
        for edit in rebuilds:
            self._rebuild(edit)

    def correct(self, frame: int, joints: np.ndarray, parts: Sequence[int]) -> range:
        """Give these `parts` the world `joints` [J, 3] at `frame`; return the rows that follow."""
        run = next(run for run in runs(self._sightings) if frame in run)
        self._smooth(run)
        rows, at, track = slice(run.start, run.stop), frame - run.start, self.track
        wanted = (joints - joints[HIPS].mean(0)) @ track.poses.view[frame] / track.skeleton.scale
        reached = np.zeros(len(run), bool)

        def write(result: tuple[np.ndarray, np.ndarray], parts: Sequence[int]) -> None:
            states, shares = result
            self._write(rows, states, shares, parts, self._refuted(frame, states[at], parts))
            reached[shares > 0] = True

        for part in sorted(parts, reverse=True):  # the trunk first, since it carries the limbs
            earlier = [row - run.start for row in self._set_at[part] if row in run]
            room, modes = short_of(track.time[rows], at, earlier), self._modes(rows, part)
            correction = Correction(track.time[rows], self._path[rows], modes, at, wanted, room)
            if part == TRUNK:
                if len(parts) == len(WHOLE):
                    write(correction.other_trunk(), WHOLE)
                anchor = project(track, frame, joints[SHOULDERS].mean(0))
                write(correction.trunk(track.evidence.camera.normalise(anchor)), [TRUNK])
            else:
                stated = state.vectors(self._deviations[rows], state.POINTS)[:, CHAINS[part, 1:]]
                write(correction.limb(part, np.linalg.norm(stated, axis=(1, 2))), [part])
            self._set_at[part].append(frame)
        first, last = np.flatnonzero(reached)[[0, -1]]
        return run[first : last + 1]

    def unset(self, rows: np.ndarray) -> np.ndarray:
        """[K, 12] how far the user has left each limb joint alone at these `rows`."""
        return 1 - self.firmness[rows] @ _MARKED

    def _smooth(self, run: range) -> None:
        if not self._smoothed[run].any():
            frames = Stretch.of(self.track.evidence, run, run).frames
            self._path[run], self._deviations[run] = frames.states, frames.deviations
            self._smoothed[run] = True

    def _rebuild(self, edit: Rebuild) -> None:
        sightings, rows, parts = self._sightings, slice(edit.start, edit.end + 1), _parts(edit)
        own = _entries(parts)
        seeing = sightings.tracked & (sightings.deviations[:, 0, own] < _BLIND).all(1)
        seen = np.flatnonzero(seeing & (sightings.shot == sightings.shot[edit.start]))
        sides = [seen[seen < edit.start][:-3:-1], seen[seen > edit.end][:2]]
        if not (sides := [side for side in sides if len(side)]):
            return
        ends = [side[0] for side in sides]
        for run in runs(sightings):
            if run.start <= max(*ends, edit.end) + 1 and min(*ends, edit.start) <= run.stop:
                self._smooth(run)
        states = bridge(sightings.time, self._path, rows, sides)
        self._deviations[rows, own] = self._deviations[ends].mean(0)[own]
        if edit.limb is None:  # the solver is to go through frames without anybody too
            sightings.status[rows], self._smoothed[rows] = Status.TRACKED, True
            times, windows = sightings.time, sightings.window
            windows[rows] = sample(times[ends], windows[ends], times[rows])
        self._write(rows, states, self._smoothed[rows] * 1.0, parts, 1.0)

    def _modes(self, rows: slice, part: int) -> Mixture:
        """A bridged row has those of the sighting before it."""
        sightings = self._sightings[rows]
        latest = np.maximum.accumulate(np.arange(len(sightings)) * sightings.tracked)
        modes = FactoredMixture.of(sightings.mixtures(self.track.evidence.camera), PARTS)[latest]
        return modes.collapsed() if part == TRUNK else modes.limb(part)

    def _refuted(self, frame: int, wanted: np.ndarray, parts: Sequence[int]) -> float:
        """From 0 for a nudge, which leaves the sightings their detail, to 1 for a mistake."""
        marked, camera = _MARKED[list(parts)].any(0), self.track.evidence.camera
        old, new = state.camera_joints(np.array([self._path[frame], wanted]))[:, LIMBS[marked]]
        misses = np.linalg.norm(new - old, axis=1)
        if self.track.evidence.point_kind is PointKind.JOINTS:
            seen = camera.normalise(self._sightings.points[frame, _MARKS[marked], :2])
            misses = np.r_[misses, np.linalg.norm(seen * new[:, 2:] - new[:, :2], axis=1)]
        return float(np.interp(misses.max(), _MISTAKE, [0, 1]))

    def _write(
        self,
        rows: slice,
        states: np.ndarray,
        shares: np.ndarray,
        parts: Sequence[int],
        refuted: float,
    ) -> None:
        """Make `states` the path of these `parts`, where their `shares` [n] are above 0.

        The sightings move with the path, and are drawn onto it as far as they are `refuted`.
        """
        at, sightings = rows.start + np.flatnonzero(shares > 0), self._sightings
        camera, own, shares = self.track.evidence.camera, _entries(parts), shares[shares > 0]
        old, new = self._path[at], np.where(own, states[at - rows.start], self._path[at])
        self._path[at], drawn = new, refuted * shares[:, None, None]
        set_parts = np.ix_(at, parts)
        self.firmness[set_parts] = np.maximum(self.firmness[set_parts], shares[:, None])

        window, means = camera.normalise(sightings.window[at]), sightings.means[at]
        before, after = (_unplaced(path, window)[:, None] for path in (old, new))
        sightings.means[at] = means + after - before + drawn * own * (before - means)
        deviations = sightings.deviations[at].astype(np.float32)
        sightings.deviations[at] = deviations - drawn * own * np.maximum(deviations - _SURE, 0)
        if self.track.evidence.point_kind is not PointKind.JOINTS:
            sightings.points[at, :, 2:] *= 1 - shares[:, None, None]
            return
        marked = _MARKED[list(parts)].any(0)
        marks, points = np.ix_(at, _MARKS[marked]), sightings.points[at][:, _MARKS[marked]]
        before, after = (
            camera.project(state.camera_joints(path)[:, LIMBS[marked]]) for path in (old, new)
        )
        points[..., :2] += after - before + drawn * (before - points[..., :2])
        points[..., 2:] += drawn * (1 - points[..., 2:])
        sightings.points[marks] = points


def _parts(edit: Rebuild) -> Sequence[int]:
    return WHOLE if edit.limb is None else [LIMB_NAMES.index(edit.limb)]


def _entries(parts: Sequence[int]) -> np.ndarray:
    return np.logical_or.reduce(_ENTRIES[list(parts)])


def _unplaced(states: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The inverse of `state.placed`, for normalised windows [N, 3]."""
    across, depth = (states[:, -3:-1] - window[:, :2]) / window[:, 2:], states[:, -1:]
    return np.hstack([states[:, :-3], across, depth + np.log(window[:, 2:])])

"""How sure the tracker is, in the terms that the window shows.

Hypotheses often lie close to the selected pose. Only those that are both likely and different
compete with it.
"""

from dataclasses import dataclass, replace

import numpy as np

from kinemix import Poses, Status, Track
from kinemix.models.rows import chunks
from kinemix.toolkit import cut, departures, limb_uncertainty

DIFFERENT = 0.25  # metres between the joints that disagree most
HOPELESS = 0.35  # the expected joint error, in metres, that counts as no confidence
SURE, LOST = 0.1, 0.3  # metres of a limb's expected error at which its doubt is 0, and 1
# The doubt from which a limb is coloured. On renders that is one limb in nine. Three in ten of
# those are wrong, and they include six in ten of all wrong limbs.
DOUBTFUL = 0.35
_CONTEXT = 3.0  # seconds around an edit in which it may change the action
_PAUSE = 0.3  # seconds without doubt that end a doubtful stretch


def ranking(poses: Poses) -> np.ndarray:
    """One frame's hypotheses [5]: the selected pose, then the others from the likeliest down."""
    return np.r_[0, 1 + np.argsort(-poses.weights[1:], kind="stable")]


def limb_doubt(poses: Poses, scale: float) -> np.ndarray:
    """[..., 4] from 0, for a limb that is sure, to 1, for a body `scale` times 1.70 m."""
    return np.interp(limb_uncertainty(poses) / scale, [SURE, LOST], [0, 1]).astype(np.float32)


@dataclass(frozen=True)
class Overview:
    """What the timeline shows of a track."""

    confidence: np.ndarray  # [N] from 0 to 1; 0 where untracked
    limbs: np.ndarray  # [N, 4] each limb's doubt, from 0 to 1; 0 where untracked
    handovers: np.ndarray  # [N] the untracked frames that part one person from the next
    actions: np.ndarray  # [N] as `Track.actions`

    @classmethod
    def of(cls, track: Track) -> "Overview":
        handovers = track.evidence.sightings.status == Status.SOMEBODY_ELSE
        overview = cls(
            np.zeros(len(track)), np.zeros((len(track), 4), np.float32), handovers, track.actions
        )
        overview._fill(track, np.arange(len(track)))
        return overview

    def after(self, old: Track, new: Track) -> "Overview":
        """The overview of `new`, which is `old` with some of its frames solved again."""
        overview = replace(
            self,
            confidence=self.confidence.copy(),
            limbs=self.limbs.copy(),
            actions=self.actions.copy(),
        )
        moved = [(old.joints[rows] != new.joints[rows]).any((1, 2)) for rows in chunks(len(new))]
        changed = np.flatnonzero(np.concatenate(moved))
        overview._fill(new, changed)
        if len(changed):
            ends = new.time[changed[[0, -1]]]
            first, stop = np.searchsorted(new.time, ends + np.array([-_CONTEXT, _CONTEXT]))
            part = cut(new, *(ends + np.array([-2 * _CONTEXT, 2 * _CONTEXT])))
            offset = np.searchsorted(new.time, part.time[0])
            overview.actions[first:stop] = part.actions[first - offset : stop - offset]
        return overview

    def worth_a_look(self, time: np.ndarray) -> np.ndarray:
        """The worst frame [n] of each limb's doubtful stretches; of those close together, one."""
        peaks = []
        for doubt in self.limbs.T:
            rows = np.flatnonzero(doubt >= DOUBTFUL)
            for run in np.split(rows, np.flatnonzero(np.diff(time[rows]) > _PAUSE) + 1):
                if len(run):
                    top = run[doubt[run] == doubt[run].max()]
                    peaks.append((top[len(top) // 2], doubt[run].sum()))
        rows, sizes = np.array(sorted(peaks)).reshape(-1, 2).T
        rows = rows.astype(int)
        groups = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(time[rows]) > _PAUSE) + 1)
        return rows[[group[sizes[group].argmax()] for group in groups if len(group)]]

    def _fill(self, track: Track, rows: np.ndarray) -> None:
        rows = rows[track.tracked[rows]]
        for part in map(rows.__getitem__, chunks(len(rows))):
            poses = track.poses[part]
            squares = departures(poses) ** 2 + np.square(poses.spread, dtype=float).sum(-1)
            error = np.sqrt((poses.weights * squares.mean(-1)).sum(-1))
            self.confidence[part] = np.clip(1 - error / HOPELESS, 0, 1)
            self.limbs[part] = limb_doubt(poses, track.skeleton.scale)

"""Solving again the frames that some edits bear on."""

from collections.abc import Sequence

import numpy as np

from kinemix.core.body.limbs import CHAINS, LIMB_NAMES
from kinemix.core.body.reaching import BEYOND
from kinemix.core.body.skeleton import BODY
from kinemix.core.editing.limb_surface import LimbSurface
from kinemix.core.editing.posing import by_frame, goals_of, posed
from kinemix.core.editing.revision import TRUNK, WHOLE, Revision
from kinemix.core.editing.searches import BEST, find_minima
from kinemix.core.editing.settling import settle
from kinemix.core.editing.spreading import REACH
from kinemix.core.editing.terms import Key, add_terms, set_contacts
from kinemix.core.errors import explained
from kinemix.core.scene.edits import Choose, Edit, LocalEdit, Move, Plant, Rebuild, smoothing
from kinemix.core.scene.slicing import around
from kinemix.core.scene.track import Track
from kinemix.core.solving.again import reopen
from kinemix.core.solving.further_views import is_further
from kinemix.core.solving.points import POINTS, USUAL
from kinemix.core.solving.runs import parts
from kinemix.core.solving.weights import learned
from kinemix.models.rows import stretches

# Seconds on either side of an edit that solving it may look at: in all, and among small edits,
# each of which reaches about 3 s.
WINDOW, _NEAR = REACH + 2, 8.0
_MARGIN = 0.6  # seconds beyond an edit's reach, in which the motion returns to its own
_STEPS = (5.0, 2.0, 1.0, 1.0)  # of `Problem.solve`
_solvable = explained("These edits and what was seen fit no motion", ArithmeticError, ValueError)


def window(track: Track, edits: Sequence[Edit], first: int, last: int) -> slice:
    """The frames that bear on those from `first` to `last`, given the track's `edits`."""
    wide = around(track, first, last, WINDOW)
    far = (e for e in edits if isinstance(e, Rebuild) or (isinstance(e, Choose) and not e.limb))
    near = not any(wide.start <= edit.end and edit.start < wide.stop for edit in far)
    return around(track, first, last, _NEAR) if near else wide


@_solvable
def revise(track: Track, fresh: Sequence[LocalEdit] = ()) -> tuple[Revision, dict[int, Key]]:
    """The track's evidence as its edits correct it, and what they set at each edited frame.

    A limb with a `fresh` move is searched for. The track's poses already obey the other edits.
    """
    revision, keys = Revision(track), {}
    for frame, edits in by_frame(track.edits).items():
        if not track.tracked[frame]:
            continue  # they were made with another cue, which saw the person here
        joints, goals = posed(track, frame, edits), goals_of(track, edits)
        moved = {edit.limb for edit in edits if isinstance(edit, Move)}
        searched = moved & {edit.limb for edit in by_frame(fresh).get(frame, [])}
        for limb in (limb for limb, name in enumerate(LIMB_NAMES) if name in searched):
            if goals.keys() & set(CHAINS[limb, 1:]):
                surface = LimbSurface(revision.track, frame, limb, joints, goals)
                joints = surface.joints(find_minima(surface, BEST)[0])
        chosen, corrected = np.zeros(len(BODY), bool), set()
        for edit in edits:
            part = LIMB_NAMES.index(edit.limb) if edit.limb else TRUNK
            corrected |= set(WHOLE) if isinstance(edit, Choose) and part == TRUNK else {part}
            if isinstance(edit, Choose):
                # A pose that was just picked comes out as it was shown, all of it.
                whole = edit.limb is None or edit in fresh
                chosen[slice(None) if whole else BEYOND[CHAINS[part, 0]]] = True
        keys[frame] = Key(joints, chosen, goals, revision.correct(frame, joints, list(corrected)))
    return revision, keys


@_solvable
def solve_again(old: Track, new: Track, changed: Sequence[LocalEdit]) -> None:
    """Write into the poses of `new`, which has gained or lost the `changed` edits since `old`."""
    revision, keys = revise(new, changed)
    reaches = [range(edit.start, edit.end + 1) for edit in changed]
    reaches += [keys[frame].reach for frame in by_frame(changed).keys() & keys.keys()]
    if lost := by_frame(edit for edit in changed if edit not in new.edits):
        reaches += [key.reach for frame, key in revise(old)[1].items() if frame in lost]
    touched = np.zeros(len(new), bool)
    for rows in reaches:
        touched[around(new, rows[0], rows[-1], _MARGIN)] = True
    for start, stop in stretches(touched):
        for part in parts(new.time, range(start, stop)):  # each overlaps the one before
            ends = around(new, part[0], part[-1], 2 * _MARGIN)
            _solve(revision, keys, max(ends.start, start), min(ends.stop, stop))


def _solve(revision: Revision, keys: dict[int, Key], first: int, stop: int) -> None:
    track = revision.track
    plants = [edit for edit in track.edits if isinstance(edit, Plant)]
    knots = [*keys, *(row for p in plants for row in (p.start - 1, p.start, p.end, p.end + 1))]
    limbs_alone = all(
        set(key.goals) | set(np.flatnonzero(key.chosen)) <= set(CHAINS.flat)
        for key in keys.values()
    )
    weights = learned().smoother(smoothing(track.edits))
    for piece in reopen(track, first, stop, knots, USUAL if limbs_alone else len(POINTS), weights):
        planted = set_contacts(piece, plants)
        problem, rows = piece.problem(), slice(piece.stretch.rows.start, piece.stretch.rows.stop)
        for name in filter(is_further, problem.terms):  # the user overrules the other cameras too
            problem.terms[name].at(problem.joints).shares[:] *= revision.unset(piece.rows)
        add_terms(problem, piece.rows, keys, planted)
        solved = problem.solve(_STEPS) if track.edits else problem.solve()  # then as it was tracked
        track.poses.put(rows, piece.poses(solved, 1 - revision.firmness[rows, :2]))
        for frame in keys.keys() & set(piece.stretch.rows):
            settle(track, frame, keys[frame], list(keys), piece.stretch.rows)

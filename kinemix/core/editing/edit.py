"""Editing a track: only the frames that an edit bears on are solved again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from kinemix.core.editing.resolving import WINDOW, solve_again, window
from kinemix.core.errors import KinemixError
from kinemix.core.scene import storage
from kinemix.core.scene.choices import check_seen, hypothesis_choices
from kinemix.core.scene.edits import (
    Choose,
    Edit,
    LocalEdit,
    Move,
    Rebuild,
    Smooth,
    check_frame,
    combined,
    retimed,
    smoothing,
)
from kinemix.core.scene.slicing import sliced
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.solving.runs import runs
from kinemix.core.solving.solve import solve_scene
from kinemix.core.solving.weights import learned


def edit(track: Track, *edits: Edit) -> Track:
    """The track with these edits too. One replaces an earlier edit of the same joint and frame."""
    for each in edits:
        _check(track, each)
    return _revised(track, combined([*track.edits, *edits]), edits)


def revert(track: Track, *edits: Edit) -> Track:
    """The track without these of its edits."""
    for each in edits:
        if each not in track.edits:
            raise KinemixError(f"The track does not have the edit {each}.")
    return _revised(track, tuple(each for each in track.edits if each not in edits))


def choose(track: Track, frame: int, hypothesis: int) -> Track:
    """The track solved again through one of the hypotheses at `frame`."""
    frame += len(track) * (frame < 0)
    check_seen(track, frame)
    count = len(track.weights[frame])
    if hypothesis not in range(-count, count):
        raise KinemixError(f"The hypotheses are numbered 0 to {count - 1}, not {hypothesis!r}.")
    return edit(track, *hypothesis_choices(track, frame, hypothesis))


def carry_edits(old: Track, new: Track) -> Track:
    """`new` with the edits of `old`: the same video, solved for another height, cue or quality."""
    edits: list[Edit] = []
    for each in old.edits:
        for carried in retimed([each], old.time, new.time):
            if isinstance(each, Move) and isinstance(carried, Move) and each.position:
                # The two worlds differ, but the joint's place on the body does not.
                before, after = old.poses[each.frame], new.poses[carried.frame]
                offset = (each.position - before.joints[0]) @ before.view / old.skeleton.scale
                position = after.joints[0] + after.view @ offset * new.skeleton.scale
                carried = replace(carried, position=position)
            edits.append(carried)
    return _revised(new, combined([*new.edits, *edits]), edits)


def _revised(track: Track, edits: tuple[Edit, ...], added: Sequence[Edit] = ()) -> Track:
    """The track with `edits` in place of its own."""
    if smoothing(edits) != smoothing(track.edits):
        weights, height = learned().smoother(smoothing(edits)), track.skeleton.stature
        (track,) = solve_scene([track.evidence], height=height, views=track.views, weights=weights)
        added = edits
    changed = [*added, *(each for each in track.edits if each not in edits)]
    new = replace(track, poses=storage.copy(track.poses), edits=edits)
    for group in _groups(track, [each for each in changed if not isinstance(each, Smooth)]):
        rows = window(track, track.edits + edits, group[0].start, max(each.end for each in group))
        near = [each.at(each.start - rows.start, each.end - rows.start) for each in group]
        solve_again(sliced(track, rows), sliced(new, rows), near)
    _hold_still(new)
    return new


def _hold_still(track: Track) -> None:
    """Where nobody is seen for long, the pose before is held, unless the stretch is rebuilt."""
    rebuilt = [each for each in track.edits if isinstance(each, Rebuild) and each.limb is None]
    sightings = track.evidence.sightings
    status = sightings.status.copy()
    for each in rebuilt:
        status[each.start : each.end + 1] = Status.TRACKED
    moving = runs(replace(sightings, status=status))
    track.poses.hold_still(np.concatenate([np.arange(run.start, run.stop) for run in moving]))


def _groups(track: Track, edits: Iterable[LocalEdit]) -> list[list[LocalEdit]]:
    """The edits in groups that are too far apart to bear on each other."""
    groups: list[list[LocalEdit]] = []
    end = -np.inf
    for each in sorted(edits, key=lambda each: each.start):
        if track.time[each.start] > end + 2 * WINDOW:
            groups.append([])
        groups[-1].append(each)
        end = max(end, track.time[each.end])
    return groups


def _check(track: Track, edit: Edit) -> None:
    if not isinstance(edit, Edit):
        raise KinemixError(f"{edit!r} is not an edit, such as kinemix.Move or kinemix.Plant.")
    if isinstance(edit, Smooth):
        return
    check_frame(edit.end, len(track))
    if isinstance(edit, Move | Choose):
        check_seen(track, edit.frame)
    if isinstance(edit, Move) and edit.view >= len(track.views):
        raise KinemixError(f"There is no view {edit.view}: the take has {len(track.views)}.")
    if isinstance(edit, Rebuild):
        if track.shot[edit.start] != track.shot[edit.end]:
            raise KinemixError("A stretch cannot be rebuilt across a cut.")
        seen = track.tracked & (track.shot == track.shot[edit.start])
        if not (seen[: edit.start].any() or seen[edit.end + 1 :].any()):
            raise KinemixError("A stretch is rebuilt from its ends, and this one has neither.")

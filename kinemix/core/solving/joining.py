"""Laying the shots of a take end to end in one world."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinemix.core.body.heading import heading, yaw
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.poses import Poses
from kinemix.core.solving.samples import World
from kinemix.models.mixture import LONGEST_GAP
from kinemix.models.rows import chunks


def join_shots(evidences: Sequence[Evidence], solved: list[Poses], world: World) -> None:
    """Move each shot along the floor, since nothing relates its camera to the others'.

    The world's origin is under the first person. After a cut they go on from where they were, and
    if they were seen just before it, facing the same way.
    """
    shots, time = evidences[0].sightings.shot, evidences[0].sightings.time
    last: dict[int, int] = {}
    for index in np.unique(shots):
        rows = range(*np.searchsorted(shots, [index, index + 1]))
        part = slice(rows.start, rows.stop)
        seen = {
            n: rows.start + np.flatnonzero(e.sightings[part].tracked)
            for n, e in enumerate(evidences)
        }
        seen = {person: at for person, at in seen.items() if len(at)}
        if not seen:
            continue
        guide = min(seen, key=lambda person: (person not in last, person))
        poses, now, turn, goal = solved[guide], seen[guide][0], np.eye(3), np.zeros(3)
        if (before := last.get(guide)) is not None:
            goal = poses.joints[before, 0]
            if time[now] - time[before] < LONGEST_GAP:
                facing = heading(poses.rotations[[before, now], 0])
                turn = yaw(facing[0] - facing[1])
        shift = (goal - turn @ poses.joints[now, 0]) * [1, 0, 1]
        for person, at in seen.items():
            for chunk in chunks(at[-1] + 1 - at[0]):
                _move(solved[person][at[0] + chunk.start : at[0] + chunk.stop], turn, shift)
            last[person] = at[-1]
        shot = world.shots[index]
        rotation, position = turn @ shot.rotation, turn @ shot.position + shift
        world.shots[index] = replace(shot, rotation=rotation, position=position)


def _move(poses: Poses, turn: np.ndarray, shift: np.ndarray) -> None:
    if not np.array_equal(turn, np.eye(3)):
        poses.hypotheses[:], poses.eye[:] = poses.hypotheses @ turn.T, poses.eye @ turn.T
        poses.rotations[:], poses.view[:] = turn @ poses.rotations, turn @ poses.view
    poses.hypotheses[:] += shift
    poses.eye[:] += shift

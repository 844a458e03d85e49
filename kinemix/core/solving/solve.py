"""From the evidence of a video to its finished tracks."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from kinemix.core.body.heading import heading, yaw
from kinemix.core.body.skeleton import HEIGHT
from kinemix.core.errors import KinemixError, explained
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.track import Track
from kinemix.core.scene.views import View, further_views
from kinemix.core.solving.arms import finish_arms, with_hand_columns
from kinemix.core.solving.face import turn_heads, with_expressions
from kinemix.core.solving.knots import parts, runs
from kinemix.core.solving.minima import search_minima
from kinemix.core.solving.points import moved_to
from kinemix.core.solving.samples import World
from kinemix.core.solving.stretch import USUAL_STEPS, Stretch
from kinemix.core.solving.weights import Weights, learned
from kinemix.core.solving.world import fit_world
from kinemix.models.mixture import LONGEST_GAP
from kinemix.models.rows import chunks

_AHEAD = 1.5  # seconds beyond each part of a long run that are solved with it, and then again


def solve(
    evidence: Evidence,
    *,
    height: float = HEIGHT,
    focal: float | None = None,
    steps: Collection[str] | None = None,
    views: tuple[View, ...] | None = None,
) -> Track:
    """Fit one skeleton `height` metres tall, its motion, the floor and the cameras to a take.

    `steps` names the optional terms and searches, of `stretch.STEPS`. With `views`, the cameras
    and the floor stay as they are there.
    """
    return solve_scene([evidence], height=height, focal=focal, steps=steps, views=views)[0]


@explained("What was seen fits no motion", np.linalg.LinAlgError)
def solve_scene(
    evidences: Sequence[Evidence],
    *,
    height: float = HEIGHT,
    focal: float | None = None,
    steps: Collection[str] | None = None,
    views: tuple[View, ...] | None = None,
    weights: Weights | None = None,
) -> tuple[Track, ...]:
    """Everybody who was seen in one video, in one world. The tracks share their `views`.

    The first person is `height` metres tall, and the floor gives the others their heights.
    """
    for evidence in evidences:
        if not evidence.sightings.tracked.any():
            raise KinemixError(f"Nobody was seen in {evidence.source.path or 'this take'}.")
    if evidences[0].views:  # the cameras have been calibrated together
        focal = evidences[0].camera.focal
    world = fit_world(
        evidences, height, focal, weights or learned(), views[0].shots if views else ()
    )
    steps = USUAL_STEPS if steps is None else steps
    solved = [
        _solve_person(evidence, person, world, steps) for person, evidence in enumerate(evidences)
    ]
    if not views:
        _join_shots(evidences, solved, world)
        views = (View(tuple(world.shots)),)
    views = views[0], *further_views(evidences[0], views[0].shots[0], world.skeletons[0].scale)
    tracks = []
    for person, (evidence, poses) in enumerate(zip(evidences, solved, strict=True)):
        unbroken = runs(evidence.sightings)
        poses = with_hand_columns(poses, evidence.sightings)
        track = Track(evidence, poses, world.skeletons[person], views)
        for run in unbroken:
            finish_arms(track, run, poses[run.start : run.stop])
            turn_heads(track, run, poses[run.start : run.stop])
        poses.hold_still(np.concatenate([np.r_[run.start : run.stop] for run in unbroken]))
        tracks.append(replace(track, poses=with_expressions(poses, evidence.sightings)))
    return tuple(tracks)


def _solve_person(
    evidence: Evidence,
    person: int,
    world: World,
    steps: Collection[str],
) -> Poses:
    """A long run is solved part by part, each starting from the last two rows of the one before."""
    sightings, poses = evidence.sightings, Poses.empty(len(evidence.sightings))
    for run in runs(sightings):
        setting = world.setting(person, sightings.shot[run.start])
        seam = np.zeros(0)
        for part in parts(sightings.time, run):
            stop = min(np.searchsorted(sightings.time, sightings.time[part[-1]] + _AHEAD), run.stop)
            rows = range(max(part.start - 2, run.start), stop)
            ends = part[-2:] if part.stop < run.stop else ()
            stretch = Stretch.of(evidence, run, rows, ends, world.weights)
            contacts = stretch.contacts(setting)
            problem = stretch.problem(setting, contacts, steps)
            if part.start > run.start:
                problem.joints[:2], problem.held = moved_to(problem.joints[:2], seam), [0, 1]
            joints = problem.solve()
            if "jumps" in steps or "sampling" in steps:
                joints = replace(problem, joints=search_minima(problem, joints, steps)).solve((1,))
            seam = joints[np.isin(stretch.knots.rows[stretch.inner], part[-2:])]
            found = stretch.poses(setting, contacts, joints)
            poses.put(slice(part.start, stop), found[part.start - rows.start :])
    return poses


def _join_shots(evidences: Sequence[Evidence], solved: list[Poses], world: World) -> None:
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

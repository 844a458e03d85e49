"""From the evidence of a video to its finished tracks."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from kinemix.core.body.skeleton import HEIGHT
from kinemix.core.errors import KinemixError, explained
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.track import Track
from kinemix.core.scene.views import View, further_views
from kinemix.core.solving.arms import finish_arms, with_hand_columns
from kinemix.core.solving.face import turn_heads, with_expressions
from kinemix.core.solving.joining import join_shots
from kinemix.core.solving.motion import smooth_parts, solve_parts
from kinemix.core.solving.runs import runs
from kinemix.core.solving.stretch import USUAL_STEPS
from kinemix.core.solving.weights import Weights, learned
from kinemix.core.solving.world import fit_world

_THREADS = 2  # beside the caller's; more would only wait for Python's lock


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


@explained("What was seen fits no motion", ArithmeticError, ValueError)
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
    weights, steps = weights or learned(), USUAL_STEPS if steps is None else steps
    with ThreadPoolExecutor(_THREADS, "solving") as pool:
        smoothed = smooth_parts(evidences, weights, pool)
        world = fit_world(
            evidences, height, focal, weights, views[0].shots if views else (), pool.map
        )
        solved = [Poses.empty(len(evidence.sightings)) for evidence in evidences]
        for part, poses in solve_parts(smoothed, world, steps, pool):
            solved[part.person].put(slice(part.rows.start, part.rows.stop), poses)
    if not views:
        join_shots(evidences, solved, world)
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

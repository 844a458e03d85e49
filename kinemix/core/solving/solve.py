"""From a take's evidence to its finished track."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from kinemix.core import memory
from kinemix.core.body import state
from kinemix.core.body.skeleton import HEIGHT, HIPS
from kinemix.core.errors import KinemixError
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.poses import Poses, alternatives
from kinemix.core.scene.track import Track
from kinemix.core.scene.views import View
from kinemix.core.solving.placing import place
from kinemix.core.solving.refine import USUAL_STEPS, refine
from kinemix.core.solving.smoothing import smooth_take
from kinemix.models.rows import chunks

_LONG = 20_000  # rows; for fewer, saving memory is not worth its time


def solve(
    evidence: Evidence,
    *,
    height: float = HEIGHT,
    focal: float | None = None,
    pins: Sequence[tuple[int, int]] = (),
    steps: Collection[str] | None = None,
    views: tuple[View, ...] | None = None,
) -> Track:
    """Smooth the take, give it one skeleton `height` metres tall, and stand it on the floor.

    `pins` are (frame, mode) that the user chose. `steps` names what `refine` does; by default,
    what has been measured to help. With `views`, the cameras and the floor stay as they are there.
    """
    sightings, scale = evidence.sightings, height / HEIGHT
    if not sightings.tracked.any():
        raise KinemixError(f"Nobody was seen in {evidence.source.path or 'this take'}.")
    if views:
        focal = views[0].shots[0].camera.focal
    take = smooth_take(sightings, evidence.camera, pins)
    usual = state.fit_skeleton(take.states[:: len(take.rows) // 2000 + 1])
    skeleton = usual.with_stature(height)
    steps = USUAL_STEPS[evidence.point_kind] if steps is None else steps
    refine(take, evidence, usual.offsets, steps)
    poses = Poses.empty(len(sightings))
    joints, focal = place(take, evidence, skeleton, focal, poses)
    rows, modes = take.rows, take.modes
    poses.weights[rows] = take.weights
    del take  # before the hypotheses take their memory, or an hour would not fit in a gigabyte
    if len(rows) > _LONG:
        memory.give_back()
    _add_hypotheses(poses, sightings, rows, modes, joints, scale)
    poses.hold_still(rows)
    view = View.showing(poses, sightings, replace(evidence.camera, focal=focal))
    if views:
        _move(poses, view, views[0])
    return Track(evidence, poses, skeleton, views or (view,), False, tuple(pins))


def solve_scene(
    evidences: Sequence[Evidence], *, height: float = HEIGHT, focal: float | None = None
) -> tuple[Track, ...]:
    """Everybody who was seen in one video, in one world. The tracks share their `views`.

    The first person is `height` metres tall, and the floor gives the others their heights.
    """
    first = solve(evidences[0], height=height, focal=focal)
    return first, *(solve(other, height=height, views=first.views) for other in evidences[1:])


def _move(poses: Poses, own: View, shared: View) -> None:
    """Shift `poses` along the floor, from the world of one view into that of another."""
    shift = (shared.shots[0].position - own.shots[0].position) * [1, 0, 1]
    poses.hypotheses[:] += shift
    poses.eye[:] += shift


def choose(track: Track, frame: int, hypothesis: int) -> Track:
    """The track solved again through one of the hypotheses at `frame`."""
    if not track.tracked[frame]:
        raise KinemixError("Nobody was seen in this frame, so there is nothing to choose.")
    height, poses = track.skeleton.stature, track.poses[frame]
    wanted = poses.hypotheses[hypothesis]
    wanted = (wanted - wanted[HIPS].mean(0)) @ poses.view * HEIGHT / height
    modes = state.centred_joints(track.evidence.sightings.means[frame].astype(np.float32))
    pin = frame, int(((modes - wanted) ** 2).sum((1, 2)).argmin())
    pins = [*(old for old in track.pins if old[0] != frame), pin]
    return solve(track.evidence, height=height, focal=track.focal, pins=sorted(pins))


def _add_hypotheses(
    poses: Poses,
    sightings: Sightings,
    rows: np.ndarray,
    modes: np.ndarray,
    joints: np.ndarray,
    scale: float,
) -> None:
    """At `rows` [M], the selected `joints` [M, J, 3] and each sighting's other `modes` [M, 5]."""
    latest = np.maximum.accumulate(rows * sightings.tracked[rows])
    for part in chunks(len(rows)):
        at, order = rows[part], (latest[part, None], modes[part])
        means = sightings.means[order].astype(np.float32)
        variances = sightings.deviations[order].astype(np.float32) ** 2
        # A bridged row has no modes of its own, and is less sure than the sighting before it.
        bridged = latest[part] != at
        variances[bridged] *= 4
        hypotheses, spread = alternatives(joints[part], means, variances, poses.view[at], scale)
        hypotheses[bridged] = hypotheses[bridged, :1]
        poses.hypotheses[at], poses.spread[at] = hypotheses, spread

"""From a take's evidence to its finished track."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from kinemix.core.body import legs, skeleton, state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.rotations import from_vector, rotate, swing
from kinemix.core.body.skeleton import ANKLES, HEIGHT, HIPS, SHOULDERS, forward_kinematics
from kinemix.core.errors import KinemixError
from kinemix.core.finishing import ground, world
from kinemix.core.finishing.refine import USUAL_STEPS, refine
from kinemix.core.finishing.smoothing import Smoothed, smooth_take
from kinemix.core.tracking.evidence import Evidence
from kinemix.core.tracking.poses import Poses, alternatives
from kinemix.core.tracking.track import Track

_CHUNK = 2000  # rows
_BLURRED = 0.045  # metres of doubt in an ankle's height, beyond which it is hardly seen


def solve(
    evidence: Evidence,
    *,
    height: float = HEIGHT,
    focal: float | None = None,
    pins: Sequence[tuple[int, int]] = (),
    steps: Collection[str] | None = None,
) -> Track:
    """Smooth the take, give it one skeleton `height` metres tall, and stand it on the floor.

    `pins` are (frame, mode) that the user chose. `steps` names what `refine` does; by default,
    what has been measured to help this cue.
    """
    sightings, scale = evidence.sightings, height / HEIGHT
    if not sightings.tracked.any():
        raise KinemixError(f"Nobody was seen in {evidence.source or 'this take'}.")
    take = smooth_take(sightings, evidence.camera, pins)
    offsets = state.bone_offsets(take.states[:: len(take.rows) // 2000 + 1]) * scale
    refine(take, evidence, offsets / scale, USUAL_STEPS[evidence.cue] if steps is None else steps)
    turn = from_vector(sightings.turn[take.rows].astype(float))
    roving = _roving(take.time, sightings.turn[take.rows])
    doubt = state.vectors(take.deviations, state.POINTS)[:, ANKLES, 1].astype(float).min(1)
    legible = np.clip(2 - doubt / _BLURRED, 0, 1)
    if focal is None:
        focal = evidence.camera.focal * _focal_factor(take, legible * ~roving)
    world.refocus(take.states, focal / evidence.camera.focal)

    # The poses' own arrays serve as scratch, or an hour's take would not fit in a gigabyte.
    poses = Poses.empty(len(sightings))
    body = np.empty((len(turn), len(offsets), 3), np.float32)
    for rows in _chunks(len(turn)):
        poses.rotations[take.rows[rows]] = rotations = pose_rotations(take.states[rows])
        body[rows] = forward_kinematics(np.zeros(3), rotations, offsets)
    view = turn @ state.view(take.states)
    seen = scale * rotate(turn, state.anchor_position(take.states))
    seen -= rotate(view, body[:, SHOULDERS].mean(1))
    sure = take.deviations[:, state.UP].astype(float).mean(1, keepdims=True) ** -2
    level = world.level((rotate(view, take.states[:, state.UP]) * sure).sum(0))

    def gait(level: np.ndarray) -> ground.Gait:
        joints = body @ (level @ view).swapaxes(1, 2).astype(np.float32)
        soles, contacts = legs.sole_heights(joints, scale), take.states[:, state.CONTACTS]
        return ground.Gait(
            take.time,
            take.joined,
            seen @ level.T,
            joints[:, ANKLES],
            soles,
            contacts,
            legible,
            roving,
        )

    level = swing(_floor_normal(gait(level)), np.array([0, 1.0, 0])) @ level
    root, ankles, origin = _stand(gait(level))
    camera = replace(evidence.camera, focal=focal)
    for rows in _chunks(len(turn)):
        in_camera = (body[rows] @ view[rows].swapaxes(1, 2) + seen[rows, None]) @ turn[rows]
        placed = (level @ view[rows])[:, None] @ poses.rotations[take.rows[rows]]
        joints = legs.plant(placed, root[rows], ankles[rows], offsets)
        part = Poses(
            *_hypotheses(evidence, take, rows, joints, level @ view[rows], scale),
            level @ view[rows],
            root[rows] - seen[rows] @ level.T if roving.any() else -origin,
            placed,
            camera.project(in_camera),
        )
        poses.put(take.rows[rows], part)
    poses.hold_still(take.rows)
    return Track(evidence, poses, offsets, focal, False, tuple(pins))


def choose(track: Track, frame: int, hypothesis: int) -> Track:
    """The track solved again through one of the hypotheses at `frame`."""
    if not track.tracked[frame]:
        raise KinemixError("Nobody was seen in this frame, so there is nothing to choose.")
    height, poses = float(skeleton.stature(track.offsets)), track.poses[frame]
    wanted = poses.hypotheses[hypothesis]
    wanted = (wanted - wanted[HIPS].mean(0)) @ poses.view * HEIGHT / height
    modes = state.centred_joints(track.evidence.sightings.means[frame].astype(np.float32))
    pin = frame, int(((modes - wanted) ** 2).sum((1, 2)).argmin())
    pins = [*(old for old in track.pins if old[0] != frame), pin]
    return solve(track.evidence, height=height, focal=track.focal, pins=sorted(pins))


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]


def _roving(time: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Whether [M] the camera turns by more than a degree in the two seconds around each row."""
    travelled = np.cumsum(np.linalg.norm(np.diff(turn, axis=0, prepend=turn[:1]), axis=1))
    return np.interp(time + 1, time, travelled) - np.interp(time - 1, time, travelled) > 0.017


def _focal_factor(take: Smoothed, usable: np.ndarray) -> float:
    feet = state.centred_joints(take.states)[:, ANKLES] - take.states[:, None, :3]
    planted = ground.firmness(take.states[1:, state.CONTACTS]) * (take.joined * usable[1:])[:, None]
    return world.estimate_focal(take.states, feet, planted, np.diff(take.time))


def _floor_normal(gait: ground.Gait) -> np.ndarray:
    root = ground.root_path(gait)
    soles = gait.ankles + root[:, None]
    soles[..., 1] = gait.soles + root[:, None, 1]
    seconds = np.diff(gait.time, prepend=gait.time[0]).clip(0, 0.1) * ~gait.roving * gait.legible
    weights = ground.firmness(gait.contacts) * seconds[:, None]
    return world.floor_normal(soles.reshape(-1, 3), weights.ravel())


def _stand(gait: ground.Gait) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The root [M, 3] and ankles [M, 2, 3] in the world, and its origin as the camera sees it.

    The origin is on the floor, under the person's first position.
    """
    root, floor = ground.stand(gait)
    origin = np.array([root[0, 0], floor, root[0, 2]])
    root -= origin
    return root, ground.foot_paths(gait, root), origin


def _hypotheses(
    evidence: Evidence,
    take: Smoothed,
    rows: slice,
    joints: np.ndarray,
    view: np.ndarray,
    scale: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sightings = evidence.sightings[take.rows[rows]]
    order = np.arange(len(joints))[:, None], take.modes[rows]
    means, deviations = (
        a[order].astype(np.float32) for a in (sightings.means, sightings.deviations)
    )
    # A bridged row has no modes of its own, and is less sure than its neighbours.
    means[~sightings.tracked] = take.states[rows][~sightings.tracked, None]
    deviations[~sightings.tracked] = 2 * take.deviations[rows][~sightings.tracked, None]
    hypotheses, spread = alternatives(joints, means, deviations**2, view, scale)
    return hypotheses, take.weights[rows], spread

"""The pose that the edits of one frame ask for, before solving."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kinemix.core.body.reaching import Goal, follow, reach
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.body.skeleton import BODY
from kinemix.core.camera import Camera
from kinemix.core.scene.choices import chosen_joints
from kinemix.core.scene.edits import Choose, Edit, Move, combined
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.track import Track

FrameEdits = list[Move | Choose]


def by_frame(edits: Iterable[Edit]) -> dict[int, FrameEdits]:
    """The edits of single frames, with the frame that was last edited last."""
    frames: dict[int, FrameEdits] = {}
    for edit in edits:
        if isinstance(edit, Move | Choose):
            frames[edit.frame] = [*frames.pop(edit.frame, []), edit]
    return frames


def camera_at(track: Track, frame: int, view: int = 0) -> tuple[Camera, np.ndarray, np.ndarray]:
    """A view's camera, its rotation [3, 3] to the world, and its position [3]."""
    if view:
        (shot,), (turn,) = (
            track.views[view].shots,
            track.evidence.views[view].turn(track.time[[frame]]),
        )
        return shot.camera, shot.rotation @ from_vector(turn), shot.position
    shot = track.views[0].shots[track.shot[frame]]
    turn = track.evidence.sightings.turn[frame] * track.evidence.camera.focal / shot.camera.focal
    return shot.camera, shot.rotation @ from_vector(turn), track.poses.eye[frame].astype(float)


def project(track: Track, frame: int, points: np.ndarray) -> np.ndarray:
    """The pixels [..., 2] of world `points` [..., 3]."""
    camera, rotation, eye = camera_at(track, frame)
    return camera.project((points - eye) @ rotation)


def ray_through(track: Track, frame: int, pixel: np.ndarray, view: int = 0) -> Goal:
    camera, rotation, eye = camera_at(track, frame, view)
    return Goal(eye, rotation @ unit(np.append(camera.normalise(pixel), 1)))


def goals_of(track: Track, edits: FrameEdits) -> dict[int, Goal]:
    """By joint. Rays from several views meet in a point."""
    goals: dict[int, Goal] = {}
    for move in (edit for edit in edits if isinstance(edit, Move)):
        joint, goal = BODY.index[move.joint], Goal(np.array(move.position))
        if move.pixel:
            goal = ray_through(track, move.frame, np.array(move.pixel), move.view)
        goals[joint] = goal.met_by(goals[joint]) if joint in goals else goal
    return goals


def posed(track: Track, frame: int, edits: FrameEdits) -> np.ndarray:
    """The joints [J, 3] nearest to the track's own that meet the frame's `edits`."""
    joints = track.joints[frame].astype(float)
    for choice in (edit for edit in edits if isinstance(edit, Choose)):
        joints = chosen_joints(track, choice, joints)
    return reach(joints, goals_of(track, edits))


def preview(track: Track, frame: int, *edits: Edit) -> Poses:
    """One frame's poses with further edits of that frame, at once and without solving."""
    poses = track.poses[frame]
    if frame not in by_frame(edits):
        return poses
    joints = posed(track, frame, by_frame(combined([*track.edits, *edits]))[frame])
    return replace(
        poses,
        hypotheses=np.broadcast_to(joints.astype(np.float32), poses.hypotheses.shape),
        weights=np.eye(len(poses.weights), dtype=np.float32)[0],
        rotations=follow(poses.rotations, poses.joints, joints).astype(np.float32),
        pixels=project(track, frame, joints).astype(np.float32),
    )

"""Standing a smoothed take in the world: the camera, the floor, the root and the feet."""

from dataclasses import replace

import numpy as np

from kinemix.core.body import legs, state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.rotations import from_vector, rotate, swing
from kinemix.core.body.skeleton import ANKLES, SHOULDERS, Skeleton
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.poses import Poses
from kinemix.core.solving import ground, world
from kinemix.core.solving.smoothing import Smoothed
from kinemix.models.rows import chunks

_BLURRED = 0.045  # metres of doubt in an ankle's height, beyond which it is hardly seen


def place(
    take: Smoothed, evidence: Evidence, skeleton: Skeleton, focal: float | None, poses: Poses
) -> tuple[np.ndarray, float]:
    """The joints [M, J, 3] of a `skeleton` in the world, and the focal length.

    Fills the rotations, view, eye and pixels of the take's rows of `poses`.
    """
    scale, turns = skeleton.scale, evidence.sightings.turn[take.rows]
    turn, roving = from_vector(turns.astype(float)), _roving(take.time, turns)
    doubt = state.vectors(take.deviations, state.POINTS)[:, ANKLES, 1].astype(float).min(1)
    legible = np.clip(2 - doubt / _BLURRED, 0, 1)
    if focal is None:
        focal = evidence.camera.focal * _focal_factor(take, legible * ~roving)
    world.refocus(take.states, focal / evidence.camera.focal)

    joints = np.empty((len(turn), len(skeleton), 3), np.float32)  # about the root, until the end
    for part in chunks(len(turn)):
        poses.rotations[take.rows[part]] = rotations = pose_rotations(take.states[part])
        joints[part] = skeleton.joints(np.zeros(3), rotations)
    view = turn @ state.view(take.states)  # from each ray frame to the first camera's
    seen = scale * rotate(turn, state.anchor_position(take.states))
    seen -= rotate(view, joints[:, SHOULDERS].mean(1))
    sure = take.deviations[:, state.UP].astype(float).mean(1, keepdims=True) ** -2
    level = world.level((rotate(view, take.states[:, state.UP]) * sure).sum(0))

    def gait(level: np.ndarray) -> ground.Gait:
        ankles, soles = np.empty((len(joints), 2, 3)), np.empty((len(joints), 2))
        for part in chunks(len(joints)):
            body = joints[part] @ (level @ view[part]).swapaxes(1, 2)
            ankles[part], soles[part] = body[:, ANKLES], legs.sole_heights(body, scale)
        feet = ankles, soles, take.states[:, state.CONTACTS]
        return ground.Gait(take.time, take.joined, seen @ level.T, *feet, legible, roving)

    level = swing(_floor_normal(gait(level)), np.array([0, 1.0, 0])) @ level
    root, ankles, origin = _stand(gait(level))
    poses.contacts[take.rows] = ground.firmness(take.states[:, state.CONTACTS])
    poses.eye[take.rows] = root - seen @ level.T if roving.any() else -origin
    camera = replace(evidence.camera, focal=focal)
    for part in chunks(len(turn)):
        rows = take.rows[part]
        in_camera = (joints[part] @ view[part].swapaxes(1, 2) + seen[part, None]) @ turn[part]
        poses.pixels[rows], poses.view[rows] = camera.project(in_camera), level @ view[part]
        rotations = (level @ view[part])[:, None] @ poses.rotations[rows]
        joints[part] = legs.plant(rotations, root[part], ankles[part], skeleton)
        poses.rotations[rows] = rotations
    return joints, focal


def _roving(time: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Whether [M] the camera turns by more than a degree in the two seconds around each row."""
    travelled = np.cumsum(np.linalg.norm(np.diff(turn, axis=0, prepend=turn[:1]), axis=1))
    return np.interp(time + 1, time, travelled) - np.interp(time - 1, time, travelled) > 0.017


def _focal_factor(take: Smoothed, usable: np.ndarray) -> float:
    feet = state.JOINT_MAP[ANKLES] @ state.vectors(take.states, state.POINTS)
    feet -= take.states[:, None, :3]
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

"""Synthetic tracks that need no data: a figure that walks a circle and waves."""

from dataclasses import replace

import numpy as np

from kinemix.core.body import expressions, hand, state
from kinemix.core.body.motion import Motion
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import ANKLE_HEIGHT, ANKLES, BODY, HEIGHT, SHOULDERS
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.cues.face import points as face_points
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.source import Source
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.scene.views import View
from kinemix.core.solving.neutral import USUAL

EYE = np.array([0.0, 1.1, 4.5])
TO_CAMERA = np.diag([1.0, -1.0, -1.0])
WEIGHTS = np.array([0.5, 0.25, 0.15, 0.07, 0.03])


def posed(count=1, **turns):
    """World rotations [count, J, 3, 3] from local rotation vectors given by joint name."""
    vectors = np.zeros((count, len(BODY.index), 3))
    for name, vector in turns.items():
        vectors[:, BODY.index[name]] = np.stack(np.broadcast_arrays(*vector), -1)
    return BODY.to_world(from_vector(vectors))


def walk(time, height=HEIGHT):
    """One lap of a 1 m circle in eight seconds, starting out towards +Z; the left arm waves."""
    heading, step = time * np.pi / 4, np.sin(2 * np.pi * time)
    lift = np.cos(2 * np.pi * time)
    rotations = posed(
        len(time),
        Hips=(0, heading, 0),
        Spine1=(0.05, 0.1 * step, 0),
        Head=(0, 0.4 * np.sin(time), 0),
        LeftArm=(-1.2, 0, -0.2),
        LeftForeArm=(0, -1.3 + 0.5 * step, 0),
        RightArm=(0.3 * step, 0, 1.3),
        RightForeArm=(0, 0.4, 0),
        LeftUpLeg=(0.4 * step - 0.15, 0, 0),
        RightUpLeg=(-0.4 * step - 0.15, 0, 0),
        LeftLeg=(0.4 - 0.35 * lift, 0, 0),
        RightLeg=(0.4 + 0.35 * lift, 0, 0),
    )
    scale = height / HEIGHT
    skeleton = BODY.with_stature(height)
    root = np.stack([-np.cos(heading), 0 * time, np.sin(heading)], 1)
    ankles = skeleton.joints(root, rotations)[:, ANKLES, 1]
    root[:, 1] = ANKLE_HEIGHT * scale - ankles.min(1)
    return Motion(time, root, rotations, skeleton)


def track_of(motion, untracked=slice(0), source="", size=(640, 480)):
    """`motion` as a level camera would have tracked it, with four turned alternatives."""
    count, camera = len(motion.time), Camera.usual(*size)
    joints = motion.joints()
    seen = (joints - EYE) @ TO_CAMERA
    pixels = camera.project(seen)
    turns = from_vector(np.outer([0, 0.5, -0.5, np.pi, 1.5], [0, 1, 0]))
    hypotheses = (joints - joints[:, :1])[:, None] @ turns + joints[:, None, :1]
    anchor = seen[:, SHOULDERS].mean(1)
    poses = Poses(
        hypotheses.astype(np.float32),
        np.tile(WEIGHTS, (count, 1)).astype(np.float32),
        np.tile(np.float32([0.01, 0.01, 0.03]), (*hypotheses.shape[:-1], 1)),
        (TO_CAMERA @ ray_frame(anchor[:, :2] / anchor[:, 2:])).astype(np.float32),
        np.tile(EYE, (count, 1)).astype(np.float32),
        motion.rotations.astype(np.float32),
        pixels.astype(np.float32),
        np.zeros((count, 2), np.float32),
    )
    sightings = Sightings.blank(motion.time, Status.TRACKED)
    low, high = pixels.min(1), pixels.max(1)
    sightings.window[:] = np.column_stack([(low + high) / 2, 1.25 * (high - low).max(1)])
    sightings.gates[:] = WEIGHTS
    sightings.means[:] = state.encode(
        seen,
        TO_CAMERA @ motion.rotations,
        np.tile(TO_CAMERA[1], (count, 1)),
        np.zeros((count, 2)),
        camera.normalise(sightings.window),
    )[:, None]
    sightings.deviations[:] = 0.03
    sightings.status[untracked] = Status.NOBODY
    evidence = Evidence(sightings, camera, "silhouette", "bme", Source(str(source)))
    return Track(evidence, poses, motion.skeleton, (View.showing(poses, sightings, camera),))


def with_hands(track):
    """`track` with both hands seen, the left closing to a fist as the right opens from one."""
    count, closing = len(track), np.linspace(0, 3.5, len(track))
    fingers = np.stack([closing, closing[::-1]], 1)[..., None] * hand.RELAXED
    poses = replace(track.poses, fingers=fingers.astype("f"), hands_seen=np.ones((count, 2), bool))
    seen = (poses.hands(track.skeleton) - EYE) @ TO_CAMERA
    camera = track.evidence.camera
    pixels, depth = camera.project(seen), (seen[..., 2:] / seen[..., :1, 2:] - 1) * camera.focal
    sightings = replace(
        track.evidence.sightings,
        hand_points=np.concatenate([pixels, depth], -1).astype("f"),
        hand_weights=np.ones((count, 2), "f"),
    )
    return replace(
        track,
        poses=replace(poses, hand_pixels=pixels.astype("f")),
        evidence=replace(track.evidence, sightings=sightings),
    )


def with_face(track, unseen=slice(0)):
    """`track` with a face that looks at the camera, and whose jaw opens from 0 to 1."""
    face = np.zeros((len(track), len(expressions.NAMES)), np.float32)
    face[:, expressions.INDEX["jawOpen"]] = np.linspace(0, 1, len(track))
    points = np.ones((len(track), face_points.COUNT, 3), np.float32)
    points[..., :2], points[unseen] = track.poses.pixels[:, None, BODY.index["Head"]], 0
    sightings = replace(
        track.evidence.sightings,
        face_points=points,
        face_turn=np.zeros((len(track), 3), np.float32),
        face_measures=np.tile(USUAL, (len(track), 1)).astype(np.float16),
    )
    evidence = replace(track.evidence, sightings=sightings)
    return replace(track, poses=replace(track.poses, face=face), evidence=evidence)


def make_track(frames=60, fps=30.0, *, time=None, height=HEIGHT, **options):
    """The walk at a constant rate, or at the given times. `options` go to `track_of`."""
    time = np.arange(frames) / fps if time is None else np.asarray(time, float)
    return track_of(walk(time, height), **options)

"""Numba kernels that pose varied bodies, and move them to the camera frame."""

import numpy as np
from numba import njit

from kinemix.core.body.skeleton import BODY

_FIRST_ARM, _FIRST_LEG = BODY.index["LeftShoulder"], BODY.index["LeftUpLeg"]


@njit(cache=True, fastmath=True, nogil=True)
def to_camera_frame(
    joints: np.ndarray,
    rotations: np.ndarray,
    turn: np.ndarray,
    eye: np.ndarray,
    mirrored: np.ndarray,
    mirror: np.ndarray,
) -> None:
    """Move to the camera frame in place. For a mirrored person `turn` reflects, and sides swap."""
    moved = np.empty((len(mirror), 3, 4), np.float32)
    for n in range(joints.shape[0]):
        for t in range(joints.shape[1]):
            moved[:] = 0
            for j in range(len(mirror)):
                for a in range(3):
                    for k in range(3):
                        moved[j, a, 3] += turn[n, a, k] * (joints[n, t, j, k] - eye[n, k])
                        for b in range(3):
                            moved[j, a, b] += turn[n, a, k] * rotations[n, t, j, k, b]
            for j in range(len(mirror)):
                source = mirror[j] if mirrored[n] else j
                for a in range(3):
                    joints[n, t, j, a] = moved[source, a, 3]
                    for b in range(3):
                        sign = -1 if mirrored[n] and b == 0 else 1
                        rotations[n, t, j, a, b] = sign * moved[source, a, b]


@njit(cache=True, fastmath=True, nogil=True)
def pose_bodies(
    local: np.ndarray,
    feet: np.ndarray,
    cursors: np.ndarray,
    bends: np.ndarray,
    sway: np.ndarray,
    offsets: np.ndarray,
    parents: np.ndarray,
    ankles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """World joints and rotations at fractional frames `cursors` [N, T, (body, arms)].

    Each joint is bent further about `bends[0] + sway * bends[1]`, of length 2 tan(angle / 2).
    """
    count, moments, size = cursors.shape[0], cursors.shape[1], len(parents)
    joints = np.zeros((count, moments, size, 3), np.float32)
    world = np.empty((count, moments, size, 3, 3), np.float32)
    blend, bend, bent = np.empty((3, 3, 3), np.float32)
    for n in range(count):
        for t in range(moments):
            for j in range(size):
                cursor = cursors[n, t, 1 if _FIRST_ARM <= j < _FIRST_LEG else 0]
                frame, later, part = int(cursor), int(np.ceil(cursor)), cursor % 1
                for a in range(3):
                    for b in range(3):
                        blend[a, b] = (1 - part) * local[frame, j, a, b]
                        blend[a, b] += part * local[later, j, a, b]
                # The Cayley form of the rotation needs no trigonometry.
                swing = sway[n, t] if 0 < j < _FIRST_LEG else 0.0
                x = (bends[n, 0, j, 0] + swing * bends[n, 1, j, 0]) / 2
                y = (bends[n, 0, j, 1] + swing * bends[n, 1, j, 1]) / 2
                z = (bends[n, 0, j, 2] + swing * bends[n, 1, j, 2]) / 2
                k = 2 / (1 + x * x + y * y + z * z)
                bend[0, 0], bend[0, 1] = 1 - k * (y * y + z * z), k * (x * y - z)
                bend[0, 2], bend[1, 0] = k * (x * z + y), k * (x * y + z)
                bend[1, 1], bend[1, 2] = 1 - k * (x * x + z * z), k * (y * z - x)
                bend[2, 0], bend[2, 1] = k * (x * z - y), k * (y * z + x)
                bend[2, 2] = 1 - k * (x * x + y * y)
                p = parents[j]
                for a in range(3):
                    for b in range(3):
                        bent[a, b] = blend[a, 0] * bend[0, b] + blend[a, 1] * bend[1, b]
                        bent[a, b] += blend[a, 2] * bend[2, b]
                        world[n, t, j, a, b] = bent[a, b] if j == 0 else 0
                if j == 0:
                    continue
                for a in range(3):
                    for b in range(3):
                        for c in range(3):
                            world[n, t, j, a, b] += world[n, t, p, a, c] * bent[c, b]
                for a in range(3):
                    joints[n, t, j, a] = joints[n, t, p, a]
                    for b in range(3):
                        joints[n, t, j, a] += world[n, t, p, a, b] * offsets[n, j, b]
            cursor = cursors[n, t, 0]
            frame, later, part = int(cursor), int(np.ceil(cursor)), cursor % 1
            for a in range(3):
                shift = (1 - part) * feet[frame, a] + part * feet[later, a]
                shift -= (joints[n, t, ankles[0], a] + joints[n, t, ankles[1], a]) / 2
                for j in range(size):
                    joints[n, t, j, a] += shift
    return joints, world

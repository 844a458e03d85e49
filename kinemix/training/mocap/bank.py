"""Clips as one bank of frames to draw examples from."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import from_vector, rotate
from kinemix.core.body.skeleton import ANKLES, BODY, HIPS, SHOULDERS, TOES, WRISTS
from kinemix.training.mocap.clips import (
    RATE,
    Clip,
)


@dataclass(frozen=True)
class Bank:
    """Clips end to end: F frames at RATE, on the standard skeleton."""

    local: np.ndarray  # [F, J, 3, 3] rotations relative to the parent
    feet: np.ndarray  # [F, 3] the point between the ankles, in the world
    contacts: np.ndarray  # [F, 2]
    bounds: np.ndarray  # [F, 2] first and last frame of each frame's clip
    chance: np.ndarray  # [F] of drawing each frame
    variation: float = 1.0  # scales every Staging's

    @classmethod
    def of(cls, clips: list[Clip]) -> "Bank":
        local, feet, contacts, bounds, kinds, sound = [], [], [], [], [], []
        start = 0
        for clip in clips:
            joints = clip.motion.joints()
            local.append(BODY.to_local(_shrugging(clip.motion.rotations)).astype(np.float32))
            feet.append(joints[:, ANKLES].mean(1))
            contacts.append(foot_contacts(joints))
            bounds.append(np.tile([start, start + len(joints) - 1], (len(joints), 1)))
            kinds.append(_kind(joints, clip.motion.rotations[:, 0]))
            jolt = np.linalg.norm(np.diff(joints, 2, axis=0), axis=-1).max(1) > 0.2
            sound.append(np.convolve(jolt, np.ones(9))[3 : 3 + len(joints)] == 0)
            start += len(joints)
        # Rare poses are drawn more often than their share, or standing would drown them.
        _, kind, count = np.unique(
            np.concatenate(kinds), axis=0, return_inverse=True, return_counts=True
        )
        chance = np.concatenate(sound) * (count[kind] + 30.0) ** -0.3
        return cls(
            np.concatenate(local),
            np.concatenate(feet).astype(np.float32),
            np.concatenate(contacts).astype(np.float32),
            np.concatenate(bounds),
            chance / chance.sum(),
        )


def foot_contacts(joints: np.ndarray) -> np.ndarray:
    """How firmly [N, 2] each ankle is planted, from joints [N, J, 3] at RATE."""
    speed = np.linalg.norm(np.gradient(joints, axis=0)[..., ::2], axis=-1) * RATE
    low = np.minimum(joints[:, ANKLES, 1], joints[:, TOES, 1])
    raised = low - low.min(1, keepdims=True)
    return np.clip((0.35 - speed[:, ANKLES]) / 0.2, 0, 1) * np.clip((0.12 - raised) / 0.05, 0, 1)


def _shrugging(rotations: np.ndarray) -> np.ndarray:
    """Let the collarbones follow raised and reaching arms, which few captures record."""
    rotations = rotations.copy()
    for arm, sign in zip(SHOULDERS, (1, -1), strict=True):
        chest = rotations[:, BODY.index["Spine2"]]
        reach = rotate(chest.swapaxes(1, 2), rotations[:, arm, :, 0]) * sign
        raised = np.arccos(np.clip(-reach[:, 1], -1, 1))
        turn = np.stack([0 * raised, -0.2 * reach[:, 2], 0.045 * raised**2 - 0.04], 1) * sign
        rotations[:, arm - 1] @= from_vector(turn)
    return rotations


def _kind(joints: np.ndarray, pelvis: np.ndarray) -> np.ndarray:
    """A coarse code [N, 7] that similar poses share."""
    relative = joints - joints[:, :1]
    heights = np.sort(relative[:, WRISTS, 1]), np.sort(relative[:, ANKLES, 1])
    stride = np.abs(((joints[:, ANKLES[0]] - joints[:, ANKLES[1]]) * pelvis[:, :, 2]).sum(1))
    trunk = (joints[:, SHOULDERS, 1] - joints[:, HIPS, 1]).mean(1)
    width = np.linalg.norm(joints[:, WRISTS[0]] - joints[:, WRISTS[1]], axis=1) / 2
    return np.floor(np.column_stack([*heights, stride, trunk * 1.5, width]) / 0.22).astype(int)

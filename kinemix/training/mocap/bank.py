"""Clips as one bank of frames to draw examples from."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import from_vector, rotate
from kinemix.core.body.skeleton import ANKLES, BODY, HIPS, SHOULDERS, TOES, WRISTS
from kinemix.training.mocap.clips import RATE, Clip

_JOLT = 0.2  # metres of second difference, beyond which a frame is a glitch of the capture
_RARITY, _FEW = 0.3, 30.0  # a kind of pose with n frames has each drawn as (n + _FEW) ** -_RARITY
_PLANTED_SPEED = (0.35, 0.15)  # m/s at which a foot begins to count as planted, and does fully
_PLANTED_RISE = (0.12, 0.07)  # the same for its metres above the other foot
# A foot at the top of a flight is slow too. It is higher than a little before and after.
_APEX_FRAMES, _APEX_RISE = 4, (0.03, 0.015)
_IDLE_SPEED, _IDLE_DROP = 0.25, 0.3  # m/s, and metres below the shoulders, of a resting wrist
_FALLING = 6.0  # m/s² downwards, beyond which the body is in flight
_POSE_CELL = 0.22  # metres within which poses are of one kind


@dataclass(frozen=True)
class Bank:
    """Clips end to end: F frames at RATE, on the standard skeleton."""

    local: np.ndarray  # [F, J, 3, 3] rotations relative to the parent
    feet: np.ndarray  # [F, 3] the point between the ankles, in the world
    contacts: np.ndarray  # [F, 2]
    bounds: np.ndarray  # [F, 2] first and last frame of each frame's clip
    chance: np.ndarray  # [F] of drawing each frame
    idle_chance: np.ndarray  # [F] the same among frames whose arms are at rest
    variation: float = 1.0  # scales every Staging's

    @classmethod
    def of(cls, clips: list[Clip]) -> "Bank":
        local, feet, contacts, bounds, kinds, sound, idle = [], [], [], [], [], [], []
        start = 0
        for clip in clips:
            joints = clip.motion.joints()
            local.append(BODY.to_local(_shrugging(clip.motion.rotations)).astype(np.float32))
            feet.append(joints[:, ANKLES].mean(1))
            contacts.append(foot_contacts(joints))
            bounds.append(np.tile([start, start + len(joints) - 1], (len(joints), 1)))
            kinds.append(_kind(joints, clip.motion.rotations[:, 0]))
            idle.append(_arms_idle(joints))
            jolt = np.linalg.norm(np.diff(joints, 2, axis=0), axis=-1).max(1) > _JOLT
            sound.append(np.convolve(jolt, np.ones(9))[3 : 3 + len(joints)] == 0)
            start += len(joints)
        # Rare poses are drawn more often than their share, or standing would drown them.
        _, kind, count = np.unique(
            np.concatenate(kinds), axis=0, return_inverse=True, return_counts=True
        )
        chance = np.concatenate(sound) * (count[kind] + _FEW) ** -_RARITY
        resting = np.concatenate(idle) + 1e-9  # any frame will do if no arm ever rests
        return cls(
            np.concatenate(local),
            np.concatenate(feet).astype(np.float32),
            np.concatenate(contacts).astype(np.float32),
            np.concatenate(bounds),
            chance / chance.sum(),
            resting / resting.sum(),
        )


def foot_contacts(joints: np.ndarray) -> np.ndarray:
    """How firmly [N, 2] each ankle is planted, from joints [N, J, 3] at RATE."""
    low = np.minimum(joints[:, ANKLES, 1], joints[:, TOES, 1])
    across = np.linalg.norm(np.gradient(joints[:, ANKLES], axis=0)[..., ::2], axis=-1)
    speed = np.hypot(across, np.gradient(low, axis=0)) * RATE
    padded = np.pad(low, ((_APEX_FRAMES, _APEX_FRAMES), (0, 0)), "edge")
    apex = low - np.maximum(padded[: len(low)], padded[-len(low) :])
    raised = low - low.min(1, keepdims=True)
    return _ramp(speed, *_PLANTED_SPEED) * _ramp(raised, *_PLANTED_RISE) * _ramp(apex, *_APEX_RISE)


def _ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    return np.clip((values - zero) / (one - zero), 0, 1)


def _arms_idle(joints: np.ndarray) -> np.ndarray:
    """Whether [N] both wrists are low and nearly still."""
    wrists = joints[:, WRISTS] - joints[:, SHOULDERS]
    slow = np.linalg.norm(np.gradient(wrists, axis=0), axis=-1) * RATE < _IDLE_SPEED
    return (slow & (wrists[..., 1] < -_IDLE_DROP)).all(1)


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
    """A coarse code [N, 8] that similar poses share."""
    relative = joints - joints[:, :1]
    heights = np.sort(relative[:, WRISTS, 1]), np.sort(relative[:, ANKLES, 1])
    stride = np.abs(((joints[:, ANKLES[0]] - joints[:, ANKLES[1]]) * pelvis[:, :, 2]).sum(1))
    trunk = (joints[:, SHOULDERS, 1] - joints[:, HIPS, 1]).mean(1)
    width = np.linalg.norm(joints[:, WRISTS[0]] - joints[:, WRISTS[1]], axis=1) / 2
    falling = np.gradient(np.gradient(joints[:, :, 1].mean(1))) * RATE**2 < -_FALLING
    cells = np.floor(np.column_stack([*heights, stride, trunk * 1.5, width]) / _POSE_CELL)
    return np.column_stack([cells, falling]).astype(int)

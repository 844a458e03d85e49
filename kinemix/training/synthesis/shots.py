"""Random people, doing variations of the captured motion, in front of random cameras."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import (
    ANKLES,
    BODY,
    HEIGHT,
    HIPS,
    KNEES,
    SHOULDERS,
    statures,
)
from kinemix.models.rows import Rows
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import RATE
from kinemix.training.synthesis.posing import pose_bodies, to_camera_frame

_OVERHEAD_PITCH = (0.4, 1.1)  # radians below the horizon
_LEVEL_PITCH = 0.2  # radians, standard deviation
_NEAREST = 0.3  # metres; joints nearer to the camera are projected as if they were this far
_MARGINS = 0.42  # metres that a window adds to the joints' extent, for the crown, hands and feet


@dataclass(frozen=True)
class Shots(Rows):
    """N people of 1.70 m, each at T moments before a still camera. All is in the camera frame."""

    joints: np.ndarray  # [N, T, J, 3]
    rotations: np.ndarray  # [N, T, J, 3, 3]
    contacts: np.ndarray  # [N, T, 2]
    inside: np.ndarray  # [N, T] false where the moment lies beyond the clip, and its end is held
    offsets: np.ndarray  # [N, J, 3]
    up: np.ndarray  # [N, 3] the floor's normal
    elevation: np.ndarray  # [N] the camera's height: a point p is `p @ up + elevation` high

    def points(self) -> np.ndarray:
        """The joints [N, T, J, 2] in normalised image coordinates."""
        return self.joints[..., :2] / np.maximum(self.joints[..., 2:], _NEAREST)

    def windows(self) -> np.ndarray:
        """Normalised squares [N, 3] of (x, y, side) that hold each body at the first moment."""
        points = self.points()[:, 0]
        low, high = points.min(1), points.max(1)
        sides = (high - low).max(1) + _MARGINS / self.joints[:, 0, 0, 2]
        return np.column_stack([(low + high) / 2, sides])

    def states(self, window: np.ndarray, moment: int = 0) -> np.ndarray:
        """What a model should predict [N, SIZE], given normalised windows [N, 3]."""
        joints, rotations = self.joints[:, moment], self.rotations[:, moment]
        return state.encode(joints, rotations, self.up, self.contacts[:, moment], window)


@dataclass(frozen=True)
class Staging:
    """How widely cameras and poses vary."""

    distance: tuple[float, float] = (2.0, 7.0)  # metres, log-uniform
    roll: float = 0.04  # radians, standard deviation; one camera in ten has `wild_roll`
    wild_roll: float = 0.15
    any_roll: float = 0.0  # the share of cameras that are rolled by any angle
    overhead: float = 0.0  # the share that looks down from high up, as in a hall or a street
    level: float = 0.0  # the share that is about as high as what it looks at
    idle_arms: float = 0.0  # the share of people whose arms hang or lie still
    aim: float = 0.0  # the camera looks at the middle of the trunk (0), or at the head (1)
    resting: float = 0.0  # the share of those who stand still that is seated or laid down instead
    variation: float = 1.0  # 0 plays the captured motion as it is


def draw_shots(
    bank: Bank,
    count: int,
    times: np.ndarray,
    rng: np.random.Generator,
    staging: Staging = Staging(),
    frames: np.ndarray | None = None,
) -> Shots:
    """Film `count` people at `times` [T] or [count, T], in seconds from `frames` of the bank.

    The frames are random by default. Each camera is aimed at the first of the moments.
    """
    times = np.broadcast_to(times, (count, np.shape(times)[-1])).astype(np.float32)
    if frames is None:
        frames = rng.choice(len(bank.chance), count, p=bank.chance)
    vary = staging.variation * bank.variation
    # Arms borrowed from another clip multiply the poses: gestures while seated, carrying a load.
    arms = np.where(
        rng.random(count) < 0.3 * vary, rng.choice(len(bank.chance), count, p=bank.chance), frames
    )
    if staging.idle_arms:
        idle = rng.choice(len(bank.chance), count, p=bank.idle_chance)
        arms = np.where(rng.random(count) < staging.idle_arms * bank.variation, idle, arms)
    steps = times * RATE * np.exp(rng.normal(0, 0.2 * vary, (count, 1)))
    wanted = np.stack([frames, arms], 1)[:, None] + steps[..., None]
    bounds = bank.bounds[np.stack([frames, arms], 1)][:, None]
    cursors = np.clip(wanted, bounds[..., 0], bounds[..., 1])

    size = vary * np.minimum(rng.exponential(0.7, (count, 1, 1)), 2.2)
    size = size * np.where(_IS_LEG[:, None] & (rng.random((count, 1, 1)) < 0.6), 0.3, 1)
    bends = (
        rng.standard_normal((count, 2, len(BODY.names), 3), np.float32)
        * (size * _LOOSENESS)[:, None]
    )
    if staging.resting:
        _rest(bends[:, 0], bank, frames, staging.resting, rng)
    sway = 0.6 * np.sin(times * rng.uniform(0, 4, (count, 1))) * (rng.random((count, 1)) < 0.6)
    offsets = draw_bodies(count, rng)
    joints, rotations = pose_bodies(
        bank.local,
        bank.feet,
        cursors,
        bends.astype(np.float32),
        sway,
        offsets,
        BODY.parents,
        ANKLES,
    )
    contacts = bank.contacts[np.round(cursors[..., 0]).astype(int)]

    mirrored = rng.random(count) < 0.5
    contacts[mirrored] = contacts[mirrored][..., ::-1]
    flip = np.where(mirrored[:, None], [-1, 1, 1], 1).astype(np.float32)
    facing = rotations[:, 0, 0, :, 2] * flip
    turn, eye = _draw_cameras(joints[:, 0] * flip[:, None], facing, rng, staging)
    to_camera_frame(joints, rotations, turn * flip[:, None], eye * flip, mirrored, BODY.mirror)
    return Shots(
        joints,
        rotations,
        contacts,
        wanted[..., 0] == cursors[..., 0],
        offsets,
        turn[:, :, 1],
        eye[:, 1],
    )


def draw_bodies(count: int, rng: np.random.Generator) -> np.ndarray:
    """Symmetric skeletons [count, J, 3] of 1.70 m, with the spread of adult proportions."""
    scale = 1 + 0.03 * rng.standard_normal((count, len(BODY.names), 1)) * np.ones(3)
    for names, axes, spread in (
        (("Spine", "Spine1", "Spine2", "Neck", "LeftShoulder"), slice(None), 0.045),
        (("LeftForeArm", "LeftHand"), slice(None), 0.035),
        (("LeftShoulder", "LeftArm"), slice(0, 1), 0.08),
        (("LeftUpLeg",), slice(0, 1), 0.08),
    ):
        scale[:, [BODY.index[name] for name in names], axes] *= rng.normal(1, spread, (count, 1, 1))
    offsets = BODY.offsets * scale[:, np.minimum(np.arange(len(BODY.names)), BODY.mirror)]
    return (offsets * HEIGHT / statures(offsets)[:, None, None]).astype(np.float32)


def _rest(
    bends: np.ndarray, bank: Bank, frames: np.ndarray, share: float, rng: np.random.Generator
) -> None:
    """Add to `bends` [N, J, 3] what seats people or lays them down: captures have little of it."""
    count = len(frames)
    straight = bank.local[frames][:, [0, *HIPS, *KNEES], 1, 1].min(1) > 0.9
    later = np.minimum(frames + int(RATE), bank.bounds[frames, 1])
    still = np.minimum(bank.contacts[frames], bank.contacts[later]).min(1) > 0.9
    chosen = straight & still & (rng.random(count) < share)
    lying = chosen & (rng.random(count) < 0.25)
    folded = np.where(lying, rng.random(count) ** 2, chosen)
    thigh, recline = rng.normal(1.5, 0.13, count), rng.normal(0.2, 0.16, count)
    shin = thigh + rng.normal(0, 0.3, count)
    angles = np.zeros_like(bends)
    angles[:, 0, 0], angles[:, 1, 0] = -recline, 0.7 * recline
    angles[:, HIPS, 0], angles[:, KNEES, 0] = (recline - thigh)[:, None], shin[:, None]
    angles[:, ANKLES, 0] = 0.7 * (thigh - shin)[:, None]
    bends += 2 * np.tan(angles * folded[:, None, None] / 2)
    bends[:, HIPS, 1] += (chosen * rng.normal(0.1, 0.15, count))[:, None] * [1, -1]
    fall = rng.uniform(0, 2 * np.pi, count)
    bends[lying, 0] = 2 * np.column_stack([np.cos(fall), 0 * fall, np.sin(fall)])[lying]


def _draw_cameras(
    joints: np.ndarray, facing: np.ndarray, rng: np.random.Generator, staging: Staging
) -> tuple[np.ndarray, np.ndarray]:
    """World-to-camera rotations [N, 3, 3] and positions [N, 3] for people at `joints` [N, J, 3]."""
    count = len(joints)
    target = (joints[:, HIPS].mean(1) + joints[:, SHOULDERS].mean(1)) / 2
    target += staging.aim * (joints[:, BODY.index["Head"]] - target)
    distance = np.exp(rng.uniform(np.log(staging.distance[0]), np.log(staging.distance[1]), count))
    # People film themselves from the front more often than not.
    bearing = np.arctan2(facing[:, 0], facing[:, 2]) + np.where(
        rng.random(count) < 0.4, rng.normal(0, 0.7, count), rng.uniform(-np.pi, np.pi, count)
    )
    height = np.where(
        rng.random(count) < 0.75, rng.normal(1.2, 0.35, count), rng.uniform(0.1, 3.2, count)
    )
    floor = np.maximum(joints[:, ANKLES, 1].min(1) - 0.2, 0)  # people who climb are followed up
    rise = np.clip(np.abs(height) + floor - target[:, 1], -0.5 * distance, 0.75 * distance)
    if staging.overhead:
        steep = np.sin(rng.uniform(*_OVERHEAD_PITCH, count)) * distance
        rise = np.where(rng.random(count) < staging.overhead, steep, rise)
    if staging.level:
        slight = np.sin(rng.normal(0, _LEVEL_PITCH, count)) * distance
        rise = np.where(rng.random(count) < staging.level, slight, rise)
    reach = np.sqrt(distance**2 - rise**2)
    eye = target + np.stack([reach * np.sin(bearing), rise, reach * np.cos(bearing)], 1)
    # The optical axis lies between level and straight at the person, and off to one side.
    down = np.arcsin(rise / distance)
    pitch = down * rng.uniform(0.3, 1.1, count) + rng.normal(0, 0.08, count)
    yaw = bearing + rng.normal(0, 0.2, count).clip(-0.55, 0.55)
    roll = rng.normal(0, np.where(rng.random(count) < 0.1, staging.wild_roll, staging.roll))
    if staging.any_roll:
        roll += (rng.random(count) < staging.any_roll) * rng.uniform(-np.pi, np.pi, count)
    x, y, z = np.eye(3)
    turn = from_vector(roll[:, None] * z) @ from_vector((pitch + np.pi)[:, None] * x)
    return (turn @ from_vector(-yaw[:, None] * y)).astype(np.float32), eye.astype(np.float32)


def _looseness() -> np.ndarray:
    """[J, 3]: radians by which each joint is bent at random, about its rest axes."""
    table = {
        "Hips": (0.06, 0.0, 0.04),
        "Spine": (0.1, 0.08, 0.07),
        "Spine1": (0.08, 0.08, 0.05),
        "Spine2": (0.08, 0.08, 0.05),
        "Neck": (0.16, 0.25, 0.1),
        "Head": (0.22, 0.4, 0.14),
        "Shoulder": (0.0, 0.1, 0.09),
        "Arm": (0.3, 0.25, 0.25),
        "ForeArm": (0.0, 0.3, 0.0),
        "Hand": (0.7, 0.2, 0.4),
        "UpLeg": (0.16, 0.18, 0.12),
        "Leg": (0.16, 0.0, 0.0),
        "Foot": (0.15, 0.2, 0.06),
        "ToeBase": (0.0, 0.0, 0.0),
    }
    return np.array([table[name.removeprefix("Left").removeprefix("Right")] for name in BODY.names])


_LOOSENESS = _looseness()
_IS_LEG = (np.arange(len(BODY.names)) >= HIPS[0]) | (np.arange(len(BODY.names)) == 0)

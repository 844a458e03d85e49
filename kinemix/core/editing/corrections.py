"""A path of pose states, corrected at one frame or rebuilt over a stretch."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.limb_prior import trunk_axes, trunk_directions
from kinemix.core.body.limbs import CHAINS
from kinemix.core.body.rotations import unit
from kinemix.core.editing.spreading import correlation, follow_mode, persistence
from kinemix.core.editing.states import limb_bones, reposed, with_limb
from kinemix.core.scene.choices import CARRIED
from kinemix.models.mixture import Mixture

ACROSS = slice(state.ANCHOR.start, state.ANCHOR.stop - 1)  # the anchor's place in the picture
_TRUNK = ~CARRIED.any(0)
_FLIPS = np.array([[1, -1], [-1, 1], [-1, -1]])  # in depth, of the upper and the lower bone
_ANOTHER = 0.25  # metres, over all its joints, by which another trunk differs
_COAST = 0.2  # seconds for which a rebuilt part keeps the speed that it came in with


@dataclass(frozen=True)
class Correction:
    """One part of an unbroken motion of N frames is wanted otherwise at row `at`.

    Each method gives the corrected states [N, SIZE], and how firmly [N] they hold.
    """

    time: np.ndarray  # [N]
    path: np.ndarray  # [N, SIZE] placed states
    modes: Mixture  # [N] the part's, as whole states
    at: int
    wanted: np.ndarray  # [J, 3] centred joints
    room: np.ndarray  # [N] from 1 down to 0 where the user has set this part before

    def other_trunk(self) -> tuple[np.ndarray, np.ndarray]:
        """Another mode, such as the one that faces the other way, comes with its own limbs."""
        poses = state.centred_joints(self.modes.means), state.centred_joints(self.path), self.wanted
        modes, tracked, wanted = (_flat(pose[..., _TRUNK, :]) for pose in poses)
        chosen, held = follow_mode(self.time, modes, self.modes.weights, tracked, wanted, self.at)
        held *= np.linalg.norm(wanted - tracked[self.at]) > _ANOTHER
        followed = self.modes.means[np.arange(len(chosen)), chosen]
        return self.path + (held * self.room)[:, None] * (followed - self.path), held * self.room

    def trunk(self, anchor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With the `anchor` [2] wanted at this normalised place in the picture."""
        joints = state.centred_joints(self.path)
        axes, even = trunk_axes(joints, 0).swapaxes(1, 2), np.ones(len(joints))
        shares = self.room * correlation(self.time, axes, even, self.at)
        shifts = self.wanted - joints[self.at]
        shifts = np.where(np.reshape(_TRUNK, (-1, 1)), shifts, CARRIED.T @ shifts[CHAINS[:, 0]])
        states = reposed(self.path, joints + shares[:, None, None] * shifts)
        states[:, ACROSS] += shares[:, None] * (anchor - states[self.at, ACROSS])
        return states, shares

    def limb(self, limb: int, deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`deviations` [N] are the limb's stated errors, in metres."""
        joints, at = state.centred_joints(self.path), self.at
        old, goal = limb_bones(joints, limb), limb_bones(self.wanted, limb)
        # A limb that points the wrong way in depth does so until it passes the picture's plane.
        flips = unit(old)[:, None].repeat(len(_FLIPS), 1)
        flips[..., 2] *= _FLIPS
        modes = np.hstack([unit(limb_bones(state.centred_joints(self.modes.means), limb)), flips])
        weights = np.hstack([self.modes.weights, np.ones(flips.shape[:2])])
        chosen, held = follow_mode(
            self.time, _flat(modes), weights, _flat(unit(old)), _flat(unit(goal)), at
        )
        directions = trunk_directions(joints, limb).reshape(-1, 2, 3)
        shares = self.room * correlation(self.time, directions, deviations, at)
        # A limb nearly always has some other mode, so that alone says nothing of how long it errs.
        held, followed = np.minimum(held, 2 * shares), modes[np.arange(len(chosen)), chosen]
        bones = unit(old) + held[:, None, None] * (followed - unit(old))
        bones = unit(bones + shares[:, None, None] * (unit(goal) - bones[at]))
        size, trunk = np.linalg.norm(unit(goal) - unit(old[at])) / 2**0.5, trunk_axes(joints, limb)
        kept = self.room * (1 - held) * persistence(self.time, deviations * size, at)
        carried = unit(goal) @ trunk[at] @ trunk.swapaxes(1, 2)
        bones = unit(bones + kept[:, None, None] * (carried - bones))
        # An uncertain limb's mean is short. It gets its length back as far as it is corrected.
        firmness, lengths = np.max([held, shares, kept], 0), _lengths(old)
        lengths += firmness[:, None, None] * (_lengths(goal) - lengths)
        joints = with_limb(joints, limb, bones * lengths)
        if limb >= 2:
            ankle = CHAINS[limb, 2]
            foot = (self.wanted - joints[at])[ankle + 1] - (self.wanted - joints[at])[ankle]
            joints[:, ankle + 1] += shares[:, None] * foot
        return reposed(self.path, joints), firmness


def bridge(time: np.ndarray, path: np.ndarray, rows: slice, sides: list[np.ndarray]) -> np.ndarray:
    """States for `rows` that join those of the `path` on one or both `sides`.

    A side is one or two rows, the nearest first. Its speed soon dies away, so that a long gap does
    not throw a limb far.
    """
    ends = [side[0] for side in sides]
    span = max(time[ends[-1]] - time[ends[0]], 1e-6)
    shares = np.clip((time[rows] - time[ends[0]]) / span, 0, 1)[:, None]
    change = path[ends[-1]] - path[ends[0]]
    states = path[ends[0]] + shares * change
    for side, share in zip(sides, (1 - shares, shares), strict=False):
        if len(side) == len(sides) == 2:
            speed = np.diff(path[side], axis=0) / np.diff(time[side]) - change / span
            since = (time[rows] - time[side[0]])[:, None]
            states += speed * since * np.exp(-((since / _COAST) ** 2) / 2) * share**2
    joints = state.centred_joints(states)
    for limb in range(len(CHAINS)):  # a straight line between two poses shortens the limbs
        lengths = _lengths(limb_bones(state.centred_joints(path[ends]), limb)).mean(0)
        joints = with_limb(joints, limb, unit(limb_bones(joints, limb)) * lengths)
    return reposed(states, joints)


def _lengths(bones: np.ndarray) -> np.ndarray:
    return np.linalg.norm(bones, axis=-1, keepdims=True)


def _flat(points: np.ndarray) -> np.ndarray:
    return points.reshape(*points.shape[:-2], -1)

"""An avatar's pose as the VMC protocol has it: each bone relative to its parent."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kinemix.core.body import expressions, hand
from kinemix.core.body.quaternions import slerp, to_matrices, to_quaternions
from kinemix.core.body.rigs.names import EYES
from kinemix.core.body.rotations import from_vector, rotate
from kinemix.core.body.skeleton import ANKLES, BODY, ELBOWS, KNEES, SHOULDERS, Skeleton

if TYPE_CHECKING:
    from kinemix.core.body.character import Character

_CHEST, _UPPER_CHEST, _HEAD = (BODY.index[name] for name in ("Spine1", "Spine2", "Head"))
# All that can be sent: the body, the fingers, and last the eyes.
RIG = Skeleton(
    hand.FINGERED.names + EYES,
    np.append(hand.FINGERED.parents, [_HEAD, _HEAD]),
    np.vstack([hand.FINGERED.offsets, (0.03, 0.056, 0.075), (-0.03, 0.056, 0.075)]),
    {},
)
_EYE_SHARE = 1 / 3  # of the gaze that eye bones make: VRM's large eyes usually turn 10° at most


@dataclass(frozen=True)
class Stance:
    """A pose of `RIG` as it is sent, but still in our right-handed frame."""

    root: np.ndarray  # [3] how far the hips are from where they stand at rest
    offsets: np.ndarray  # [J, 3] from the parent, in its frame
    turns: np.ndarray  # [J, 4] quaternions relative to the parent
    face: np.ndarray  # [F] expression weights

    @classmethod
    def of(
        cls, joints: np.ndarray, rotations: np.ndarray, fingers: np.ndarray, face: np.ndarray
    ) -> "Stance":
        """From the body's joints and world rotations. `fingers` and `face` may be empty."""
        fingers = fingers if fingers.size else np.tile(hand.RELAXED, (2, 1))
        face = face if face.size else np.zeros(len(expressions.NAMES))
        # Many avatars have no UpperChest, so Chest takes its place and its turn.
        joints, rotations = joints.copy(), rotations.copy()
        joints[_CHEST], rotations[_CHEST] = joints[_UPPER_CHEST], rotations[_UPPER_CHEST]
        offsets = rotate(rotations[BODY.parents].swapaxes(1, 2), joints - joints[BODY.parents])
        # The root carries all travel, even upward, since receivers often ignore bone positions.
        body = BODY.with_offsets(offsets)
        offsets[0] = body.standing()[0]
        offsets = np.vstack([offsets, RIG.offsets[len(BODY) :] * body.scale])
        eyes = rotations[_HEAD] @ expressions.eye_rotations(face * _EYE_SHARE)
        rotations = np.concatenate([hand.fingered_rotations(rotations, fingers), eyes])
        return cls(joints[0] - offsets[0], offsets, to_quaternions(RIG.to_local(rotations)), face)

    @classmethod
    def idle(cls) -> "Stance":
        """Standing, with the arms hanging and a little bent."""
        vectors = np.zeros((len(BODY), 3))
        vectors[SHOULDERS, 2] = -1.3, 1.3
        vectors[ELBOWS, 1] = -0.2, 0.2
        rotations = BODY.to_world(from_vector(vectors))
        return cls.of(BODY.joints(BODY.standing()[0], rotations), rotations, *np.zeros((2, 0)))

    def reflected(self) -> "Stance":
        """With X reversed."""
        flip = np.array([-1, 1, 1])
        turns = self.turns * [1, -1, -1, 1]
        return Stance(self.root * flip, self.offsets * flip, turns, self.face)

    def mirrored(self) -> "Stance":
        """As a mirror shows it: the left side does what the right one did."""
        offsets, turns = self.offsets[RIG.mirror], self.turns[RIG.mirror]
        return Stance(self.root, offsets, turns, self.face[expressions.MIRROR]).reflected()

    def on(self, character: "Character") -> "Stance":
        """With the character's own rest rotations, bones and stride."""
        bones, offsets, turns = character.own_bones, self.offsets.copy(), self.turns.copy()
        offsets[bones.joints] = bones.offsets
        turns[bones.joints] = to_quaternions(bones.local(RIG.to_world(to_matrices(self.turns))))
        leg = np.linalg.norm(self.offsets[[KNEES[0], ANKLES[0]]], axis=1).sum()
        return Stance(self.root * character.humanoid.leg / leg, offsets, turns, self.face)

    def towards(self, other: "Stance", progress: float) -> "Stance":
        t = min(max(progress, 0), 1)
        t = t * t * (3 - 2 * t)
        return Stance(
            self.root + t * (other.root - self.root),
            self.offsets + t * (other.offsets - self.offsets),
            slerp(self.turns, other.turns, t),
            self.face + t * (other.face - self.face),
        )

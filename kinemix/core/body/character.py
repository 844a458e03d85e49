"""A user's rigged model, ready to take our motion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemix.core.body.face_rig import FaceRig
from kinemix.core.body.motion import Motion
from kinemix.core.body.quaternions import to_quaternions
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.rigs.humanoid import Humanoid
from kinemix.core.body.rigs.onto_rig import onto_rig
from kinemix.core.body.rigs.own_bones import OwnBones
from kinemix.core.body.rotations import rotate
from kinemix.core.body.skeleton import BODY
from kinemix.core.body.skinned import Curves, SkinnedModel

_SAME_PLACE = 1e-5  # leg lengths


@dataclass(frozen=True, eq=False)
class Character:
    name: str
    model: SkinnedModel
    humanoid: Humanoid
    face: FaceRig

    @property
    def has_fingers(self) -> bool:
        return bool((self.humanoid.sources >= len(BODY)).any())

    @property
    def has_expressions(self) -> bool:
        return bool(self.face.gains)

    @cached_property
    def own_bones(self) -> OwnBones:
        return OwnBones.of(self.model, self.humanoid)

    def moves(self, motion: Motion, lock: FootLock) -> np.ndarray:
        """Matrices [N, D, 4, 4] that take what each driven joint carries from rest to its place.

        The place is in the motion's world, to the scale of the character's legs.
        """
        eyes = None if motion.face is None else self.face.eyes(motion.face)
        joints, turns = onto_rig(motion, self.humanoid, lock, eyes)
        moves = np.tile(np.eye(4), (*joints.shape[:2], 1, 1))
        moves[..., :3, :3], moves[..., :3, 3] = turns, joints - rotate(turns, self.humanoid.rest)
        return moves @ self.humanoid.placement

    def curves(self, motion: Motion, lock: FootLock) -> Curves:
        """The motion as an animation of the model's own nodes."""
        nodes, model = self.humanoid.nodes, self.model
        moves = self.moves(motion, lock)
        # The parent in the file may be carried by another joint than ours is, or by none.
        still = np.broadcast_to(np.eye(4), (len(moves), 1, 4, 4))
        carriers = np.concatenate([moves, still], 1)[:, self._carriers]
        local = np.linalg.inv(carriers @ self._parents_rest) @ moves @ model.rest[nodes]
        turns = to_quaternions(local[..., :3, :3] / model.nodes.scales[nodes, None])
        keyed = np.flatnonzero(self.humanoid.sources < len(motion.skeleton))
        added = {} if motion.face is None else self.face.weights(motion.face)
        return Curves(
            {int(nodes[joint]): turns[:, joint] for joint in keyed},
            {int(nodes[joint]): local[:, joint, :3, 3] for joint in self._sliding},
            {
                mesh.node: added[mesh.node] + [morph.default for morph in mesh.morphs]
                for mesh in model.meshes
                if mesh.node in added
            },
        )

    @cached_property
    def _carriers(self) -> np.ndarray:
        """[D] the driven joint above each one's parent in the file, or -1."""
        return np.append(self.humanoid.owners, -1)[self._parents]

    @cached_property
    def _parents(self) -> np.ndarray:
        return np.array(self.model.nodes.parents)[self.humanoid.nodes]

    @cached_property
    def _parents_rest(self) -> np.ndarray:
        return np.concatenate([self.model.rest, np.eye(4)[None]])[self._parents]

    @cached_property
    def _sliding(self) -> np.ndarray:
        """The driven joints whose translations need keys: the hips, and any that hang elsewhere."""
        nodes = self.humanoid.nodes
        local = (np.linalg.inv(self._parents_rest) @ self.model.rest[nodes])[:, :3, 3]
        gaps = rotate(self._parents_rest[:, :3, :3], local - self.model.nodes.translations[nodes])
        sliding = np.abs(gaps).max(1) > _SAME_PLACE * self.humanoid.leg
        sliding[0] = True
        return np.flatnonzero(sliding | (self._carriers != self.humanoid.parents))

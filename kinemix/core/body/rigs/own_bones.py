"""Our pose as a character's own bones have it, for receivers that do not normalise theirs."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rigs.humanoid import HEAD, Humanoid
from kinemix.core.body.rigs.names import JOINT_NAMES
from kinemix.core.body.skinned import SkinnedModel, parents_among


@dataclass(frozen=True)
class OwnBones:
    """The K of `JOINT_NAMES` that the character has. Its other nodes stay at rest."""

    joints: np.ndarray  # [K] ours
    offsets: np.ndarray  # [K, 3] from the parent node, in its frame
    above: np.ndarray  # [K] which of these carries each; -1 for the hips
    pose: np.ndarray  # [K, 3, 3] the rest pose, as world rotations of ours
    frames: np.ndarray  # [2, K, 3, 3] the world rotations at rest of the parent nodes and the nodes

    @classmethod
    def of(cls, model: SkinnedModel, humanoid: Humanoid) -> "OwnBones":
        eyes = {joint: len(humanoid.match) + side for joint, side in humanoid.eyes}
        ours = {int(joint): index for index, joint in reversed(list(enumerate(humanoid.match)))}
        ours |= eyes | {int(humanoid.match[HEAD]): HEAD}
        driven = sorted(ours)
        above = parents_among(humanoid.parents, driven)
        nodes, joints = humanoid.nodes[driven], np.array([ours[joint] for joint in driven])
        rest = np.concatenate([model.rest, np.eye(4)[None]])[:, :3, :3]
        rest = rest[[np.array(model.nodes.parents)[nodes], nodes]]
        # VRM 0 faces backwards in its file, and is turned round with all its axes on import.
        turn = humanoid.placement[:3, :3]
        frames = turn @ (rest / np.linalg.norm(rest, axis=-2, keepdims=True)) @ turn.T
        pose = np.concatenate(
            [humanoid.pose, [np.eye(3)] * (len(JOINT_NAMES) - len(humanoid.pose))]
        )
        offsets = model.nodes.translations[nodes] @ turn.T
        return cls(joints, offsets, np.array(above), pose[joints], frames)

    def local(self, rotations: np.ndarray) -> np.ndarray:
        """The nodes' rotations [K, 3, 3] relative to their parents, for our world `rotations`."""
        turns = rotations[self.joints] @ self.pose.swapaxes(1, 2)
        parents = np.concatenate([turns, np.eye(3)[None]])[self.above] @ self.frames[0]
        return parents.swapaxes(1, 2) @ turns @ self.frames[1]

"""The mannequin as a skinned model, for files."""

import numpy as np

from kinemix.core.body import expressions
from kinemix.core.body.mannequin import PALETTE, Mannequin
from kinemix.core.body.motion import Motion
from kinemix.core.body.quaternions import to_quaternions
from kinemix.core.body.skeleton import Skeleton
from kinemix.core.body.skinned import Curves, Material, Mesh, Morph, Nodes, SkinnedModel

_MATERIALS = [
    Material(name, np.append((colour / 255) ** 2.2, 1))
    for name, colour in zip(("Trunk", "Left", "Right", "Trim"), PALETTE, strict=True)
]


def mannequin_model(skeleton: Skeleton, face: bool) -> SkinnedModel:
    """Its nodes are the skeleton's joints, then `Armature` above them, then the mesh."""
    figure, count = Mannequin.of(skeleton, face), len(skeleton)
    nodes = Nodes(
        [*skeleton.names, "Armature", "Mannequin"],
        [count, *skeleton.parents[1:].tolist(), -1, -1],
        np.vstack([figure.rest[0], skeleton.offsets[1:], np.zeros((2, 3))]),
        np.tile([0.0, 0, 0, 1], (count + 2, 1)),
        np.ones((count + 2, 3)),
    )
    joints = np.argsort(-figure.weights, 1)[:, :4]
    weights = np.take_along_axis(figure.weights, joints, 1)
    # Readers drop a morph that moves nothing, so each keeps at least the last vertex.
    moved = [np.union1d(np.flatnonzero(m.any(1)), len(m) - 1) for m in figure.morphs]
    mesh = Mesh(
        count + 1,
        figure.vertices,
        figure.normals,
        np.zeros((len(joints), 2)),
        np.ones((len(joints), 3)),
        joints * (weights > 0),
        weights,
        figure.faces,
        figure.paint[figure.faces[:, 0]],
        [
            Morph(name, rows, shifts[rows])
            for name, rows, shifts in zip(expressions.NAMES, moved, figure.morphs, strict=False)
        ],
    )
    return SkinnedModel(nodes, nodes.world(), frozenset(range(count)), [mesh], _MATERIALS)


def mannequin_curves(motion: Motion) -> Curves:
    turns = to_quaternions(motion.skeleton.to_local(motion.rotations)).swapaxes(0, 1)
    morphs = {} if motion.face is None else {len(motion.skeleton) + 1: motion.face}
    return Curves(dict(enumerate(turns)), {0: motion.root}, morphs)

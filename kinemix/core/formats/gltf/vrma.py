"""Writing VRM Animation 1.0: humanoid bones, expressions and gaze, for any VRM avatar."""

from functools import partial
from pathlib import Path

import numpy as np

from kinemix.core.body import expressions
from kinemix.core.body.hand import FINGERED
from kinemix.core.body.motion import Motion
from kinemix.core.body.quaternions import to_quaternions
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.rigs.humanoid import Humanoid
from kinemix.core.body.rigs.names import vrm_name
from kinemix.core.body.rigs.onto_rig import onto_rig
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import Skeleton
from kinemix.core.body.skinned import Curves, Nodes, parents_among
from kinemix.core.formats.animation import animations, first_frame
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.gltf.character_file import read_character
from kinemix.core.formats.gltf.document import Document, Json
from kinemix.core.formats.gltf.vrm import humanoid_nodes
from kinemix.core.formats.gltf.writer import add_animations, add_nodes

_EXTENSION = "VRMC_vrm_animation"


def write(excerpt: Excerpt, path: Path) -> None:
    """With a VRM character the bones are that avatar's, so that its feet stay planted."""
    first, options = first_frame(excerpt), excerpt.options
    skeleton, humanoid = first.skeleton, None
    joints, rest = list(range(len(skeleton))), skeleton.standing()
    if options.character:
        character, source = read_character(options.character, options.joint_map)
        if declared := humanoid_nodes(source):
            humanoid = character.humanoid
            # Players scale the travel by the hips' height at rest, so that must be the file's.
            rest = humanoid.rest[humanoid.match] - humanoid.placement[:3, 3] * [0, 1, 0]
            joints = [joint for joint in joints if skeleton.names[joint] in declared]
    bones = _bones(skeleton, joints, rest)
    faces = [] if first.face is None else [*expressions.VRM_PRESETS, "lookAt"]
    document = Document()
    add_nodes(document, bones)
    nodes = {name: {"node": add_nodes(document, _lone(name))} for name in faces}
    human = {vrm_name(name): {"node": node} for node, name in enumerate(bones.names)}
    extension: Json = {"specVersion": "1.0", "humanoid": {"humanBones": human}}
    if faces:
        extension |= {"lookAt": nodes.pop("lookAt"), "expressions": {"preset": nodes}}
    document.tree |= {"extensionsUsed": [_EXTENSION], "extensions": {_EXTENSION: extension}}
    clips = animations(excerpt, partial(_curves, bones, joints, humanoid))
    add_animations(document, clips, excerpt.rate, [0])
    document.write(path)


def _bones(skeleton: Skeleton, joints: list[int], rest: np.ndarray) -> Nodes:
    """Some of the skeleton's `joints`, each below the nearest of the others."""
    parents = parents_among(FINGERED.parents, joints)
    offsets = rest[joints] - np.vstack([rest[joints], np.zeros(3)])[parents]
    names = [skeleton.names[joint] for joint in joints]
    return Nodes(names, parents, offsets, np.tile([0, 0, 0, 1], (len(names), 1)), offsets * 0 + 1)


def _lone(name: str) -> Nodes:
    return Nodes([name], [-1], np.zeros((1, 3)), np.array([[0, 0, 0, 1]]), np.ones((1, 3)))


def _curves(
    bones: Nodes, joints: list[int], humanoid: Humanoid | None, motion: Motion, lock: FootLock
) -> Curves:
    root, world = motion.root, motion.rotations[:, joints]
    if humanoid:
        places, turns = onto_rig(motion, humanoid, lock)
        root, world = places[:, 0], turns[:, humanoid.match[joints]]
    local = world[:, bones.parents].swapaxes(-1, -2) @ world
    local[:, 0] = world[:, 0]
    curves = Curves(dict(enumerate(to_quaternions(local).swapaxes(0, 1))), {0: root}, {})
    if motion.face is not None:
        presets = expressions.vrm_presets(motion.face)
        # An expression's weight is its node's X.
        for node, name in enumerate(expressions.VRM_PRESETS, len(joints)):
            curves.translations[node] = np.outer(presets[name], [1, 0, 0])
        gaze = to_quaternions(expressions.eye_rotations(motion.face)).sum(1)
        curves.rotations[len(joints) + len(presets)] = unit(gaze)
    return curves

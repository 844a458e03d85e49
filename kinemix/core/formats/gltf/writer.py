"""Writing binary glTF 2.0: the mannequin or a character, animated. Always in metres."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kinemix.core.body.mannequin_model import mannequin_curves, mannequin_model
from kinemix.core.body.skinned import Nodes, SkinnedModel
from kinemix.core.formats.animation import Animation, animations, first_frame
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.gltf.character_file import read_character
from kinemix.core.formats.gltf.document import INDICES, VERTICES, Document, Json


def write(excerpt: Excerpt, path: Path) -> None:
    people, options = excerpt.people(), excerpt.options
    if options.character:
        character, document = read_character(options.character, options.joint_map)
        clips = animations(excerpt, character.curves)
        _allow_keys(document, character.model.nodes, character.humanoid.nodes.tolist())
        starts = [0, *_add_copies(document, character.model.nodes, len(people) - 1)]
    else:
        document, starts = Document(), []
        clips = animations(excerpt, lambda motion, _: mannequin_curves(motion))
        for number, motion in enumerate(map(first_frame, people), 1):
            model = mannequin_model(motion.skeleton, motion.face is not None)
            starts.append(add_nodes(document, model.nodes))
            _add_mesh(document, model, starts[-1])
            if len(people) > 1:
                document.item("nodes", starts[-1] + len(motion.skeleton))["name"] = (
                    f"Person{number}"
                )
    add_animations(document, clips, excerpt.rate, starts)
    document.write(path)


def add_nodes(document: Document, nodes: Nodes) -> int:
    """Add unturned `nodes` to the scene, and return the index of the first."""
    start = len(document.all("nodes"))
    for name, translation in zip(nodes.names, nodes.translations.tolist(), strict=True):
        document.append("nodes", {"name": name, "translation": translation})
    for node, parent in enumerate(nodes.parents, start):
        if parent < 0:
            _roots(document).append(node)
        else:
            document.item("nodes", start + parent).setdefault("children", []).append(node)
    return start


def add_animations(
    document: Document, clips: Sequence[Animation], rate: float, starts: Sequence[int]
) -> None:
    """`starts` are the first nodes of the people. Ours go first: players start with the first."""
    theirs = document.tree.pop("animations", [])
    taken = [animation.get("name") for animation in theirs]
    for clip in clips:
        times = document.add(np.arange(clip.count) / rate)
        samplers: list[Json] = []
        channels = []
        for start, curves in zip(starts, clip.people, strict=True):
            morphs = {node: weights.ravel() for node, weights in curves.morphs.items()}
            kinds = {"translation": curves.translations, "rotation": curves.rotations}
            for kind, keys in (kinds | {"weights": morphs}).items():
                for node, values in keys.items():
                    target = {"node": start + node, "path": kind}
                    channels.append({"sampler": len(samplers), "target": target})
                    samplers.append({"input": times, "output": document.add(values)})
        numbered = (f"{clip.name} {number}" for number in range(2, len(taken) + 3))
        taken.append(next(name for name in (clip.name, *numbered) if name not in taken))
        document.append(
            "animations", {"name": taken[-1], "samplers": samplers, "channels": channels}
        )
    document.tree["animations"] += theirs


def _roots(document: Document) -> list[int]:
    scenes = document.tree.get("scenes") or [{}]
    document.tree["scenes"] = scenes
    return scenes[document.tree.setdefault("scene", 0)].setdefault("nodes", [])


def _add_mesh(document: Document, model: SkinnedModel, start: int) -> None:
    """The mannequin's mesh, for its nodes from `start`."""
    (mesh,), bones = model.meshes, sorted(model.bones)
    shared: Json = {
        "attributes": {
            "POSITION": document.add(mesh.vertices, target=VERTICES),
            "NORMAL": document.add(mesh.normals, target=VERTICES),
            "JOINTS_0": document.add(mesh.joints, "<u2", VERTICES),
            "WEIGHTS_0": document.add(mesh.weights, target=VERTICES),
        }
    }
    described: Json = {"name": "Mannequin", "primitives": []}
    for morph in mesh.morphs:
        shifts = np.zeros_like(mesh.vertices)
        shifts[morph.rows] = morph.shifts
        target = {"POSITION": document.add(shifts, target=VERTICES)}
        shared.setdefault("targets", []).append(target)
        described.setdefault("extras", {"targetNames": []})["targetNames"].append(morph.name)
    for paint, material in enumerate(model.materials):
        indices = document.add(mesh.faces[mesh.paint == paint].ravel(), "<u2", INDICES)
        described["primitives"].append(shared | {"indices": indices, "material": paint})
        if not start:
            colour = material.colour.tolist()
            surface = {"baseColorFactor": colour, "metallicFactor": 0, "roughnessFactor": 0.6}
            document.append("materials", {"name": material.name, "pbrMetallicRoughness": surface})
    unbind = np.linalg.inv(model.rest[bones]).swapaxes(1, 2)  # glTF stores matrices by columns
    skin = {"joints": [start + bone for bone in bones], "inverseBindMatrices": document.add(unbind)}
    node = document.item("nodes", start + mesh.node)
    node |= {"mesh": document.append("meshes", described), "skin": document.append("skins", skin)}


def _allow_keys(document: Document, nodes: Nodes, animated: list[int]) -> None:
    """An animated node may not have a matrix, so give it the same place in parts."""
    for index in animated:
        if (node := document.item("nodes", index)).pop("matrix", None):
            node["translation"] = nodes.translations[index].tolist()
            node["rotation"] = nodes.rotations[index].tolist()
            node["scale"] = nodes.scales[index].tolist()


def _add_copies(document: Document, nodes: Nodes, count: int) -> list[int]:
    """Copy the character's nodes and skins for further people; return each copy's first node."""
    originals, skins = list(document.all("nodes")), list(document.all("skins"))
    starts = [len(originals) * number for number in range(1, count + 1)]
    roots = [node for node, parent in enumerate(nodes.parents) if parent < 0] if count else []
    roots = [node for node in roots if not document.all("scenes") or node in _roots(document)]
    for start in starts:
        for node in copy.deepcopy(originals):
            node.pop("extensions", None)  # these may name other nodes
            if "children" in node:
                node["children"] = [child + start for child in node["children"]]
            if "skin" in node:
                node["skin"] += len(document.all("skins"))
            document.append("nodes", node)
        for skin in skins:
            kept = {key: skin[key] for key in ("inverseBindMatrices",) if key in skin}
            document.append("skins", kept | {"joints": [joint + start for joint in skin["joints"]]})
        _roots(document).extend(root + start for root in roots)
    return starts

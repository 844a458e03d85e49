"""The joints of a character's rig that our skeleton drives."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinemix.core.body.hand import FINGERED
from kinemix.core.body.rigs.axes import body_axes, leg_length
from kinemix.core.body.rigs.matching import bone_ends, cannot_place, complete_match
from kinemix.core.body.rigs.names import EYES
from kinemix.core.body.rigs.rest_pose import rest_pose
from kinemix.core.body.rigs.rig import Rig
from kinemix.core.body.rotations import rotate
from kinemix.core.body.skeleton import ANKLE_HEIGHT, ANKLES, BODY, ELBOWS, TOES, WRISTS, ancestry
from kinemix.core.body.skinned import parents_first
from kinemix.core.errors import KinemixError

MAX_DRIVEN = 500  # joints
_CHEST, _NECK, HEAD = (BODY.index[name] for name in ("Spine2", "Neck", "Head"))
_TWIST_NAME = re.compile("twist|roll", re.IGNORECASE)
# [3, P] directions, most of them downward, in which a foot's outermost points are taken
_OUTLINE = np.array(np.meshgrid([-1, 0, 1], [-30, -4, -1, 0, 1], [-1, 0, 1])).reshape(3, -1)


@dataclass(frozen=True, eq=False)
class Humanoid:
    """D driven joints, parents first. Positions are in the rig's units, in our axes."""

    nodes: np.ndarray  # [D] the rig's joints
    parents: np.ndarray  # [D]
    rest: np.ndarray  # [D, 3] standing at the origin, towards +Z
    placement: np.ndarray  # [4, 4] from the rig's world to that of `rest`
    owners: np.ndarray  # [R] the driven joint that carries each of the rig's, or -1
    match: np.ndarray  # [52] the driven joint for each of ours
    pose: np.ndarray  # [52, 3, 3] the rest pose, as world rotations of ours
    sources: np.ndarray  # [D] our joint that turns each; 1.5 is halfway from joint 1 to joint 2
    twists: tuple[tuple[int, int, float], ...]  # (joint, side, its share of the wrist's twist)
    eyes: tuple[tuple[int, int], ...]  # (joint, side)
    feet: np.ndarray  # [2, 2, P, 3] for each side, outermost points of the foot and of the toes

    @cached_property
    def leg(self) -> float:
        return leg_length(self.rest[self.match])

    def joints(self, root: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """Positions [N, D, 3], from the hips' [N, 3] and world rotations [N, D, 3, 3] from rest."""
        bones = rotate(turns[:, self.parents], self.rest - self.rest[self.parents])
        return root[:, None] + ancestry(tuple(self.parents)) @ bones


def find_humanoid(
    rig: Rig, named: Mapping[str, int], vertices: np.ndarray, carriers: np.ndarray
) -> Humanoid:
    """`vertices` [V, 3] are the skin at rest, and `carriers` [V] the joints that move them most."""
    weighted = set(np.unique(carriers).tolist())
    rig, named = _attached(rig, dict(named), weighted)
    match = complete_match(rig, named, FINGERED)
    for ankle, toe in zip(ANKLES, TOES, strict=True):
        if BODY.names[toe] not in named and match[toe] not in weighted:  # a marker, on the heel too
            match[toe] = match[ankle]
    axes = body_axes(rig.rest[match])
    rig = replace(rig, rest=rig.rest @ axes)
    sources = _sources(rig, match)
    twists = [t for side in range(2) for t in _twists(rig, match, side, weighted)]
    eyes = [
        (named[e], side) for side, e in enumerate(EYES) if _below(rig, named.get(e), match[HEAD])
    ]
    sources = {n: ELBOWS[s] for n, s, _ in twists} | {n: HEAD for n, _ in eyes} | sources
    rig = _adopting_strays(rig, sources, match, weighted)

    if len(sources) > MAX_DRIVEN:
        raise KinemixError(f"Its spine and loose parts have more than {MAX_DRIVEN} joints.")
    order = parents_first(rig.parents)
    nodes = [node for node in order if node in sources]
    index = {node: joint for joint, node in enumerate(nodes)}
    owners = np.full(len(rig.names) + 1, -1)  # the last stands for no parent
    for node in order:
        owners[node] = index.get(node, owners[rig.parents[node]])
    driven = owners[match]
    rest, skin = rig.rest[nodes], vertices @ axes
    feet = _feet(rest[driven], skin, owners[carriers], driven)
    ends = rig.rest[bone_ends(rig, match, FINGERED)]
    for side in np.flatnonzero(match[ANKLES] == match[TOES]):  # the skin shows where it points
        ends[ANKLES[side]] += max(feet[side, 0], key=lambda point: np.hypot(*point[::2]))
    placement = np.eye(4)
    placement[:3, :3], placement[:3, 3] = axes.T, -rest[0]
    placement[1, 3] = -(feet[..., 1] + rest[driven[[ANKLES, TOES]].T, 1, None]).min()
    return Humanoid(
        np.array(nodes),
        owners[[rig.parents[node] for node in nodes]],
        rest + placement[:3, 3],
        placement,
        owners[:-1],
        driven,
        rest_pose(rig.rest[match], ends, FINGERED),
        np.array([sources[node] for node in nodes], float),
        tuple((index[node], side, share) for node, side, share in twists),
        tuple((index[node], side) for node, side in eyes),
        feet,
    )


def _below(rig: Rig, joint: int | None, above: int) -> bool:
    return joint is not None and above in rig.ancestors(joint)


def _attached(
    rig: Rig, named: dict[str, int], weighted: Collection[int]
) -> tuple[Rig, dict[str, int]]:
    """Hang each named joint below the one that carries it in a body.

    In a rig made for constraints, such as Rigify's, limbs and feet hang from controls instead.
    """
    rig = replace(rig, parents=list(rig.parents))
    if (top := named.get("Neck", named.get("Head"))) is None:
        return rig, named
    spine = rig.ancestors(top)
    if "Hips" not in named and (skinned := [joint for joint in spine if joint in weighted]):
        holding = [joint for joint in spine if _below(rig, named.get("LeftUpLeg"), joint)]
        named["Hips"] = max([skinned[0], *holding], key=spine.index)
    if (hips := named.get("Hips")) is None:
        return rig, named
    if hips == top or _below(rig, hips, top):
        raise cannot_place(["Hips"])

    def hang(joint: int, above: int) -> None:
        if joint != above and not _below(rig, joint, above) and not _below(rig, above, joint):
            rig.parents[joint] = above

    hang(next((joint for joint in spine if not _below(rig, hips, joint)), top), hips)
    for name, parent in zip(FINGERED.names[HEAD:], FINGERED.parents[HEAD:], strict=True):
        while FINGERED.names[parent] not in named and parent != _CHEST:
            parent = FINGERED.parents[parent]
        if name in named and parent != _CHEST:
            hang(named[name], named[FINGERED.names[parent]])
        elif name in named and spine and not _below(rig, named[name], hips):
            hang(named[name], spine[-1])
    return rig, named


def _sources(rig: Rig, match: np.ndarray) -> dict[int, float]:
    """Our joint for each driven one. A spine or neck of any count shares out the bend of ours."""
    line = [*rig.ancestors(match[HEAD]), match[HEAD]]
    first, last = (line.index(m) if m in line else len(line) - 1 for m in match[[0, _NECK]])
    spine, neck = line[first + 1 : last], line[last:]
    lowest = _CHEST - min(2, 1.5 * (len(spine) - 1))  # a lone bone must carry the arms as ours does
    sources = dict(zip(spine[::-1], np.linspace(_CHEST, lowest, len(spine)), strict=True))
    sources |= dict(zip(neck[::-1], np.linspace(HEAD, _NECK, len(neck)), strict=True))
    sources[match[0]] = 0
    for joint in range(HEAD + 1, len(match)):
        if _below(rig, match[joint], match[0]):
            sources.setdefault(match[joint], joint)
    return {int(node): source for node, source in sources.items()}


def _twists(
    rig: Rig, match: np.ndarray, side: int, weighted: Collection[int]
) -> list[tuple[int, int, float]]:
    """A forearm's twist bones. The nearer one is to the wrist, the more it turns with the hand."""
    elbow, wrist = match[ELBOWS[side]], match[WRISTS[side]]
    line, bone = rig.ancestors(wrist), rig.rest[wrist] - rig.rest[elbow]
    beside = [joint for joint in rig.children(elbow) if _TWIST_NAME.search(rig.names[joint])]
    joints = {*line[line.index(elbow) + 1 :], *beside}.intersection(weighted) - set(match.tolist())
    shares = np.clip((rig.rest - rig.rest[elbow]) @ bone / (bone @ bone), 0, 1)
    return [(joint, side, float(shares[joint])) for joint in sorted(joints)]


def _adopting_strays(
    rig: Rig, sources: dict[int, float], match: np.ndarray, weighted: Collection[int]
) -> Rig:
    """Let joints that move skin, but hang from no driven joint, follow the head or the nearest."""
    parents, driven = list(rig.parents), list(sources)
    carried, above = set(driven), set(rig.ancestors(match[0]))
    for node in parents_first(rig.parents):
        if node not in carried and parents[node] not in carried:
            if node not in weighted or node in above:
                continue
            nearest = driven[np.linalg.norm(rig.rest[driven] - rig.rest[node], axis=1).argmin()]
            in_head = rig.rest[node, 1] > rig.rest[match[_NECK], 1] and sources[nearest] <= HEAD
            parents[node] = int(match[HEAD]) if in_head else nearest
            sources[node] = sources[parents[node]]
        carried.add(node)
    return replace(rig, parents=parents)


def _feet(rest: np.ndarray, skin: np.ndarray, owners: np.ndarray, match: np.ndarray) -> np.ndarray:
    """[2, 2, P, 3] from the ankle and from the toe joint. A foot with no skin has our sole."""
    feet = np.zeros((2, 2, _OUTLINE.shape[1], 3))
    depth = ANKLE_HEIGHT * leg_length(rest) / leg_length(BODY.standing())
    for side, pair in enumerate(zip(ANKLES, TOES, strict=True)):
        for part, joint in enumerate(pair):
            if len(points := skin[owners == match[joint]]):
                feet[side, part] = points[(points @ _OUTLINE).argmax(0)] - rest[joint]
        if not feet[side].any():
            feet[side, ..., 1] = (rest[pair[0], 1] - depth - rest[pair, 1])[:, None]
    return feet

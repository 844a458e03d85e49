"""A skinned model as glTF and FBX describe one: a tree of nodes, and meshes that follow them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kinemix.core.body.quaternions import to_matrices


@dataclass(frozen=True, eq=False)
class Nodes:
    names: list[str]
    parents: list[int]  # a root's is -1
    translations: np.ndarray  # [R, 3] from the parent
    rotations: np.ndarray  # [R, 4] quaternions
    scales: np.ndarray  # [R, 3]

    @cached_property
    def order(self) -> list[int]:
        return parents_first(self.parents)

    def world(self, given: dict[int, np.ndarray] | None = None) -> np.ndarray:
        """Matrices [R, 4, 4] from each node's frame to the world's, of which some are `given`."""
        world, given = np.tile(np.eye(4), (len(self.names), 1, 1)), given or {}
        world[:, :3, :3] = to_matrices(self.rotations) * self.scales[:, None]
        world[:, :3, 3] = self.translations
        for node in self.order:
            if node in given:
                world[node] = given[node]
            elif self.parents[node] >= 0:
                world[node] = world[self.parents[node]] @ world[node]
        return world


@dataclass(frozen=True, eq=False)
class Material:
    name: str
    colour: np.ndarray  # [4] linear RGBA
    image: bytes = b""  # a PNG or JPEG file that multiplies the colour
    cutoff: float = 0.0  # what is less opaque than this is not drawn
    blended: bool = False
    two_sided: bool = False
    unlit: bool = False


@dataclass(frozen=True, eq=False)
class Morph:
    name: str
    rows: np.ndarray  # [n] the vertices that it moves
    shifts: np.ndarray  # [n, 3]
    default: float = 0.0  # its weight at rest


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in the model's world and rest pose. They wind anticlockwise."""

    node: int
    vertices: np.ndarray  # [V, 3]
    normals: np.ndarray  # [V, 3]
    uv: np.ndarray  # [V, 2] from the image's top left
    colours: np.ndarray  # [V, 3] linear RGB
    joints: np.ndarray  # [V, K] the nodes that move each vertex
    weights: np.ndarray  # [V, K]
    faces: np.ndarray  # [F, 3]
    paint: np.ndarray  # [F] each triangle's material
    morphs: list[Morph] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class SkinnedModel:
    nodes: Nodes
    rest: np.ndarray  # [R, 4, 4] the nodes' world matrices in the meshes' pose
    bones: frozenset[int]  # the nodes that form a skeleton
    meshes: list[Mesh]
    materials: list[Material]


@dataclass(frozen=True)
class Curves:
    """N frames of a model's animation, by node and relative to its parent."""

    rotations: dict[int, np.ndarray]  # [N, 4] quaternions
    translations: dict[int, np.ndarray]  # [N, 3]
    morphs: dict[int, np.ndarray]  # [N, M] weights of all the morphs of the node's mesh


def parents_first(parents: list[int]) -> list[int]:
    """The nodes of a forest, each after its parent. Those in a cycle are left out."""
    children: dict[int, list[int]] = {}
    for node, parent in enumerate(parents):
        children.setdefault(parent, []).append(node)
    order = children.get(-1, [])
    for node in order:
        order += children.get(node, [])
    return order


def parents_among(parents: Sequence[int] | np.ndarray, kept: list[int]) -> list[int]:
    """For each of the `kept` nodes, the index in `kept` of its nearest ancestor there, or -1."""
    found = []
    for node in kept:
        while (node := parents[node]) >= 0 and node not in kept:
            pass
        found.append(kept.index(node) if node >= 0 else -1)
    return found


def transform(matrices: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply affine `matrices` [..., 4, 4] to `points` [..., 3]."""
    return np.einsum("...ab,...b->...a", matrices[..., :3, :3], points) + matrices[..., :3, 3]

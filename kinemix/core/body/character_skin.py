"""A character's meshes as one, posed for drawing."""

from collections import defaultdict

import numpy as np
from scipy.sparse import coo_array

from kinemix.core.body.character import Character
from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.rigs.onto_rig import stride_scale
from kinemix.core.body.skeleton import BODY
from kinemix.core.body.skinned import transform

_Entries = tuple[np.ndarray, np.ndarray, np.ndarray]  # a matrix's values, rows and columns


class CharacterSkin:
    """What no driven joint carries, such as a pedestal, is left out."""

    def __init__(self, character: Character) -> None:
        self.character = character
        self._locks = defaultdict[int, FootLock](FootLock)
        meshes, humanoid = character.model.meshes, character.humanoid
        starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
        vertices, self._normals, self.uv, self.colours = (
            np.concatenate([np.zeros((0, width)), *(getattr(m, name) for m in meshes)], dtype="f")
            for name, width in (("vertices", 3), ("normals", 3), ("uv", 2), ("colours", 3))
        )
        self._vertices = vertices
        self._used = {n: np.flatnonzero(gains.any(0)) for n, gains in character.face.gains.items()}
        faces, paint = [np.zeros((0, 3), int)], [np.zeros(0, int)]
        weights: list[_Entries] = []
        shifts: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
        for mesh, start in zip(meshes, starts, strict=False):
            owners = humanoid.owners[mesh.joints]
            rows, slots = np.nonzero(mesh.weights)
            weights.append((mesh.weights[rows, slots], start + rows, owners[rows, slots].clip(0)))
            carried = ((owners >= 0) & (mesh.weights > 0)).any(1)[mesh.faces].any(1)
            faces.append(mesh.faces[carried] + start)
            paint.append(mesh.paint[carried])
            for number, morph in enumerate(mesh.morphs):
                vertices[start + morph.rows] += morph.default * morph.shifts
                shifts[mesh.node, number] = morph.shifts.ravel(), start + morph.rows
        self._weights = _sparse(weights, len(vertices), len(humanoid.nodes)).tocsr()
        driven = [shifts[node, int(number)] for node, used in self._used.items() for number in used]
        columns = [
            (values, (3 * rows[:, None] + np.arange(3)).ravel(), np.full(len(values), column))
            for column, (values, rows) in enumerate(driven)
        ]
        self._morphs = _sparse(columns, vertices.size, len(columns)).tocsc()
        triangles, materials = np.concatenate(faces), np.concatenate(paint)
        # Each material with its triangles [F, 3], the translucent ones last.
        self.batches = sorted(
            (
                (character.model.materials[m], triangles[materials == m])
                for m in np.unique(materials)
            ),
            key=lambda batch: batch[0].blended,
        )
        # Its height over that of a person with legs as long.
        top = transform(humanoid.placement, vertices[np.unique(triangles)])[..., 1].max(initial=0)
        self.tallness = float(top / stride_scale(humanoid, BODY) / BODY.stature)

    def pose(self, motion: Motion, person: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and normals [V, 3] in the first frame, with legs as long as the person's."""
        vertices, character = self._vertices, self.character
        if motion.face is not None and self._used:
            added = character.face.weights(motion.face)
            weights = np.concatenate(
                [added[n][0, used] for n, used in self._used.items()], dtype="f"
            )
            vertices = vertices + (self._morphs @ weights).reshape(-1, 3)
        scale = stride_scale(character.humanoid, motion.skeleton)
        moves = (character.moves(motion, self._locks[person])[0, :, :3] / scale).astype("f")
        blend = (self._weights @ moves.reshape(-1, 12)).reshape(-1, 3, 4)
        normals = np.einsum("vab,vb->va", blend[:, :, :3], self._normals)
        return transform(blend, vertices), normals * np.float32(scale)


def _sparse(parts: list[_Entries], *shape: int) -> coo_array:
    empty = np.zeros(0, int)
    values, rows, columns = map(np.concatenate, zip((empty,) * 3, *parts, strict=True))
    return coo_array((values, (rows, columns)), shape, "f")

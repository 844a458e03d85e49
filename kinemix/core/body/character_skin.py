"""A character's meshes as one, posed for drawing."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from kinemix.core.body.character import Character
from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.rigs.onto_rig import stride_scale
from kinemix.core.body.skeleton import BODY
from kinemix.core.body.skinned import transform


class CharacterSkin:
    """What no driven joint carries, such as a pedestal, is left out."""

    def __init__(self, character: Character) -> None:
        self.character = character
        self._locks = defaultdict[int, FootLock](FootLock)
        meshes, humanoid = character.model.meshes, character.humanoid
        starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
        vertices, normals, self.uv, self.colours = (
            np.concatenate([np.zeros((0, width)), *(getattr(m, name) for m in meshes)], dtype="f")
            for name, width in (("vertices", 3), ("normals", 3), ("uv", 2), ("colours", 3))
        )
        self._weights = csr_array((len(vertices), len(humanoid.nodes)), dtype="f")
        self._morphs: dict[int, tuple[np.ndarray, csr_array]] = {}
        faces, paint = [np.zeros((0, 3), int)], [np.zeros(0, int)]
        for mesh, start in zip(meshes, starts, strict=False):
            owners = humanoid.owners[mesh.joints]
            rows = start + np.indices(owners.shape)[0]
            entries = mesh.weights.ravel(), (rows.ravel(), np.maximum(owners, 0).ravel())
            self._weights += csr_array(entries, self._weights.shape, "f")
            carried = ((owners >= 0) & (mesh.weights > 0)).any(1)[mesh.faces].any(1)
            faces.append(mesh.faces[carried] + start)
            paint.append(mesh.paint[carried])
            for morph in mesh.morphs:
                vertices[start + morph.rows] += morph.default * morph.shifts
            if mesh.node in character.face.gains:
                used = np.flatnonzero(character.face.gains[mesh.node].any(0))
                table = csr_array((vertices.size, len(used)), dtype="f")
                for column, morph in enumerate(mesh.morphs[number] for number in used):
                    cells = (3 * (start + morph.rows[:, None]) + np.arange(3)).ravel()
                    table += csr_array(
                        (morph.shifts.ravel(), (cells, 0 * cells + column)), table.shape
                    )
                self._morphs[mesh.node] = used, table.tocsc()
        self._vertices, self._normals = vertices, normals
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
        if motion.face is not None:
            for node, weights in character.face.weights(motion.face).items():
                used, table = self._morphs[node]
                vertices = vertices + (table @ weights[0, used].astype("f")).reshape(-1, 3)
        scale = stride_scale(character.humanoid, motion.skeleton)
        moves = (character.moves(motion, self._locks[person])[0, :, :3] / scale).astype("f")
        blend = (self._weights @ moves.reshape(-1, 12)).reshape(-1, 3, 4)
        normals = np.einsum("vab,vb->va", blend[:, :, :3], self._normals)
        return transform(blend, vertices), normals * np.float32(scale)

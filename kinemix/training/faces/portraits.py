"""Pictures of random people's heads and shoulders, with any expression and turn of the head."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from kinemix.core.body import expressions
from kinemix.core.body.quaternions import to_vector
from kinemix.core.body.rotations import from_vector, rotate, unit
from kinemix.core.camera import Camera
from kinemix.training.faces.makehuman import Human
from kinemix.training.faces.skins import draw_skin

PIVOT = np.array([0, -0.075, -0.1])  # metres from between the eyes: where the head turns
_LID_FOLLOWING = 2.0  # the face units turn the eyes about half as far as `GAZE_RANGE`
_FINGER = 0.009, 0.075  # metres: its radius and length
_FINE = 2  # samples per pixel, each way


@dataclass(frozen=True)
class Sitter:
    """One person in one light. Their frame has its origin between the eyes; they face +Z."""

    human: Human
    vertices: np.ndarray  # [V, 3] metres
    texture: np.ndarray  # [S, S, 3] BGR
    texels: np.ndarray  # [V, 2] pixels of the texture
    tints: np.ndarray  # [V, 3] factors on the texture
    light: np.ndarray  # [3] towards the lamp, as long as it is strong
    eyes: np.ndarray  # [2, E] the vertices of the left and the right eyeball

    @classmethod
    def draw(cls, human: Human, rng: np.random.Generator) -> "Sitter":
        kinds = rng.dirichlet(np.repeat([0.3, 0.1], len(human.kinds) // 2))
        features = rng.random(len(human.features)) * 0.6 * (rng.random(len(human.features)) < 0.2)
        vertices = human.vertices + np.tensordot(kinds, human.kinds, 1)
        vertices += np.tensordot(features.astype(np.float32), human.features, 1)
        eyes = np.array([np.flatnonzero(human.part == f"helper-{side}-eye") for side in "lr"])
        vertices -= vertices[eyes].mean((0, 1))
        light = unit(rng.normal((0, 0.5, 0.8), 0.45)) * rng.uniform(0.35, 0.7)
        return cls(human, vertices, *draw_skin(human, eyes, rng), light, eyes)

    def paint(
        self,
        picture: np.ndarray,
        camera: Camera,
        placement: tuple[np.ndarray, np.ndarray],
        head: np.ndarray,
        face: np.ndarray,
    ) -> np.ndarray:
        """Draw over `picture`, and return the vertices' pixels [V, 2].

        `placement` is the rotation and the shift from the sitter's frame to the camera's. `head`
        [3, 3] turns the head on the shoulders, and `face` weighs each of `Human.units`.
        """
        vertices = self._express(face)
        # Each vertex makes its share of the turn. Blending places would wring the neck thin.
        whole, shares = self.human.turning == 1, self.human.turning % 1
        neck = np.flatnonzero(shares)
        vertices[whole] = PIVOT + (vertices[whole] - PIVOT) @ head.T
        turns = from_vector(np.outer(shares[neck], to_vector(head)))
        vertices[neck] = PIVOT + rotate(turns, vertices[neck] - PIVOT)
        seen = vertices @ placement[0].T + placement[1]
        normals = unit(_normals(vertices, self.human.triangles))
        lamp = np.maximum(normals @ self.light + 0.1, 0)
        shade = 1 - np.linalg.norm(self.light) + 0.15 * normals[:, 1] + lamp
        pixels = camera.project(seen)
        columns = [pixels * _FINE - 0.5, seen[:, 2], self.texels, self.tints * shade[:, None]]
        fine = cv2.resize(picture, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_NEAREST)
        _rasterise(fine, np.column_stack(columns), self.human.triangles, self.texture)
        picture[:] = cv2.resize(fine, picture.shape[1::-1], interpolation=cv2.INTER_AREA)
        return pixels

    def cover(self, picture: np.ndarray, pixels: np.ndarray, risen: float, scale: float) -> None:
        """Draw four fingers that have `risen` from the chest (0) to the nose (1).

        `pixels` are those that `paint` gave, and `scale` is in pixels per metre.
        """
        radius, length = _FINGER
        mouth = pixels[np.argmax(self.human.lips * self.vertices[:, 2])]
        skin = np.median(self.texture[::8, ::8], (0, 1))
        for finger in range(4):
            tip = np.array([(finger - 1.5) * 2 * radius, 0.15 * (1 - risen) - 0.015])
            ends = (mouth + scale * (tip + np.array([[0, 0], [0.01, length]]))).astype(int).tolist()
            for width, shade in ((2.2, 0.55), (1.7, 0.85), (0.9, 0.95)):
                thickness = max(round(width * radius * scale), 1)
                cv2.line(picture, ends[0], ends[1], (shade * skin).tolist(), thickness, cv2.LINE_AA)

    def _express(self, face: np.ndarray) -> np.ndarray:
        weights = face.astype(np.float32)
        weights[expressions.GAZE] *= _LID_FOLLOWING * (
            1 - face[expressions.sides("eyeBlink")].max()
        )
        active = np.flatnonzero(weights)
        vertices = self.vertices + np.tensordot(weights[active], self.human.units[active], 1)
        balls = self.vertices[self.eyes]
        centres = balls.mean(1, keepdims=True)
        turns = expressions.eye_rotations(face).swapaxes(1, 2)
        vertices[self.eyes] = centres + (balls - centres) @ turns
        return vertices


def turned(yaw: float, pitch: float, roll: float) -> np.ndarray:
    """The rotation [3, 3] of a head that turns to its left, looks up, and tilts, in radians."""
    first, second, third = from_vector(np.diag([-pitch, yaw, roll]))[[1, 0, 2]]
    return first @ second @ third


@njit(cache=True, nogil=True)
def _normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    normals = np.zeros_like(vertices)
    for a, b, c in triangles:
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            part = (vertices[b, j] - vertices[a, j]) * (vertices[c, k] - vertices[a, k])
            part -= (vertices[b, k] - vertices[a, k]) * (vertices[c, j] - vertices[a, j])
            for corner in (a, b, c):
                normals[corner, i] += part
    return normals


@njit(cache=True, nogil=True, fastmath=True)
def _rasterise(
    picture: np.ndarray, points: np.ndarray, triangles: np.ndarray, texture: np.ndarray
) -> None:
    """`points` [V, 8] are x, y, depth, the texture's x and y, and a factor on each colour."""
    height, width = picture.shape[:2]
    depth = np.full((height, width), 1e9, np.float32)
    for a, b, c in triangles:
        x0, y0 = points[a, 0], points[a, 1]
        bx, by, cx, cy = points[b, 0] - x0, points[b, 1] - y0, points[c, 0] - x0, points[c, 1] - y0
        area = bx * cy - by * cx
        if abs(area) < 1e-9:
            continue
        left, right = max(int(x0 + min(0, bx, cx)), 0), min(int(x0 + max(0, bx, cx)) + 1, width)
        for y in range(max(int(y0 + min(0, by, cy)), 0), min(int(y0 + max(0, by, cy)) + 1, height)):
            for x in range(left, right):
                u = ((x - x0) * cy - (y - y0) * cx) / area
                v = ((y - y0) * bx - (x - x0) * by) / area
                w = 1 - u - v
                z = w * points[a, 2] + u * points[b, 2] + v * points[c, 2]
                if min(u, v, w) < 0 or z >= depth[y, x]:
                    continue
                depth[y, x] = z
                column = int(w * points[a, 3] + u * points[b, 3] + v * points[c, 3])
                row = int(w * points[a, 4] + u * points[b, 4] + v * points[c, 4])
                for i in range(3):
                    tint = w * points[a, 5 + i] + u * points[b, 5 + i] + v * points[c, 5 + i]
                    picture[y, x, i] = min(max(texture[row, column, i] * tint, 0), 255)

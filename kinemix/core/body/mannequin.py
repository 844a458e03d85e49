"""A low-poly figure skinned to the skeleton. Its visor or face shows which way it looks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from kinemix.core.body.hand import BONES, DIGITS, FINGERED
from kinemix.core.body.mannequin_face import patches
from kinemix.core.body.rotations import rotate, swing, unit
from kinemix.core.body.skeleton import BODY, Skeleton

# sRGB. Okabe and Ito's orange and sky blue stay apart in every common colour blindness.
TRUNK, LEFT, RIGHT, TRIM = range(4)
PALETTE = np.array([(214, 217, 224), (230, 159, 0), (86, 180, 233), (62, 67, 79)], np.uint8)
# [J] the colour of the bone that ends at each joint
BONE_PAINT = np.array([LEFT * ("Left" in name) + RIGHT * ("Right" in name) for name in BODY.names])

# An ellipse: (joint, centre x, y, z, radius, radius), in metres from the joint at rest.
_Ring = tuple[str, float, float, float, float, float]
# A closed tube: (colour, the axis it runs along, vertices per ring, rings in order along the axis).
# The radii lie along the other two axes, in alphabetical order.
_Tube = tuple[int, str, int, list[_Ring]]


def _ball(joint: str, radius: float) -> list[_Ring]:
    return [
        (joint, 0, radius * np.sin(a), 0, radius * np.cos(a), radius * np.cos(a))
        for a in (-1.1, -0.4, 0.4, 1.1)
    ]


# fmt: off
_MIDDLE: list[_Tube] = [
    (TRUNK, "y", 12, [
        ("Hips", 0, -0.145, 0, 0.030, 0.045), ("Hips", 0, -0.105, -0.005, 0.095, 0.088),
        ("Hips", 0, -0.035, -0.008, 0.152, 0.105), ("Hips", 0, 0.025, -0.004, 0.146, 0.098),
        ("Spine", 0, 0, 0.008, 0.124, 0.086), ("Spine1", 0, 0, 0.010, 0.134, 0.096),
        ("Spine2", 0, 0, 0.014, 0.154, 0.110), ("Spine2", 0, 0.075, 0.008, 0.162, 0.100),
        ("Spine2", 0, 0.135, 0, 0.135, 0.068), ("Spine2", 0, 0.172, -0.002, 0.050, 0.046)]),
    (TRIM, "y", 8, [("Neck", 0, -0.02, 0, 0.047, 0.047), ("Neck", 0, 0.12, 0.012, 0.041, 0.043)]),
]
_SKULL: list[_Ring] = [
    ("Head", 0, -0.062, 0.048, 0.022, 0.022), ("Head", 0, -0.036, 0.026, 0.052, 0.060),
    ("Head", 0, 0.012, 0.008, 0.069, 0.087), ("Head", 0, 0.065, 0, 0.077, 0.097),
    ("Head", 0, 0.115, -0.003, 0.067, 0.084), ("Head", 0, 0.148, -0.004, 0.040, 0.050),
    ("Head", 0, 0.160, -0.004, 0.010, 0.012)]
_VISOR: _Tube = (TRIM, "y", 12, [
    ("Head", 0, 0.026, 0.045, 0.054, 0.050), ("Head", 0, 0.040, 0.045, 0.072, 0.063),
    ("Head", 0, 0.068, 0.045, 0.073, 0.063), ("Head", 0, 0.082, 0.043, 0.056, 0.050)])
_NOSE: _Tube = (TRUNK, "y", 6, [
    ("Head", 0, 0.014, 0.094, 0.008, 0.008), ("Head", 0, 0.021, 0.097, 0.012, 0.015),
    ("Head", 0, 0.056, 0.093, 0.004, 0.005)])
# The left limbs, with palms down and thumbs forward. The right ones mirror them.
_SIDE: list[_Tube] = [
    (LEFT, "y", 10, _ball("Arm", 0.052)),
    (LEFT, "x", 8, [
        ("Arm", 0.005, 0, 0, 0.046, 0.046), ("Arm", 0.06, 0.002, 0, 0.052, 0.051),
        ("Arm", 0.17, 0, 0.002, 0.042, 0.046), ("Arm", 0.268, 0, 0, 0.033, 0.035)]),
    (TRIM, "y", 8, _ball("ForeArm", 0.035)),
    (LEFT, "x", 8, [
        ("ForeArm", 0.017, 0, 0, 0.032, 0.034), ("ForeArm", 0.07, 0, 0, 0.037, 0.042),
        ("ForeArm", 0.235, 0, 0, 0.020, 0.027)]),
    (TRIM, "y", 6, _ball("Hand", 0.024)),
    (LEFT, "y", 10, [
        ("UpLeg", 0, -0.388, 0.002, 0.047, 0.050), ("UpLeg", 0.002, -0.25, 0.006, 0.065, 0.070),
        ("UpLeg", 0.004, -0.09, 0.002, 0.079, 0.085), ("UpLeg", 0, -0.005, 0, 0.073, 0.078),
        ("UpLeg", -0.004, 0.045, 0, 0.040, 0.045)]),
    (TRIM, "y", 8, _ball("Leg", 0.049)),
    (LEFT, "y", 10, [
        ("Leg", 0, -0.392, 0, 0.028, 0.031), ("Leg", 0, -0.28, -0.003, 0.035, 0.038),
        ("Leg", 0, -0.125, -0.012, 0.053, 0.058), ("Leg", 0, -0.022, 0, 0.045, 0.048)]),
    (TRIM, "y", 6, _ball("Foot", 0.033)),
    (LEFT, "z", 8, [
        ("Foot", 0, -0.046, -0.058, 0.020, 0.020), ("Foot", 0, -0.036, -0.035, 0.035, 0.034),
        ("Foot", 0, -0.033, 0.030, 0.040, 0.037), ("ToeBase", 0, 0.002, 0, 0.048, 0.022),
        ("ToeBase", -0.002, -0.004, 0.045, 0.039, 0.016),
        ("ToeBase", -0.004, -0.007, 0.062, 0.020, 0.009)]),
]
_MITTEN: list[_Tube] = [
    (LEFT, "x", 8, [
        ("Hand", 0.010, 0, 0, 0.017, 0.025), ("Hand", 0.05, -0.002, 0.002, 0.019, 0.041),
        ("Hand", 0.105, -0.002, 0.002, 0.014, 0.043), ("Hand", 0.168, -0.02, 0, 0.007, 0.027)]),
    (LEFT, "z", 6, [
        ("Hand", 0.035, -0.004, 0.020, 0.021, 0.014), ("Hand", 0.066, -0.011, 0.058, 0.016, 0.011),
        ("Hand", 0.098, -0.016, 0.080, 0.008, 0.007)]),
]
_PALM: _Tube = (LEFT, "x", 8, [
    ("Hand", 0.010, 0, 0, 0.017, 0.025), ("Hand", 0.04, -0.003, -0.002, 0.018, 0.040),
    ("Hand", 0.078, -0.001, -0.004, 0.014, 0.044), ("Hand", 0.092, 0, 0, 0.009, 0.032)])
# fmt: on
_DIGIT_RADII = (0.0125, 0.0095, 0.0098, 0.009, 0.0082)  # metres, at the base
_TAPER = (1.0, 0.92, 0.84, 0.76)  # of that radius, at each joint and the tip


@dataclass(frozen=True)
class Mannequin:
    """One person's mesh in the T-pose, standing on the origin. Triangles wind anticlockwise."""

    vertices: np.ndarray  # [V, 3] metres
    normals: np.ndarray  # [V, 3]
    faces: np.ndarray  # [F, 3]
    paint: np.ndarray  # [V] rows of PALETTE: TRUNK, LEFT, RIGHT or TRIM
    weights: np.ndarray  # [V, J] of each joint on each vertex; at most two are non-zero
    rest: np.ndarray  # [J, 3] the joints
    morphs: np.ndarray  # [F, V, 3] what each of `expressions.NAMES` adds; F is 0 without a face

    @classmethod
    def of(cls, skeleton: Skeleton = BODY, face: bool = False) -> "Mannequin":
        """The figure with the bones of `skeleton`, fingers if it has them, and maybe a face."""
        usual = FINGERED if len(skeleton) > len(BODY) else BODY
        scale, offsets, rest = skeleton.scale, skeleton.offsets, skeleton.standing()
        points, owners, faces = [], [], []
        paint: list[int] = []
        head, moves = _head(face)
        for colour, local, owner, triangles in [*_parts(usual), *head]:
            faces.append(triangles + len(paint))
            points.append(local)
            owners.append(owner)
            paint += [colour] * len(local)
        local, owner, triangles = map(np.concatenate, (points, owners, faces))
        # Each part stretches with its own bone, and thickens with the whole body.
        bone = np.argmax(owner[:, None] == usual.parents, 1)  # leaves get the root's, of no length
        along = (local * usual.offsets[bone]).sum(1) / ((usual.offsets[bone] ** 2).sum(1) + 1e-12)
        stretch = np.clip(along, 0, 1)[:, None] * (offsets - scale * usual.offsets)[bone]
        vertices = rest[owner] + scale * local + stretch
        # Limbs are rigid between their ball joints; the spine bends smoothly.
        bends = np.isin(owner, _BENDING) & (local[:, 1] == 0)
        weights = np.eye(len(usual))[owner]
        weights[bends] = (weights[bends] + np.eye(len(usual))[usual.parents[owner[bends]]]) / 2
        normals = _normals(vertices, triangles)
        morphs = np.pad(scale * moves, ((0, 0), (len(vertices) - moves.shape[1], 0), (0, 0)))
        return cls(vertices, normals, triangles, np.array(paint), weights, rest, morphs)

    @property
    def colours(self) -> np.ndarray:
        """[V, 3] sRGB, from 0 to 1"""
        return PALETTE[self.paint] / 255

    def pose(
        self, joints: np.ndarray, rotations: np.ndarray, face: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and normals [V, 3] for `joints` [J, 3], world `rotations` and `face` [F]."""
        vertices = self.vertices
        if face is not None:
            vertices = vertices + np.tensordot(face, self.morphs, 1)
        # With the vertices along the last axis, NumPy's loops are long, and three times as fast.
        turns = (rotations.reshape(-1, 9).T @ self.weights.T).reshape(3, 3, -1)
        shifts = (joints - rotate(rotations, self.rest)).T @ self.weights.T
        vertices, normals = (
            np.einsum("abv,bv->av", turns, v.T.copy()) for v in (vertices, self.normals)
        )
        return (vertices + shifts).T, unit(normals.T)


_BENDING = [BODY.index["Spine"], BODY.index["Spine1"], BODY.index["Spine2"]]


def _parts(skeleton: Skeleton) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Each part's colour, points [v, 3] about their joints [v], and triangles [f, 3]."""
    for colour, axis, count, rings in _MIDDLE:
        yield colour, *_loft("", axis, count, rings)
    fingered = skeleton is FINGERED
    tubes = _SIDE + ([_PALM] if fingered else _MITTEN)
    left = [(tube[0], *_loft("Left", *tube[1:])) for tube in tubes]
    for colour, points, owners, faces in left + (list(_phalanges()) if fingered else []):
        yield colour, points, owners, faces
        opposite = RIGHT if colour == LEFT else colour
        yield opposite, points * [-1, 1, 1], skeleton.mirror[owners], faces[:, ::-1]


@cache
def _head(face: bool) -> tuple[list[tuple[int, np.ndarray, np.ndarray, np.ndarray]], np.ndarray]:
    """The head's parts, and the morphs [F, v, 3] of the last v of their points."""
    tubes = [(TRUNK, "y", 24, _SKULL), _NOSE] if face else [(TRUNK, "y", 12, _SKULL), _VISOR]
    parts = [(tube[0], *_loft("", *tube[1:])) for tube in tubes]
    if not face:
        return parts, np.zeros((0, 0, 3))
    moves = []
    for dark, points, triangles, morphs in patches(np.array([ring[1:] for ring in _SKULL])):
        owners = np.full(len(points), BODY.index["Head"])
        parts.append((TRIM if dark else TRUNK, points, owners, triangles))
        moves.append(morphs)
    return parts, np.concatenate(moves, 1)


def _phalanges() -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """A rigid capsule for each bone of the left hand's digits."""
    for digit, radius, bones in zip(DIGITS, _DIGIT_RADII, BONES, strict=True):
        for number in (1, 2, 3):
            near, far = radius * _TAPER[number - 1], radius * _TAPER[number]
            end = float(np.linalg.norm(bones[number])) - far * 0.6 * (number == 3)
            shape = [(-0.8 * near, near / 2), (0, near), (end, far), (end + 0.8 * far, far / 2)]
            rings = [(f"Hand{digit}{number}", x, 0.0, 0.0, r, r) for x, r in shape]
            points, owners, faces = _loft("Left", "x", 6, rings)
            yield LEFT, points @ swing(np.eye(3)[0], bones[number]).T, owners, faces


def _loft(
    side: str, axis: str, count: int, rings: list[_Ring]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join the rings with triangles, and close both ends with fans."""
    shapes = np.array([ring[1:] for ring in rings])
    angles = np.arange(count) * 2 * np.pi / count
    across = np.delete(np.eye(3), "xyz".index(axis), 0)
    circle = np.stack([np.sin(angles), np.cos(angles)], 1)
    points = shapes[:, None, :3] + (circle * shapes[:, None, 3:]) @ across
    owners = np.array([FINGERED.index[side + ring[0]] for ring in rings])
    grid = np.arange(len(rings) * count).reshape(-1, count)
    grid = np.vstack([np.full(count, grid.size), grid, np.full(count, grid.size + 1)])
    beside = np.roll(grid, -1, 1)
    corners = [(grid[1:-1], beside[1:-1], beside[2:]), (grid[:-2], beside[1:-1], grid[1:-1])]
    faces = np.concatenate([np.stack(corner, -1).reshape(-1, 3) for corner in corners])
    return (
        np.concatenate([points.reshape(-1, 3), shapes[[0, -1], :3]]),
        np.concatenate([np.repeat(owners, count), owners[[0, -1]]]),
        faces if axis == "y" else faces[:, ::-1],
    )


def _normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = vertices[faces.T]
    normals = np.zeros_like(vertices)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return unit(normals)

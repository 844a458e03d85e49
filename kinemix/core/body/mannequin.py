"""A low-poly figure skinned to the skeleton. Its visor, thumbs and feet show which way it faces."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kinemix.core.body.rotations import rotate, unit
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
    (TRUNK, "y", 12, [
        ("Head", 0, -0.062, 0.048, 0.022, 0.022), ("Head", 0, -0.036, 0.026, 0.052, 0.060),
        ("Head", 0, 0.012, 0.008, 0.069, 0.087), ("Head", 0, 0.065, 0, 0.077, 0.097),
        ("Head", 0, 0.115, -0.003, 0.067, 0.084), ("Head", 0, 0.148, -0.004, 0.040, 0.050),
        ("Head", 0, 0.160, -0.004, 0.010, 0.012)]),
    (TRIM, "y", 12, [
        ("Head", 0, 0.026, 0.045, 0.054, 0.050), ("Head", 0, 0.040, 0.045, 0.072, 0.063),
        ("Head", 0, 0.068, 0.045, 0.073, 0.063), ("Head", 0, 0.082, 0.043, 0.056, 0.050)]),
]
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
    (LEFT, "x", 8, [
        ("Hand", 0.010, 0, 0, 0.017, 0.025), ("Hand", 0.05, -0.002, 0.002, 0.019, 0.041),
        ("Hand", 0.105, -0.002, 0.002, 0.014, 0.043), ("Hand", 0.168, -0.02, 0, 0.007, 0.027)]),
    (LEFT, "z", 6, [
        ("Hand", 0.035, -0.004, 0.020, 0.021, 0.014), ("Hand", 0.066, -0.011, 0.058, 0.016, 0.011),
        ("Hand", 0.098, -0.016, 0.080, 0.008, 0.007)]),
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
# fmt: on


@dataclass(frozen=True)
class Mannequin:
    """One person's mesh in the T-pose, standing on the origin. Triangles wind anticlockwise."""

    vertices: np.ndarray  # [V, 3] metres
    normals: np.ndarray  # [V, 3]
    faces: np.ndarray  # [F, 3]
    paint: np.ndarray  # [V] rows of PALETTE: TRUNK, LEFT, RIGHT or TRIM
    weights: np.ndarray  # [V, J] of each joint on each vertex; at most two are non-zero
    rest: np.ndarray  # [J, 3] the joints

    @classmethod
    def of(cls, skeleton: Skeleton = BODY) -> "Mannequin":
        """The figure with the bones of `skeleton`."""
        scale, offsets, rest = skeleton.scale, skeleton.offsets, skeleton.standing()
        points, owners, faces = [], [], []
        paint: list[int] = []
        for colour, local, owner, triangles in _parts():
            faces.append(triangles + len(paint))
            points.append(local)
            owners.append(owner)
            paint += [colour] * len(local)
        local, owner, triangles = map(np.concatenate, (points, owners, faces))
        # Each part stretches with its own bone, and thickens with the whole body.
        bone = _FIRST_CHILD[owner]
        along = (local * BODY.offsets[bone]).sum(1) / ((BODY.offsets[bone] ** 2).sum(1) + 1e-12)
        stretch = np.clip(along, 0, 1)[:, None] * (offsets - scale * BODY.offsets)[bone]
        vertices = rest[owner] + scale * local + stretch
        # Limbs are rigid between their ball joints; the spine bends smoothly.
        bends = np.isin(owner, _BENDING) & (local[:, 1] == 0)
        weights = np.eye(len(BODY.names))[owner]
        weights[bends] = (weights[bends] + np.eye(len(BODY.names))[BODY.parents[owner[bends]]]) / 2
        normals = _normals(vertices, triangles)
        return cls(vertices, normals, triangles, np.array(paint), weights, rest)

    @property
    def colours(self) -> np.ndarray:
        """[V, 3] sRGB, from 0 to 1"""
        return PALETTE[self.paint] / 255

    def pose(self, joints: np.ndarray, rotations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and normals [V, 3] for `joints` [J, 3] and world `rotations` [J, 3, 3]."""
        turns = (self.weights @ rotations.reshape(-1, 9)).reshape(-1, 3, 3)
        shifts = self.weights @ (joints - rotate(rotations, self.rest))
        return rotate(turns, self.vertices) + shifts, unit(rotate(turns, self.normals))


# Leaves get the root, whose bone has no length.
_FIRST_CHILD = np.array([np.argmax(joint == BODY.parents) for joint in range(len(BODY.names))])
_BENDING = [BODY.index["Spine"], BODY.index["Spine1"], BODY.index["Spine2"]]


def _parts() -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Each part's colour, points [v, 3] about their joints [v], and triangles [f, 3]."""
    for colour, axis, count, rings in _MIDDLE:
        yield colour, *_loft("", axis, count, rings)
    for colour, axis, count, rings in _SIDE:
        points, owners, faces = _loft("Left", axis, count, rings)
        yield colour, points, owners, faces
        opposite = RIGHT if colour == LEFT else colour
        yield opposite, points * [-1, 1, 1], BODY.mirror[owners], faces[:, ::-1]


def _loft(
    side: str, axis: str, count: int, rings: list[_Ring]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join the rings with triangles, and close both ends with fans."""
    shapes = np.array([ring[1:] for ring in rings])
    angles = np.arange(count) * 2 * np.pi / count
    across = np.delete(np.eye(3), "xyz".index(axis), 0)
    circle = np.stack([np.sin(angles), np.cos(angles)], 1)
    points = shapes[:, None, :3] + (circle * shapes[:, None, 3:]) @ across
    owners = np.array([BODY.index[side + ring[0]] for ring in rings])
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

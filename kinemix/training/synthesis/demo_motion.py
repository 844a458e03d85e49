"""Motions that need no data: a walk along a path, a hop, and the demo figure's routine."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from kinemix.core.body.motion import Motion
from kinemix.core.body.rotations import from_vector, rotate, unit
from kinemix.core.body.skeleton import ANKLE_HEIGHT, ANKLES, BODY, HIPS, KNEES, TOES

RATE = 30
# Rows of seconds, x and z in metres, and heading in degrees from +Z towards +X.
Route = Sequence[tuple[float, float, float, float]]
Span = tuple[float, float, float]  # seconds: a gesture's start, its end, and how long it eases
_NEVER = (0.0, 0.0, 1.0)
_GRAVITY = 9.81
_TIPTOE, _TIPTOE_PITCH = 0.06, 0.55  # metres that the ankles rise before a hop, and radians
_DEMO_ROUTE = [
    (0.0, -4.1, -0.3, 90),
    (1.4, -2.8, -0.3, 90),
    (3.8, -0.45, -0.2, 78),
    (5.0, 0.0, 0.1, 0),
    (12.0, 0.0, 0.1, 0),
    (13.2, 0.45, 0.3, 90),
    (14.5, 1.15, -0.35, 180),
    (15.8, 0.4, -1.1, 270),
    (17.3, -0.55, -0.55, 350),
    (18.4, -0.4, 0.05, 385),
    (23.0, -0.4, 0.05, 385),
    (24.3, 0.25, 0.15, 450),
    (27.0, 3.0, 0.0, 450),
    (27.5, 3.2, 0.0, 450),
]
_CYCLE = 1.02  # seconds for two steps
_SWING = 0.42  # the share of them that a foot is in the air
_PUSH, _MID_STANCE = 0.12, 0.78  # when in the cycle a foot leaves, and when the hips pass over it
_THIGH, _SHIN = -BODY.offsets[KNEES[0], 1], -BODY.offsets[ANKLES[0], 1]
_X, _Y, _Z = np.eye(3)


def routine() -> Motion:
    """The demo figure walks in, waves, squats, walks a circle, stretches and leaves."""
    return walk(
        _DEMO_ROUTE,
        waves=(5.4, 8.4, 0.7),
        squats=(8.9, 11.7, 1.2),
        stretches=(18.8, 22.8, 1.0),
        leans=(19.6, 22.2, 0.4),
    )


def walk(
    route: Route,
    *,
    waves: Span = _NEVER,
    squats: Span = _NEVER,
    stretches: Span = _NEVER,
    leans: Span = _NEVER,
    embraces: Span = _NEVER,
) -> Motion:
    """A walk along `route`, at up to 1.5 m/s, with gestures on the way."""
    time = np.arange(int(route[-1][0] * RATE)) / RATE
    wave, squat, stretch, lean, embrace = (
        _smooth(np.minimum(time - start, stop - time) / ease)
        for start, stop, ease in (waves, squats, stretches, leans, embraces)
    )
    lean = 0.22 * lean * np.sin((time - leans[0]) * 2 * np.pi / 2.6)
    ground, heading = _follow(route, time)
    facing = _turn(_Y, heading)
    ankles, feet, toes = (
        np.stack(p, 1) for p in zip(*(_step(route, time, s) for s in (0, 1)), strict=True)
    )
    stride = ((ankles[:, 0] - ankles[:, 1]) * facing[:, :, 2]).sum(1)
    stride = gaussian_filter1d(stride, 2)

    local = np.tile(np.eye(3), (len(time), len(BODY.names), 1, 1))
    local[:, 0] = facing @ _turn(_Y, -0.15 * stride) @ _turn(_X, 0.03 + 0.5 * squat)
    for name in ("Spine", "Spine1", "Spine2"):
        local[:, BODY.index[name]] = from_vector(
            np.stack([0.05 * squat, 0.1 * stride, lean / 2], 1)
        )
    local[:, BODY.index["Head"]] = _turn(_Y, -0.15 * stride) @ _turn(_X, -0.45 * squat)
    for side, sign in (("Left", 1), ("Right", -1)):
        waving = wave * (sign < 0)
        swing = 0.65 * sign * stride
        raised = -1.42 + 1.4 * waving + 2.25 * stretch + 0.45 * embrace
        bent = 0.3 - 0.4 * swing + 0.9 * embrace + waving * (1.1 + 0.4 * np.sin(8 * time))
        local[:, BODY.index[side + "Shoulder"]] = _turn(_Z, sign * 0.08 * (raised + 1))
        local[:, BODY.index[side + "Arm"]] = (
            _turn(_X, swing - 1.75 * squat - 1.2 * embrace)
            @ _turn(_Z, sign * raised)
            @ _turn(_X, -1.4 * (waving + stretch - embrace))
        )
        local[:, BODY.index[side + "ForeArm"]] = _turn(_Y, -sign * bent)
    rotations = BODY.to_world(local)

    # The hips ride as high as both legs allow, and shift over the foot that stands.
    lifted = gaussian_filter1d(ankles[:, 1, 1] - ankles[:, 0, 1], 4)
    root = ground + rotate(facing, np.outer(0.25 * lifted, _X) - np.outer(0.2 * squat, _Z))
    reach = root[:, None] + rotate(rotations[:, :1], BODY.offsets[HIPS]) - ankles
    spare = (0.994 * (_THIGH + _SHIN)) ** 2 - (reach[..., ::2] ** 2).sum(-1)
    highest = (np.sqrt(spare) - reach[..., 1]).min(1)
    root[:, 1] = gaussian_filter1d(minimum_filter1d(highest, 5), 1.5, radius=2) - 0.38 * squat
    hips = root[:, None] + rotate(rotations[:, :1], BODY.offsets[HIPS])
    rotations[:, HIPS], rotations[:, KNEES] = _bend_legs(hips, ankles, toes[..., 0])
    rotations[:, ANKLES], rotations[:, TOES] = feet, toes
    return Motion(time, root, rotations, BODY)


def hop(height: float, distance: float = 0.0) -> Motion:
    """A standing jump facing +Z, in free fall. The hips rise `height` metres, 0.07 or more."""
    speed = np.sqrt(2 * _GRAVITY * (height - _TIPTOE))
    crouch, flight = 0.1 + 0.4 * height, 2 * speed / _GRAVITY
    push = 2 * (crouch + _TIPTOE) / speed  # seconds, at a constant force
    leaves = 1.0 + push
    lands = leaves + flight
    keys = [0, 0.5, 1.0, leaves, lands, lands + push, lands + push + 0.5, lands + push + 1]
    time = np.arange(int(keys[-1] * RATE)) / RATE
    rises, slopes = [0, 0, -crouch, _TIPTOE], np.array([0, 0, 0, speed])
    rise = CubicHermiteSpline(keys, rises + rises[::-1], [*slopes, *-slopes[::-1]])(time)
    bent, air = np.maximum(-rise, 0), np.maximum(rise - _TIPTOE, 0)
    ground = np.outer(distance * np.clip((time - leaves) / flight, 0, 1), _Z)

    local = np.tile(np.eye(3), (len(time), len(BODY.names), 1, 1))
    local[:, 0] = _turn(_X, 0.03 + 2 * bent)
    swing = PchipInterpolator(keys, [0, 0, 0.7, -1.2, -0.9, -0.7, 0, 0])(time)
    for side, sign in (("Left", 1), ("Right", -1)):
        local[:, BODY.index[side + "Arm"]] = _turn(_X, swing) @ from_vector(-1.35 * sign * _Z)
        local[:, BODY.index[side + "ForeArm"]] = _turn(_Y, sign * (0.3 * swing - 0.4))
    rotations = BODY.to_world(local)
    standing = BODY.standing()
    root = ground + np.outer(standing[0, 1] - 0.005 + rise, _Y) - np.outer(0.5 * bent, _Z)
    feet = _turn(_X, _TIPTOE_PITCH * np.clip(rise / _TIPTOE, 0, 1))[:, None]
    ball = BODY.offsets[TOES]
    ankles = standing[ANKLES] + ball - rotate(feet, ball)
    ankles = ankles + (ground + np.outer(1.15 * air, _Y))[:, None]  # the knees give a little
    hips = root[:, None] + rotate(rotations[:, :1], BODY.offsets[HIPS])
    rotations[:, HIPS], rotations[:, KNEES] = _bend_legs(hips, ankles, _X)
    rotations[:, ANKLES], rotations[:, TOES] = feet, np.eye(3)
    return Motion(time, root, rotations, BODY)


def _smooth(share: np.ndarray) -> np.ndarray:
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def _turn(axis: np.ndarray, angles: np.ndarray) -> np.ndarray:
    return from_vector(angles[..., None] * axis)


def _follow(route: Route, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points [N, 3] on the floor, and headings [N] in radians."""
    keys = np.array(route)
    x, z, heading = PchipInterpolator(keys[:, 0], keys[:, 1:])(np.clip(time, 0, keys[-1, 0])).T
    return np.stack([x, 0 * x, z], 1), np.radians(heading)


def _step(route: Route, time: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One ankle [N, 3] and the rotations of its foot and toes.

    Each footprint lies under the body at the middle of its stance, so a body at rest takes no step.
    """
    cycle, phase = np.divmod(time / _CYCLE + side / 2, 1)
    prints = []
    for count in (cycle - 1, cycle):
        ground, heading = _follow(route, (count + _MID_STANCE - side / 2) * _CYCLE)
        ground += _turn(_Y, heading) @ ((0.1 - 0.2 * side) * _X)
        prints.append(np.column_stack([ground, heading + 0.12 - 0.24 * side]))
    # The cycle starts as the heel rises; the foot then swings, and lands heel first.
    flight = np.clip((phase - _PUSH) / _SWING, 0, 1)
    place = prints[0] + (prints[1] - prints[0]) * _smooth(flight)[:, None]
    effort = np.minimum(np.linalg.norm(prints[1] - prints[0], axis=1), 1)
    pitch = effort * PchipInterpolator([0, 0.2, 0.52, 0.62, 1], [0, 0.8, -0.2, 0, 0])(phase)
    toes = _turn(_Y, place[:, 3])
    foot, ball = toes @ _turn(_X, pitch), BODY.offsets[TOES[side]]
    rolled = toes @ ball - toes @ _turn(_X, np.maximum(pitch, 0)) @ ball
    lift = ANKLE_HEIGHT + 0.04 * np.sqrt(effort) * np.sin(np.pi * flight)
    return place[:, :3] + rolled + np.outer(lift, _Y), foot, toes


def _bend_legs(
    hips: np.ndarray, ankles: np.ndarray, hinges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """World rotations of thighs and shins that join `hips` to `ankles`, bending about `hinges`."""
    length, up = np.linalg.norm(hips - ankles, axis=-1), unit(hips - ankles)
    front = unit(np.cross(hinges, up))
    straight = np.stack([np.cross(up, front), up, front], -1)

    def opening(near: float, far: float) -> np.ndarray:
        return np.arccos(np.minimum((near**2 + length**2 - far**2) / (2 * near * length), 1))

    thigh, shin = -opening(_THIGH, _SHIN), opening(_SHIN, _THIGH)
    return straight @ _turn(_X, thigh), straight @ _turn(_X, shin)

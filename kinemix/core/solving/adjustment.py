"""Bundle adjustment: cameras, floor, sizes and bones, fitted together with the motion.

The trajectory is eliminated from each sample's normal equations, which leaves a small system in
what the samples share.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import from_vector, rotate
from kinemix.core.body.skeleton import Skeleton
from kinemix.core.scene.settings import HEIGHTS
from kinemix.core.scene.views import Shot
from kinemix.core.solving.anatomy import BONE_ENDS
from kinemix.core.solving.contacts import FEET
from kinemix.core.solving.floor import CELL
from kinemix.core.solving.problem import Linearised, Problem
from kinemix.core.solving.samples import UP, Sample, World, vertical
from kinemix.core.solving.stretch import Setting
from kinemix.core.solving.term import Term

_STEPS = ("image", "bones")
_LENSES = 0.25  # of the log of a focal length that nobody gave
STATURE = 0.12  # of the log of a height that nobody gave
_PROPORTION = 0.03  # of the log of a bone's length, about what the model gives
_APPROACH = 0.08  # of the log distance; a person who comes less near shows no focal length
_FURTHEST = np.array([0.15, 0.15, np.inf, 0.25])  # that one step takes a shot's parameters
_MISLED = np.radians(5)  # poses whose vertical is this far from the floor's hardly count
_SPRAWLED = 3.0  # times a footprint's error, for a hand or a knee: poses on the floor err more
_GROWTH = 0.1  # of the log of a bone's length, in one step at most
_NUDGE = 1e-3  # of each parameter, for its derivative
_FIXED = 1e12  # the precision of a parameter that must not change


def adjust(
    world: World,
    samples: list[Sample],
    start: World,
    width: float,
    focus: bool,
    tilt: bool,
    each: Callable[..., Iterable[Any]],
) -> float:
    """One Gauss-Newton step. Returns the greatest change in any parameter.

    Each shot has two tilts, a height and a log focal length; each person a log scale and the log
    lengths of thigh, shin, upper arm and forearm.
    """
    seen = sorted({sample.shot for sample in samples})
    of_shot = dict(zip(seen, np.arange(4 * len(seen)).reshape(-1, 4), strict=True))
    of_person = 4 * len(seen) + np.arange(5 * len(world.skeletons)).reshape(-1, 5)
    size = of_person.max() + 1
    hessian, gradient, reduced = np.zeros((size, size)), np.zeros(size), []

    def believe(at: np.ndarray, slopes: np.ndarray, misses: np.ndarray) -> None:
        hessian[np.ix_(at, at)] += slopes.T @ slopes
        gradient[at] += slopes.T @ misses

    groups = {index: [sample for sample in samples if sample.shot == index] for index in seen}
    verticals = {index: vertical(world, groups[index], world.shots[index]) for index in seen}
    # Poses that mistake the vertical also mistake their distance, and so tell of no focal length.
    # The first estimate decides that, or each step would loosen their hold for the next.
    misled = dict.fromkeys(seen, 0.0)
    for index in world.surveyed:
        up = vertical(world, groups[index], start.shots[index])[0]
        misled[index] = (up[::2] ** 2).sum() / _MISLED**2
    settings = [world.setting(sample.person, sample.shot) for sample in samples]
    focused = [focus and misled[sample.shot] < 1 and _approaches(sample) for sample in samples]
    systems = each(_reduce, samples, settings, [width] * len(samples), focused)
    for sample, setting, (own, pull, steps) in zip(samples, settings, systems, strict=True):
        # Growing about the eye takes the feet down as lowering the camera does.
        spread = np.insert(np.eye(8), 4, -setting.shot.position[1] * np.eye(8)[2], 1)
        at = np.r_[of_shot[sample.shot], of_person[sample.person]]
        hessian[np.ix_(at, at)] += spread.T @ own @ spread
        gradient[at] += spread.T @ pull
        reduced.append((steps, spread, at))
    for index, at in of_shot.items():
        up, deviation = verticals[index]
        longer = _changed(world.shots[index], _NUDGE * np.eye(4)[3])
        zoomed = vertical(world, groups[index], longer)[0]
        slopes = np.c_[[0, 1], [-1, 0], [0, 0], (zoomed - up)[::2] / _NUDGE]
        deviation *= 1 + misled[index]
        believe(at, slopes / deviation, up[::2] / deviation)
        believe(
            at,
            np.diag(np.where([tilt, tilt, True, focus and misled[index] < 1], 1, _FIXED**0.5)),
            np.zeros(4),
        )
    for person, at in enumerate(of_person):
        now, first = (_proportions(one.skeletons[person]) for one in (world, start))
        firm = np.r_[1 / STATURE if person else _FIXED**0.5, [1 / _PROPORTION] * 4]
        grown = np.log(world.skeletons[person].scale) if person else 0
        believe(at, np.diag(firm), firm * np.r_[grown, now - first])
    # The strides that show a focal length have an error in common, however many there are. On
    # average they are too short, which the prior's mean makes up for.
    variances, weights = np.diag(np.linalg.inv(hessian)), world.weights
    for index, at in of_shot.items():
        firm = np.sqrt(1 + weights.stride**2 / variances[at[3:]]) / _LENSES
        mean = weights.shortfall * _LENSES**2 / (variances[at[3:]] + weights.stride**2)
        mean *= any(f and sample.shot == index for sample, f in zip(samples, focused, strict=True))
        zoom = np.log(world.shots[index].camera.focal / start.shots[index].camera.focal)
        believe(at[3:], firm[None], firm * (zoom - mean))

    change = -np.linalg.solve(hessian, gradient)
    for at in of_shot.values():
        change[at] /= max(1, *np.abs(change[at]) / _FURTHEST)
    for sample, (steps, spread, at) in zip(samples, reduced, strict=True):
        sample.correction = steps[0] + np.tensordot(spread @ change[at], steps[1:], 1)
    for index, at in of_shot.items():
        world.shots[index] = _changed(world.shots[index], change[at])
    for person, at in enumerate(of_person):
        skeleton = world.skeletons[person]
        stature = np.clip(skeleton.stature * np.exp(change[at[0]]), *HEIGHTS)
        world.skeletons[person] = _lengthened(skeleton, change[at[1:]]).with_stature(stature)
    return float(np.abs(change).max())


def _approaches(sample: Sample) -> bool:
    return bool(sample.stretch.knots.states[:, state.ANCHOR][:, 2].std() > _APPROACH / 2)


def _reduce(
    sample: Sample, setting: Setting, width: float, focus: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sample's Hessian [8, 8] and gradient [8] in its shot's parameters and its bones.

    Also its next correction, and how that changes with each parameter: [9, K, J + 1, 3].
    """
    assert sample.contacts
    problem = sample.stretch.problem(setting, sample.contacts, _STEPS)
    joints = problem.joints + sample.correction
    del problem.terms["solid floor"]
    _count_places(problem.terms["floor"].at(joints), joints, setting.weights.footprint)
    system, eye = Linearised(problem, joints, width), setting.shot.position
    slopes: list[dict[str, np.ndarray]] = []

    def differ(other: Problem, names: Sequence[str], moved: np.ndarray) -> None:
        found = {
            n: problem.residuals(other.terms[n].at(joints), moved)
            for n in names
            if n in other.terms
        }
        slopes.append({name: (found[name] - system.residuals[name]) / _NUDGE for name in found})

    # The people move with the camera, so only their contact with the floor tells of its pose.
    for nudge in _NUDGE * np.eye(3):
        moved = (joints - eye) @ _tilt(nudge).T + eye + nudge[2] * UP
        differ(problem, ["floor"], moved)
    zoomed = problem
    if focus:
        longer = replace(setting, shot=_changed(setting.shot, _NUDGE * np.eye(4)[3]))
        zoomed = sample.stretch.problem(longer, sample.contacts, _STEPS)
    differ(zoomed, ("mixture", "mixture motion", "image") if focus else (), joints)
    bones = system.terms["bones"]
    whole = rotate(bones.axes, bones.targets)
    for kind in range(4):
        slopes.append({"bones": -whole * (np.arange(whole.shape[1]) // 2 == kind)[:, None]})

    pulls = np.zeros((9, *system.gradient.shape))
    pulls[0], inner = system.gradient, np.zeros((9, 9))
    columns = [system.residuals, *slopes]
    for a, column in enumerate(slopes, 1):
        for name, slope in column.items():
            pulls[a] += system.pull(name, slope)
            weighted = system.trust[name][..., None] * slope
            inner[a] += [
                np.vdot(weighted, other[name]) if name in other else 0 for other in columns
            ]
    steps = system.solve(pulls)
    inner -= pulls.reshape(9, -1) @ steps.reshape(9, -1).T
    steps = -problem.link @ steps
    steps[0] += sample.correction
    steps[4] -= (zoomed.joints - problem.joints) / _NUDGE
    return inner[1:, 1:], inner[1:, 0], steps


def _count_places(floor: Term, joints: np.ndarray, deviation: float) -> None:
    """Let each place on the floor count as one observation, since a sole's error there lasts."""
    cells = np.round((floor.weights @ joints)[..., ::2] / CELL) @ [1, 1j]
    which = np.unique(cells, return_inverse=True)[1].reshape(cells.shape)
    floor.shares[:] /= 1 + np.bincount(which.ravel(), floor.shares.ravel())[which]
    floor.axes[:] /= np.hypot(1, deviation * floor.axes[..., :1, 1:2])
    floor.axes[:, FEET.stop :] /= _SPRAWLED


def _tilt(change: np.ndarray) -> np.ndarray:
    return from_vector(np.array([change[0], 0, change[1]]))


def _changed(shot: Shot, change: np.ndarray) -> Shot:
    camera = replace(shot.camera, focal=float(shot.camera.focal * np.exp(change[3])))
    return Shot(camera, _tilt(change) @ shot.rotation, shot.position + change[2] * UP)


def _proportions(skeleton: Skeleton) -> np.ndarray:
    return np.log(np.linalg.norm(skeleton.offsets[BONE_ENDS[::2]], axis=1) / skeleton.scale)


def _lengthened(skeleton: Skeleton, logs: np.ndarray) -> Skeleton:
    offsets = skeleton.offsets.copy()
    offsets[BONE_ENDS] *= np.exp(logs.clip(-_GROWTH, _GROWTH)).repeat(2)[:, None]
    return skeleton.with_offsets(offsets)

"""The cameras, the floor, and everybody's size and bones, fitted together with their motion.

Samples of each person's motion in each shot are solved. The trajectories are eliminated from each
one's normal equations, which leaves a small system in what they share.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import from_vector, rotate, swing, unit
from kinemix.core.body.skeleton import HEIGHT, Skeleton
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.settings import HEIGHTS
from kinemix.core.scene.views import Shot
from kinemix.core.solving import floor
from kinemix.core.solving.anatomy import BONE_ENDS
from kinemix.core.solving.contacts import SUPPORTS, Contacts, firmness, legibility, underside
from kinemix.core.solving.knots import parts, roving, runs, spans
from kinemix.core.solving.problem import WIDENING, Linearised, Problem
from kinemix.core.solving.stretch import Setting, Stretch
from kinemix.core.solving.travel import camera_travel
from kinemix.core.solving.weights import Weights

_SAMPLE = 6.0  # seconds
_SAMPLED, _SAMPLED_SECONDS = 0.1, (15.0, 60.0)  # the share of each shot, and its bounds
_STEPS = ("image", "bones")
_LENSES = 0.25  # of the log of a focal length that nobody gave
_STATURE = 0.12  # of the log of a height that nobody gave
_PROPORTION = 0.03  # of the log of a bone's length, about what the model gives
_FOOTPRINT = (0.03, 0.02)  # metres of error in its height, and per metre that the camera is above
_NUDGE = 1e-3  # of each parameter, for its derivative
_FIXED = 1e12
_UP = np.array([0, 1.0, 0])


@dataclass
class World:
    shots: list[Shot]  # each with the floor at 0 and the camera starting above the origin
    skeletons: list[Skeleton]
    travel: np.ndarray  # [N, 3]
    weights: Weights

    def setting(self, person: int, shot: int) -> Setting:
        return Setting(self.shots[shot], self.skeletons[person], self.weights, self.travel)


@dataclass
class _Sample:
    person: int
    shot: int
    stretch: Stretch
    contacts: Contacts | None = None
    correction: np.ndarray | float = 0.0  # [K, J + 1, 3] from the picture to the solution so far


def fit_world(
    evidences: Sequence[Evidence],
    height: float,
    focal: float | None,
    weights: Weights,
    held: Sequence[Shot] = (),
) -> World:
    """The world in which the first person is `height` metres tall.

    Of `held` shots only the height is fitted, so that a person of another size still stands on
    the floor.
    """
    sightings, camera = evidences[0].sightings, evidences[0].camera
    samples = [sample for person, one in enumerate(evidences) for sample in _samples(person, one)]
    skeletons = []
    for person in range(len(evidences)):
        states = np.concatenate([s.stretch.knots.states for s in samples if s.person == person])
        skeletons.append(state.fit_skeleton(states).with_stature(HEIGHT if person else height))
    first = Shot(replace(camera, focal=focal or camera.focal), np.eye(3), np.zeros(3))
    shots = list(held) or [first] * (sightings.shot[-1] + 1)
    world = World(shots, skeletons, np.zeros((len(sightings), 3), np.float32), weights)
    seen = sorted({sample.shot for sample in samples})
    groups = [[sample for sample in samples if sample.shot == shot] for shot in seen]
    floors = [_begin(world, group, evidences, bool(held)) for group in groups]
    _stand(world, dict(zip(seen, floors, strict=True)))
    start = replace(world, shots=list(world.shots), skeletons=list(world.skeletons))
    for width in WIDENING:
        _improve(world, samples, start, width, focal is None and not held, not held)
    nearest = np.searchsorted(seen, np.arange(len(shots))).clip(max=len(seen) - 1)
    world.shots = [world.shots[seen[at]] for at in nearest]
    return world


def _samples(person: int, evidence: Evidence) -> list[_Sample]:
    """Stretches of each shot, in which the person is at places as far apart as possible."""
    sightings, samples = evidence.sightings, []
    every = [(run, rows) for run in runs(sightings) for rows in parts(sightings.time, run, _SAMPLE)]
    shots = sightings.shot[[rows.start for _, rows in every]]
    seconds = np.array([np.ptp(sightings.time[[rows[0], rows[-1]]]) + 0.01 for _, rows in every])
    places = np.empty((len(every), 3))
    for at, (_, rows) in enumerate(every):
        windows = evidence.camera.normalise(sightings.window[rows][sightings.tracked[rows]])
        places[at] = (np.c_[windows[:, :2], np.ones(len(windows))] / windows[:, 2:]).mean(0)
    for shot in np.unique(shots):
        own = shots == shot
        wanted = np.clip(seconds[own].sum() * _SAMPLED, *_SAMPLED_SECONDS)
        apart = 1 / (0.1 + np.linalg.norm(places - np.median(places[own], 0), axis=1))
        while own.any() and wanted > 0:
            at = ((apart + 1e-6) * seconds * own).argmax()
            distances = np.linalg.norm(places - places[at], axis=1)
            apart = np.minimum(apart, distances) if (own < (shots == shot)).any() else distances
            own[at], wanted = False, wanted - max(seconds[at], _SAMPLE / 3)
            samples.append(_Sample(person, int(shot), Stretch.of(evidence, *every[at])))
    return samples


def _begin(
    world: World, samples: list[_Sample], evidences: Sequence[Evidence], held: bool
) -> dict[int, tuple[float, float]]:
    """Level one shot, and find its camera's travel and its samples' contacts.

    Returns how far the floor seems below the camera for each person, and the seconds that show it.
    """
    index = samples[0].shot
    if not held:
        up = sum(_vertical(sample, world.setting(sample.person, index))[0] for sample in samples)
        world.shots[index] = replace(world.shots[index], rotation=floor.level(np.array(up)))
    _travel(world, index, evidences)
    prints = []
    for sample in samples:
        setting, knots = world.setting(sample.person, index), sample.stretch.knots
        sample.contacts = sample.stretch.contacts(setting)
        joints = sample.stretch.seen(setting) - setting.shot.position
        soles, touching = SUPPORTS @ joints, firmness(sample.contacts.touching)
        soles[..., 1] = underside(joints, setting.skeleton.scale)
        touching[np.arange(len(soles)), soles[..., 1].argmin(1)] += 1e-3  # for want of any contact
        seconds = (
            touching * (spans(knots.time) * (legibility(knots.deviations).max(1) + 1e-2))[:, None]
        )
        steady = (~knots.roving).repeat(len(SUPPORTS))
        table = np.c_[soles.reshape(-1, 3), seconds.ravel(), steady, 0 * steady + sample.person]
        prints.append(table[seconds.ravel() > 0])
    table = np.concatenate(prints)
    soles, seconds, steady, people = table[:, :3], *table[:, 3:].T
    tolerance = _FOOTPRINT[0] + _FOOTPRINT[1] * abs(np.average(soles[:, 1], weights=seconds))
    if not held:
        tilt = _vertical_deviation(world, samples)
        normal = floor.floor_normal(soles, seconds * (steady + 1e-3), people, tolerance, 2 * tilt)
        turn, shot = swing(normal, _UP), world.shots[index]
        soles, world.shots[index] = soles @ turn.T, replace(shot, rotation=turn @ shot.rotation)
    own = {int(person): people == person for person in np.unique(people)}
    return {
        person: (-floor.floor_height(soles[at, 1], seconds[at], tolerance), seconds[at].sum())
        for person, at in own.items()
    }


def _travel(world: World, shot: int, evidences: Sequence[Evidence]) -> None:
    sightings = evidences[0].sightings
    rows = slice(*np.searchsorted(sightings.shot, [shot, shot + 1]))
    moving = np.zeros(len(sightings), bool)
    moving[rows] = roving(sightings.time[rows], sightings.turn[rows])
    if moving.any():
        stretches = (
            (Stretch.of(evidence, run, part), world.setting(person, shot))
            for person, evidence in enumerate(evidences)
            for run in runs(evidence.sightings)
            for part in parts(sightings.time, run)
            if moving[part].any()
        )
        seen = ((s.knots[s.inner], s.seen(setting)[s.inner]) for s, setting in stretches)
        world.travel[rows] = camera_travel(sightings.time[rows], seen)


def _stand(world: World, floors: dict[int, dict[int, tuple[float, float]]]) -> None:
    """Give the cameras their heights, and the others the sizes at which they share the floor."""
    scales = {0: 1.0}
    for index in sorted(floors, key=lambda index: 0 not in floors[index]):
        seen = floors[index]
        guide = max(seen, key=lambda one: seen[one][1] * (1000 if one in scales else 1))
        height = scales.setdefault(guide, 1.0) * seen[guide][0]
        shot = world.shots[index]
        world.shots[index] = replace(shot, position=shot.position * [1, 0, 1] + height * _UP)
        for person in seen.keys() - scales.keys():
            below, seconds = seen[person]
            # From near the floor, a camera sees everybody on it whatever their size.
            sure = min(seconds, 1) * below**2 / (below**2 + (_FOOTPRINT[0] / _STATURE) ** 2)
            scale = 1 + sure * (height - below) * below / (below**2 + 1e-9)
            scales[person] = scale if floor.SIZES[0] < scale < floor.SIZES[1] else 1.0
    for person, scale in scales.items():
        skeleton = world.skeletons[person]
        world.skeletons[person] = skeleton.with_stature(skeleton.stature * scale)


def _vertical(sample: _Sample, setting: Setting) -> tuple[np.ndarray, float, float]:
    """The poses' verticals in the world, summed by precision [3]; that precision; their seconds."""
    knots = sample.stretch.knots
    seconds = spans(knots.time)
    sure = seconds * knots.deviations[:, state.UP].astype(float).mean(1) ** -2
    ups = rotate(sample.stretch.placed(knots, setting).view, knots.states[:, state.UP])
    return sure @ ups, sure.sum(), seconds.sum()


def _vertical_deviation(world: World, samples: list[_Sample]) -> float:
    """Radians. The model's error in the vertical lasts, so a longer look does not lessen it."""
    _, sure, seconds = zip(
        *(_vertical(s, world.setting(s.person, s.shot)) for s in samples), strict=True
    )
    people = len({sample.person for sample in samples})
    return world.weights.vertical * np.sqrt(sum(seconds) / sum(sure) / np.sqrt(people))


def _improve(
    world: World, samples: list[_Sample], start: World, width: float, focus: bool, tilt: bool
) -> None:
    """One Gauss-Newton step.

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

    for sample in samples:
        setting = world.setting(sample.person, sample.shot)
        own, pull, steps = _reduce(sample, setting, width, focus)
        # Growing about the eye takes the feet down as lowering the camera does.
        spread = np.insert(np.eye(8), 4, -setting.shot.position[1] * np.eye(8)[2], 1)
        at = np.r_[of_shot[sample.shot], of_person[sample.person]]
        hessian[np.ix_(at, at)] += spread.T @ own @ spread
        gradient[at] += spread.T @ pull
        reduced.append((steps, spread, at))
    for index, at in of_shot.items():
        group, shot = [sample for sample in samples if sample.shot == index], world.shots[index]
        up, zoomed = (
            unit(
                np.sum(
                    [
                        _vertical(s, replace(world.setting(s.person, index), shot=one))[0]
                        for s in group
                    ],
                    0,
                )
            )
            for one in (shot, _changed(shot, _NUDGE * np.eye(4)[3]))
        )
        slopes = np.c_[[0, 1], [-1, 0], [0, 0], (zoomed - up)[::2] / _NUDGE]
        deviation = _vertical_deviation(world, group)
        believe(at, slopes / deviation, up[::2] / deviation)
        believe(at, np.diag(np.where([tilt, tilt, True, focus], 1, _FIXED**0.5)), np.zeros(4))
    for person, at in enumerate(of_person):
        now, first = (_proportions(one.skeletons[person]) for one in (world, start))
        firm = np.r_[1 / _STATURE if person else _FIXED**0.5, [1 / _PROPORTION] * 4]
        grown = np.log(world.skeletons[person].scale) if person else 0
        believe(at, np.diag(firm), firm * np.r_[grown, now - first])
    # The strides that show a focal length have an error in common, however many there are.
    variances = np.diag(np.linalg.inv(hessian))
    for index, at in of_shot.items():
        firm = np.sqrt(1 + world.weights.stride**2 / variances[at[3:]]) / _LENSES
        zoom = np.log(world.shots[index].camera.focal / start.shots[index].camera.focal)
        believe(at[3:], firm[None], firm * zoom)

    change = -np.linalg.solve(hessian, gradient)
    for sample, (steps, spread, at) in zip(samples, reduced, strict=True):
        sample.correction = steps[0] + np.tensordot(spread @ change[at], steps[1:], 1)
    for index, at in of_shot.items():
        world.shots[index] = _changed(world.shots[index], change[at])
    for person, at in enumerate(of_person):
        skeleton = world.skeletons[person]
        stature = np.clip(skeleton.stature * np.exp(change[at[0]]), *HEIGHTS)
        world.skeletons[person] = _lengthened(skeleton, change[at[1:]]).with_stature(stature)


def _reduce(
    sample: _Sample, setting: Setting, width: float, focus: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sample's Hessian [8, 8] and gradient [8] in its shot's parameters and its bones.

    Also its next correction, and how that changes with each parameter: [9, K, J + 1, 3].
    """
    assert sample.contacts
    problem = sample.stretch.problem(setting, sample.contacts, _STEPS)
    joints = problem.joints + sample.correction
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
        moved = (joints - eye) @ _tilt(nudge).T + eye + nudge[2] * _UP
        differ(problem, ("floor", "solid floor"), moved)
    zoomed = problem
    if focus:
        longer = replace(setting, shot=_changed(setting.shot, _NUDGE * np.eye(4)[3]))
        zoomed = sample.stretch.problem(longer, sample.contacts, _STEPS)
    differ(zoomed, ("mixture", "mixture motion", "image") * focus, joints)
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


def _tilt(change: np.ndarray) -> np.ndarray:
    return from_vector(np.array([change[0], 0, change[1]]))


def _changed(shot: Shot, change: np.ndarray) -> Shot:
    camera = replace(
        shot.camera, focal=float(shot.camera.focal * np.exp(change[3].clip(-0.5, 0.5)))
    )
    return Shot(camera, _tilt(change) @ shot.rotation, shot.position + change[2] * _UP)


def _proportions(skeleton: Skeleton) -> np.ndarray:
    return np.log(np.linalg.norm(skeleton.offsets[BONE_ENDS[::2]], axis=1) / skeleton.scale)


def _lengthened(skeleton: Skeleton, logs: np.ndarray) -> Skeleton:
    offsets = skeleton.offsets.copy()
    offsets[BONE_ENDS] *= np.exp(logs.clip(-0.1, 0.1)).repeat(2)[:, None]
    return skeleton.with_offsets(offsets)

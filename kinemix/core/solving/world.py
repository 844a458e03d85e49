"""The cameras, the floor, and everybody's size and bones: a first estimate, and then the fit."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import from_vector, swing
from kinemix.core.body.skeleton import HEIGHT
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.views import Shot
from kinemix.core.solving import floor
from kinemix.core.solving.adjustment import STATURE, adjust
from kinemix.core.solving.contacts import FEET, SUPPORTS, firmness, legibility, underside
from kinemix.core.solving.knots import roving
from kinemix.core.solving.nearby import spans, thinned
from kinemix.core.solving.runs import parts, runs
from kinemix.core.solving.samples import UP, Sample, World, pick_samples, vertical
from kinemix.core.solving.stretch import Stretch
from kinemix.core.solving.travel import camera_travel
from kinemix.core.solving.weights import Weights

# If this share of at least so many places, over so many metres, is off the floor, the camera may
# be looking down more steeply than the poses say: by one of these angles.
_UNEVEN, _PLACES, _BROAD = 0.4, 8, 2.0
_PITCHES = np.radians(np.arange(7, 57, 7))
_FAINT = 1e-3  # the weight of what counts only if there is nothing better
_WIDENING = (3.0, 1.0, 1.0, 1.0)  # of the robust losses, in each step that the fit may take
_SETTLED = 0.03  # radians, metres or logs; after so small a step, the next is lost in the noise
_COARSE = 12.0  # knots per second, at most, once the contacts are known


def fit_world(
    evidences: Sequence[Evidence],
    height: float,
    focal: float | None,
    weights: Weights,
    held: Sequence[Shot] = (),
    each: Callable[..., Iterable[Any]] = map,
) -> World:
    """The world in which the first person is `height` metres tall.

    Of `held` shots only the height is fitted, so that a person of another size still stands on
    the floor. `each` maps a function over the samples, and may use threads.
    """
    sightings, camera = evidences[0].sightings, evidences[0].camera
    samples = [
        sample
        for person, one in enumerate(evidences)
        for sample in pick_samples(person, one, weights)
    ]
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
    for width in _WIDENING:
        step = adjust(world, samples, start, width, focal is None and not held, not held, each)
        if width == 1 and step < _SETTLED:
            break
    nearest = np.searchsorted(seen, np.arange(len(shots))).clip(max=len(seen) - 1)
    world.shots = [world.shots[seen[at]] for at in nearest]
    return world


def _begin(
    world: World, samples: list[Sample], evidences: Sequence[Evidence], held: bool
) -> dict[int, tuple[float, float]]:
    """Level one shot, and find its camera's travel and its samples' contacts.

    Returns how far the floor seems below the camera for each person, and the seconds that show it.
    """
    index = samples[0].shot
    up, tilt = vertical(world, samples, world.shots[index])
    if not held:
        world.shots[index] = replace(world.shots[index], rotation=floor.level(up))
    _travel(world, index, evidences)
    soles, seconds, steady, people = _footprints(world, samples, np.eye(3))
    if not held:
        turn, plane = np.eye(3), floor.floor_plane(soles, steady, people, tilt)
        # Seen from above, a floor seems to rise. So do stairs, but they are narrow.
        if plane.breadth > _BROAD and plane.places > _PLACES:
            world.surveyed.add(index)
            plane = floor.floor_plane(soles, steady, people, 2 * tilt)
        if index in world.surveyed and plane.misfit > _UNEVEN:
            best = plane.misfit / 2
            for steeper in from_vector(np.outer(_PITCHES, [-1, 0, 0])):
                found = _footprints(world, samples, steeper)
                other = floor.floor_plane(found[0], found[2], found[3], _PITCHES[0] / 2)
                if other.misfit < best:
                    best, turn, plane = other.misfit, steeper, other
                    soles, seconds, _, people = found
        level, shot = swing(plane.normal, UP), world.shots[index]
        soles = soles @ level.T
        world.shots[index] = replace(shot, rotation=level @ turn @ shot.rotation)
    own = {int(person): people == person for person in np.unique(people)}
    return {
        person: (-floor.floor_height(soles[at, 1], seconds[at]), seconds[at].sum())
        for person, at in own.items()
    }


def _footprints(world: World, samples: list[Sample], turn: np.ndarray) -> tuple[np.ndarray, ...]:
    """The contacts' places [P, 3] about the camera, if the world were given a `turn`.

    Also their seconds [P], those of feet under a still camera, and whose they are. The first call
    finds the samples' contacts, and thins their knots.
    """
    tables = []
    for sample in samples:
        setting, knots = world.setting(sample.person, sample.shot), sample.stretch.knots
        if sample.contacts is None:
            kept = thinned(knots.time, _COARSE)
            kept[sample.stretch.inner.start] = True
            sample.contacts, knots = sample.stretch.contacts(setting)[kept], knots[kept]
            sample.stretch = replace(sample.stretch, knots=knots)
        shot = Shot(setting.shot.camera, turn @ setting.shot.rotation, np.zeros(3))
        joints = sample.stretch.seen(replace(setting, shot=shot))
        soles, touching = SUPPORTS @ joints, firmness(sample.contacts.touching)
        soles[..., 1] = underside(joints, setting.skeleton.scale)
        touching[np.arange(len(soles)), soles[..., 1].argmin(1)] += _FAINT  # if nothing touches
        seconds = touching.T * spans(knots.time) * (legibility(knots.deviations).max(1) + _FAINT)
        steady, at = seconds * (~knots.roving + _FAINT), touching > 0
        steady[FEET.stop :] *= _FAINT
        tables.append((soles[at], seconds.T[at], steady.T[at], np.full(at.sum(), sample.person)))
    return tuple(map(np.concatenate, zip(*tables, strict=True)))


def _travel(world: World, shot: int, evidences: Sequence[Evidence]) -> None:
    sightings = evidences[0].sightings
    rows = slice(*np.searchsorted(sightings.shot, [shot, shot + 1]))
    moving = np.zeros(len(sightings), bool)
    moving[rows] = roving(sightings.time[rows], sightings.turn[rows])
    if moving.any():
        stretches = (
            (Stretch.of(evidence, run, part, (), world.weights), world.setting(person, shot))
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
        guide = max(seen, key=lambda one: (one in scales, seen[one][1]))
        height = scales.setdefault(guide, 1.0) * seen[guide][0]
        shot = world.shots[index]
        world.shots[index] = replace(shot, position=shot.position * [1, 0, 1] + height * UP)
        for person in seen.keys() - scales.keys():
            below, seconds = seen[person]
            # From near the floor, a camera sees everybody on it whatever their size.
            sure = min(seconds, 1) * below**2 / (below**2 + (floor.FOOTPRINT[0] / STATURE) ** 2)
            scale = 1 + sure * (height - below) * below / (below**2 + 1e-9)
            scales[person] = scale if floor.SIZES[0] < scale < floor.SIZES[1] else 1.0
    for person, scale in scales.items():
        skeleton = world.skeletons[person]
        world.skeletons[person] = skeleton.with_stature(skeleton.stature * scale)

"""The world that is being fitted, and the samples of motion that it is fitted to."""

from dataclasses import dataclass, field

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import rotate, unit
from kinemix.core.body.skeleton import Skeleton
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.views import Shot
from kinemix.core.solving.contacts import Contacts
from kinemix.core.solving.nearby import spans
from kinemix.core.solving.placing import orientations
from kinemix.core.solving.runs import parts, runs
from kinemix.core.solving.stretch import Setting, Stretch
from kinemix.core.solving.weights import Weights

_SAMPLE = 6.0  # seconds
_SAMPLED, _SAMPLED_SECONDS = 0.1, (15.0, 60.0)  # the share of each shot, and its bounds
_UNSURE = np.radians(10)  # of the poses' vertical, beyond which the way cameras are held says more
UP = np.array([0, 1.0, 0])


@dataclass
class World:
    shots: list[Shot]  # each with the floor at 0 and the camera starting above the origin
    skeletons: list[Skeleton]
    travel: np.ndarray  # [N, 3]
    weights: Weights
    # The shots whose footprints cover enough ground to overrule the poses' vertical.
    surveyed: set[int] = field(default_factory=set)

    def setting(self, person: int, shot: int) -> Setting:
        return Setting(self.shots[shot], self.skeletons[person], self.weights, self.travel)


@dataclass
class Sample:
    person: int
    shot: int
    stretch: Stretch
    contacts: Contacts | None = None
    correction: np.ndarray | float = 0.0  # [K, J + 1, 3] from the picture to the solution so far


def pick_samples(person: int, evidence: Evidence, weights: Weights) -> list[Sample]:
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
            samples.append(
                Sample(
                    person, int(shot), Stretch.of(evidence, every[at][0], every[at][1], (), weights)
                )
            )
    return samples


def vertical(world: World, samples: list[Sample], shot: Shot) -> tuple[np.ndarray, float]:
    """The vertical [3] that the poses in a `shot` suggest, and its deviation in radians.

    The model's error in it lasts, so a longer look does not lessen it; more people do, a little.
    """
    total, precision, duration = np.zeros(3), 0.0, 0.0
    for sample in samples:
        knots, assumed = sample.stretch.knots, sample.stretch.evidence.camera
        seconds = spans(knots.time)
        sure = seconds * knots.deviations[:, state.UP].astype(float).mean(1) ** -2
        total += sure @ rotate(orientations(knots, assumed, shot)[1], knots.states[:, state.UP])
        precision, duration = precision + sure.sum(), duration + seconds.sum()
    people = len({sample.person for sample in samples})
    stated = np.sqrt(duration / precision / np.sqrt(people))
    # Somebody who lies on the floor throughout hardly shows it. The camera's edge is level, then.
    up, edge = unit(total), shot.rotation[:, 0]
    up = unit(up - edge * (up @ edge) / (1 + (_UNSURE / stated) ** 4))
    return up, world.weights.vertical * min(stated, _UNSURE)

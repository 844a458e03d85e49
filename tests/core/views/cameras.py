"""One known performance, as cameras anywhere and with any clock would give it."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinemix import Scene, solve
from kinemix.core.body import state
from kinemix.core.body.resample import resample
from kinemix.core.body.skeleton import BODY, LIMBS
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.source import Source
from kinemix.core.scene.status import Status
from kinemix.core.solving.knots import MARKS
from kinemix.training.mocap.bank import foot_contacts
from kinemix.training.synthesis.filming import CameraPath
from tests.takes import CAMERA, performance

ERROR = np.array([0.008, 0.008, 0.07])  # metres right, down and away, as one camera has them


def path_at(bearing):
    eye = 5 * np.sin(np.radians(bearing)), 1.5, 5 * np.cos(np.radians(bearing))
    return CameraPath.looking(eye, (0, 1, 0), camera=CAMERA)


def motion_of(start, seconds, rate=30, motion=None):
    return resample(motion or performance(), start + np.arange(round(seconds * rate)) / rate)


def seen_from(bearing, motion):
    """Evidence whose errors last about half a second, and are mostly in depth."""
    path, count, rng = path_at(bearing), len(motion.time), np.random.default_rng(bearing % 360)
    joints = path.to_camera(motion.joints())
    window = np.column_stack([joints[:, 0, :2] / joints[:, 0, 2:], 2 / joints[:, 0, 2]])
    rotations, up = path.turn[0] @ motion.rotations, np.tile(path.turn[0, :, 1], (count, 1))
    states = state.encode(joints, rotations, up, foot_contacts(motion.joints()), window)
    deviations = 0.015 * state.scales()
    deviations[state.POINTS], deviations[state.ANCHOR] = (
        np.tile(ERROR, len(BODY)),
        (4e-3, 4e-3, 0.02),
    )
    noise = gaussian_filter1d(rng.normal(size=(count, state.SIZE)), 8, axis=0)
    sightings = Sightings.blank(motion.time - motion.time[0], Status.TRACKED)
    sightings.window[:] = window * CAMERA.focal + [*CAMERA.centre, 0]
    sightings.means[:] = (states + deviations * noise / noise.std())[:, None]
    sightings.deviations[:] = deviations
    sightings.points[:, MARKS, :2] = CAMERA.project(joints[:, LIMBS])
    sightings.points[:, MARKS, :2] += rng.normal(size=(count, len(MARKS), 2))
    sightings.points[:, MARKS, 2] = 1
    return Evidence(sightings, CAMERA, "landmarks", "bme", Source(f"at{bearing}.mp4"))


@cache
def scene_from(bearing, start=6.0, seconds=7.0, rate=30):
    return Scene((solve(seen_from(bearing, motion_of(start, seconds, rate))),))


def altered(scene, **columns):
    """The scene solved again from a copy of its evidence with other columns."""
    evidence = scene.tracks[0].evidence
    return Scene((solve(replace(evidence, sightings=replace(evidence.sightings, **columns))),))

"""Evidence as a good model would give it, for a motion that is known exactly."""

from functools import cache

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import from_vector
from kinemix.core.camera import Camera
from kinemix.core.evaluation import LIMBS, Reference
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.status import Status
from kinemix.core.solving.knots import MARKS
from kinemix.training.mocap.bank import foot_contacts
from kinemix.training.synthesis.demo_motion import routine

CAMERA = Camera.usual(1280, 720)
DEVIATION = 0.015


@cache
def performance():
    """Walking, turning, waving and a squat, at 30 fps."""
    return routine()


def reference_of(motion, rows=slice(None)):
    joints = motion.joints()[rows]
    return Reference(joints[:, LIMBS], np.ones(len(joints), bool), 30.0)


def evidence_of(
    motion,
    rows=slice(None),
    *,
    pitch=0.2,
    pan=0.0,
    travel=0.0,
    noise=1.0,
    zoom=1.0,
    contacts_of=None,
    eye=(0, 1.5, 5.0),
    marks=False,
):
    """Seen from 5 m by a camera that may `pan` (rad/s), `travel` (m/s) or `zoom` unannounced."""
    rng, time = np.random.default_rng(0), motion.time[rows] - motion.time[rows][0]
    world, count = motion.joints(), len(time)
    first = from_vector(np.array([np.pi + pitch, 0, 0]))
    turn = first @ from_vector(np.outer(pan * time, [0, 1, 0])).swapaxes(1, 2)
    eye = np.array(eye) + np.outer(travel * time, [1, 0, 0])
    joints = (world[rows] - eye[:, None]) @ turn.swapaxes(1, 2) / motion.skeleton.scale
    window = np.column_stack([joints[:, 0, :2] / joints[:, 0, 2:], 2 / joints[:, 0, 2]])
    rotations, contacts = (
        turn[:, None] @ motion.rotations[rows],
        foot_contacts((contacts_of or motion).joints())[rows],
    )
    states = state.encode(joints, rotations, turn[:, :, 1], contacts, window)
    deviations = DEVIATION * state.scales()
    deviations[state.ANCHOR] = 0.004, 0.004, 0.02
    sightings = Sightings.blank(time, Status.TRACKED)
    sightings.window[:] = window * zoom * CAMERA.focal + [*CAMERA.centre, 0]
    sightings.turn[:] = np.outer(pan * time, first[:, 1])
    sightings.means[:] = (states + noise * deviations * rng.normal(size=(count, state.SIZE)))[
        :, None
    ]
    sightings.deviations[:] = deviations
    if marks:  # exact landmarks
        sightings.points[:, MARKS] = np.dstack(
            [CAMERA.project(joints[:, LIMBS]), np.ones((count, 12))]
        )
    return Evidence(sightings, CAMERA, "landmarks" if marks else "hog", "bme")

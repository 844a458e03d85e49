"""Short takes of the demo's routine, as the landmarks cue would see them, with faults put in."""

from dataclasses import replace
from functools import cache

import numpy as np

from kinemix import Move, edit, solve
from kinemix.core.body import state
from kinemix.core.body.limbs import CHAINS, chain_angle
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import BODY, ELBOWS, LIMBS, WRISTS
from kinemix.core.editing.states import limb_bones, reposed, with_limb
from kinemix.core.solving.knots import MARKS
from kinemix.training.synthesis.demo_motion import walk
from tests.takes import CAMERA, evidence_of, performance

WALK, STAND = "walk", "stand"
WRONG = slice(20, 70)
ELBOW, WRIST = ELBOWS[1], WRISTS[1]
FRAME, FLIPPED = 100, slice(80, 130)


def motion(name):
    """Three seconds of walking side on, or eight facing the camera and waving towards the end."""
    if name == WALK:
        return performance(), slice(40, 130)
    return walk([(0, 0, 0, 0), (8, 0, 0, 0)], waves=(5.5, 8, 0.5)), slice(240)


def seen(name, fault=None):
    """The solved take. `fault(states, deviations)` changes what was seen, [N, SIZE] each."""
    evidence = evidence_of(*motion(name), noise=0.3)
    sightings = evidence.sightings
    states, deviations = (
        a[:, 0].astype(np.float32) for a in (sightings.means, sightings.deviations)
    )
    if fault:
        fault(states, deviations)
    sightings.means[:], sightings.deviations[:] = states[:, None], deviations[:, None]
    placed = sightings.mixtures(CAMERA).means[:, 0]
    sightings.points[:, MARKS, :2] = CAMERA.project(state.camera_joints(placed))[:, LIMBS]
    sightings.points[:, MARKS, 2] = 1
    return solve(replace(evidence, cue="landmarks"), focal=CAMERA.focal)


@cache
def clean(name):
    return seen(name)


def bent(rows, limb, change):
    """A fault: over `rows`, the limb has the bones `change(bones [n, 2, 3])`, and is unsure."""

    def fault(states, deviations):
        joints = state.centred_joints(states[rows])
        states[rows] = reposed(
            states[rows], with_limb(joints, limb, change(limb_bones(joints, limb)))
        )
        state.vectors(deviations, state.POINTS)[rows, CHAINS[limb, 1:]] = 0.11

    return fault


def limb_errors(track, truth):
    """[N, 4] degrees, as the camera sees the two."""
    chains = (each.joints[:, CHAINS] @ each.poses.view[:, None] for each in (track, truth))
    return chain_angle(*chains)


def moved(one, other):
    """[N] metres, of the joint that differs most."""
    return np.linalg.norm(one.joints - other.joints, axis=-1).max(1)


@cache
def raised_arm():
    """The right arm hangs, but is seen held out to the side for 1.7 s."""
    return seen(STAND, bent(WRONG, 1, lambda bones: bones @ from_vector(np.array([0, 0, -1.2]))))


@cache
def dragged():
    pixels = clean(STAND).poses.pixels[45]
    moves = [Move(45, BODY.names[joint], pixel=pixels[joint]) for joint in (ELBOW, WRIST)]
    return edit(edit(raised_arm(), moves[0]), moves[1])


def forearm_at(direction):
    def change(bones):
        bones[:, 1] = 0.245 * np.array(direction) / np.linalg.norm(direction)
        return bones

    return bent(FLIPPED, 1, change)


@cache
def flipped():
    """The right forearm points at the camera, and is seen pointing away."""
    return seen(STAND, forearm_at([-0.5, 0.3, -0.8])), seen(STAND, forearm_at([-0.5, 0.3, 0.8]))

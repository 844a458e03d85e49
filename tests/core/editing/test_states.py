"""Changed states against the states of bodies that were posed that way."""

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import BODY, SHOULDERS
from kinemix.core.editing.states import HINGES, reposed, swapped, turned_over
from tests.tracks import TO_CAMERA, posed

MIRROR_X = np.diag([-1.0, 1, 1])
POSE = {
    "Hips": (0, 0.7, 0),
    "LeftArm": (0.4, -0.5, -0.6),
    "LeftForeArm": (0, -1.2, 0),
    "RightArm": (0, 0.3, 1.0),
    "RightForeArm": (0, 0.8, 0),
    "LeftUpLeg": (-0.8, 0.2, 0.1),
    "LeftLeg": (1.1, 0, 0),
    "RightLeg": (0.5, 0, 0),
}


def encoded(rotations):
    joints = BODY.joints(np.zeros((1, 3)), TO_CAMERA @ rotations)
    joints += [0, 0, 4] - joints[:, SHOULDERS].mean(1)
    return state.encode(
        joints, TO_CAMERA @ rotations, TO_CAMERA[1:2], np.zeros((1, 2)), np.ones((1, 3))
    )


def test_turning_over_is_the_mirror_image_in_depth():
    rotations = posed(**POSE)
    mirrored = np.diag([1.0, 1, -1]) @ rotations[:, BODY.mirror] @ MIRROR_X
    assert turned_over(encoded(rotations)) == pytest.approx(encoded(mirrored), abs=1e-5)


@pytest.mark.parametrize("limbs", [[0, 1], [2, 3]])
def test_swapped_limbs_keep_their_places_in_the_picture_and_bend_the_right_way(limbs):
    states = encoded(posed(**POSE))
    other = swapped(states, limbs)
    assert swapped(other, limbs) == pytest.approx(states, abs=1e-6)
    joints = state.centred_joints(other)
    hinges = state.vectors(reposed(encoded(posed()), joints), state.AXES)[0, HINGES]
    assert ((hinges * state.vectors(other, state.AXES)[0, HINGES]).sum(1)[limbs] > 0.5).all()


def test_reposing_turns_the_hinges_with_the_bones():
    wanted = from_vector(np.array([0, 2.5, 0])) @ posed(**POSE)
    states = reposed(encoded(posed()), state.centred_joints(encoded(wanted)))
    assert state.centred_joints(states) == pytest.approx(
        state.centred_joints(encoded(wanted)), abs=1e-5
    )
    turns = pose_rotations(states) @ (TO_CAMERA @ wanted).swapaxes(-1, -2)
    assert np.trace(turns, axis1=-2, axis2=-1).min() > 1 + 2 * np.cos(np.radians(30))

from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import ANKLES, BODY, HIPS, KNEES, LIMBS, TOES
from kinemix.core.evaluation import extensions
from kinemix.core.solving.solve import solve
from tests.takes import evidence_of, performance


def crouch(thigh, shin, lean=0.0, facing=0.0):
    """Four seconds in one pose. Thighs, shins and trunk are tipped by these degrees."""
    angles = np.zeros(len(BODY))
    angles[: HIPS[0]], angles[HIPS], angles[KNEES] = lean, -thigh, shin
    turn = from_vector(np.radians([0, facing, 0]))
    rotations = turn @ from_vector(np.outer(np.radians(angles), [1, 0, 0]))
    root = [0, BODY.standing()[ANKLES[0], 1] - BODY.joints(np.zeros(3), rotations)[ANKLES[0], 1], 0]
    return replace(
        performance(),
        time=np.arange(120) / 30,
        root=np.tile(root, (120, 1)),
        rotations=np.tile(rotations, (120, 1, 1, 1)),
        skeleton=BODY,
    )


def knee_bend(evidence):
    return np.median(180 - extensions(solve(evidence).joints[:, LIMBS])[:, 2:])


def seen(motion):
    return evidence_of(motion, marks=True, noise=0.2, pitch=0.0, eye=(0, 1.0, 5.0))


def test_a_lasting_bend_along_the_line_of_sight_goes():
    assert knee_bend(seen(crouch(25, 25))) < 22


@pytest.mark.parametrize(
    "pose",
    [(25, 25, 0, 90), (35, 25, 30, 0), (85, 0, 0, 0)],
    ids=["in profile", "leaning", "seated"],
)
def test_a_bend_that_is_real_stays(pose):
    assert knee_bend(seen(crouch(*pose))) == pytest.approx(pose[0] + pose[1], abs=6)


def test_a_stance_that_somebody_sinks_into_stays():
    steps = [crouch(bend, bend) for bend in np.interp(np.arange(120), [15, 30], [2, 25])]
    columns = {
        name: np.array([getattr(step, name)[0] for step in steps]) for name in ("root", "rotations")
    }
    assert knee_bend(seen(replace(steps[0], **columns))) == pytest.approx(50, abs=6)


def test_unseen_legs_stand():
    evidence = seen(crouch(60, 20))
    evidence.sightings.points[:, 25:, 2] = 0
    state.vectors(evidence.sightings.deviations, state.POINTS)[:, :, np.r_[KNEES, ANKLES, TOES]] = (
        0.1
    )
    assert knee_bend(evidence) < 20

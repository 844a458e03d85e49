from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import BODY, KNEES
from kinemix.core.errors import KinemixError
from kinemix.training.comparing.estimators import ANGLES, COLUMNS, Sizes, angle_error, compare
from kinemix.training.mocap.clips import Clip
from kinemix.training.synthesis.demo_motion import routine

CLIP = Clip("routine.bvh", "demo", "salsa dance", routine())


def knee_bent_by(degrees):
    local = np.tile(np.eye(3), (1, len(BODY.names), 1, 1))
    local[0, KNEES[0]] = from_vector(np.radians([degrees, 0, 0]))
    rotations = BODY.to_world(local)
    joints = BODY.joints(np.array([[0, 0, 4.0]]), rotations)
    return state.encode(joints, rotations, np.eye(3)[1:2], np.zeros((1, 2)), np.ones((1, 3)))


def test_the_error_of_one_angle_is_shared_among_all_fifty():
    assert ANGLES.sum() == 50
    assert angle_error(knee_bent_by(70), knee_bent_by(20)) == pytest.approx(1, abs=0.02)


def test_a_small_comparison_fills_every_table():
    clips = [replace(CLIP, subject=str(number)) for number in range(5)]
    sizes = Sizes(examples=150, sequences=2, centres=12, poses=150)
    _, separate, together, spaces = compare(clips, sizes=sizes).split("\n\n")
    for table in (separate, together):
        cells = table.splitlines()[2].split(" | ")
        assert cells[0] == "| Dancing"
        errors = np.array(
            [cell.strip(" |").split(" / ") for cell in cells[1:][: len(COLUMNS)]], float
        )
        assert errors.shape == (len(COLUMNS), 2)
        assert (errors > 0).all() and (errors < 45).all()
    pca = [float(row.split("|")[3]) for row in spaces.splitlines() if row.startswith("| PCA")]
    assert pca[0] > pca[1] > pca[2]


def test_undescribed_motion_is_refused():
    with pytest.raises(KinemixError, match="five takes"):
        compare([replace(CLIP, description="")] * 5)

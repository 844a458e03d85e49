import numpy as np
import pytest

from kinemix.core.body.skeleton import WRISTS
from kinemix.core.scene.status import Status
from kinemix.core.solving.again import reopen
from kinemix.core.solving.solve import solve
from kinemix.core.solving.term import ONE, Term
from tests.takes import evidence_of, performance


@pytest.mark.parametrize("count", [12, 15])
def test_a_stretch_solved_again_stays_as_it_was(count):
    track = solve(evidence_of(performance(), slice(50, 300), noise=0.5))
    (piece,) = reopen(track, 60, 170, count=count)
    change = piece.poses(piece.problem().solve()).joints - track.joints[60:170]
    assert np.abs(change).max() < 0.025
    assert np.abs(change[[0, 1, -2, -1]]).max() < 1e-4


def test_a_further_term_moves_a_joint_and_leaves_the_ends():
    track = solve(evidence_of(performance(), slice(50, 300), noise=0.5))
    (piece,) = reopen(track, 60, 170, knots=[113])
    wanted = track.joints[113, WRISTS[0]] + [0, 0.1, 0.05]
    problem = piece.problem()
    shares = (piece.rows == 113)[:, None]
    problem.terms["bones"].shares[:] *= 100  # or they would give way to so stiff a term
    problem.terms["drag"] = Term.of(ONE[WRISTS[:1]], wanted, np.eye(3) / 0.002, shares)
    joints = piece.poses(problem.solve()).joints
    assert joints[113 - 60, WRISTS[0]] == pytest.approx(wanted, abs=0.02)
    assert joints[[0, -1]] == pytest.approx(track.joints[[60, 169]], abs=1e-4)


def test_each_unbroken_motion_is_a_piece():
    evidence = evidence_of(performance(), slice(50, 200))
    evidence.sightings.status[50:80] = Status.NOBODY
    evidence.sightings.shot[110:] = 1
    pieces = reopen(solve(evidence), 30, 140)
    assert [p.stretch.rows for p in pieces] == [range(30, 50), range(80, 110), range(110, 140)]

import numpy as np
import pytest

from kinemix.core.body.limb_prior import limb_prior, trunk_directions
from kinemix.core.body.limbs import CHAINS
from kinemix.core.body.reaching import Goal, follow, reach
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import BODY
from tests.tracks import posed, walk

MOTION = walk(np.array([0.3]))
JOINTS, ROTATIONS = MOTION.joints()[0], MOTION.rotations[0]


def lengths(joints):
    return np.linalg.norm(joints[1:] - joints[BODY.parents[1:]], axis=1)


@pytest.mark.parametrize("seed", range(20))
def test_a_limb_s_end_comes_as_near_as_any_pose_could_bring_it(seed):
    rng = np.random.default_rng(seed)
    base, middle, end = CHAINS[seed % 4]
    point = JOINTS[base] + unit(rng.normal(size=3)) * rng.uniform(0.25, 1.2)
    goal = Goal(point, unit(rng.normal(size=3)) * (seed % 3 > 0))
    joints = reach(JOINTS, {end: goal})
    bones = unit(rng.normal(size=(20_000, 2, 3))) * lengths(JOINTS)[[middle - 1, end - 1], None]
    assert goal.squares(joints[end]) <= goal.squares(JOINTS[base] + bones.sum(1)).min() + 1e-9
    assert lengths(joints) == pytest.approx(lengths(JOINTS))
    assert BODY.joints(joints[0], follow(ROTATIONS, JOINTS, joints)) == pytest.approx(joints)


def test_two_rays_meet_in_their_point():
    point, eyes = np.array([0.3, 1.2, -0.1]), np.array([[0, 1.5, 4], [3, 1, 2.0]])
    first, second = (Goal(eye, unit(point - eye)) for eye in eyes)
    assert first.met_by(second).point == pytest.approx(point)


def test_the_prior_knows_that_knees_bend_backwards_on_either_side():
    def density(limb, bend):
        rotations = posed(LeftLeg=(bend, 0, 0), RightLeg=(bend, 0, 0))
        joints = BODY.joints(np.zeros((1, 3)), rotations)
        return limb_prior(limb).log_density(trunk_directions(joints, limb))[0]

    assert density(2, 1) == pytest.approx(density(3, 1))
    assert density(2, 1) > density(2, -1) + 5

import cv2
import numpy as np
import pytest

from kinemix.core.cues.landmarks.blazepose import CONFIDENCE, VISIBILITY, XY
from kinemix.core.cues.landmarks.likelihoods import LIMBS, carry_limbs, dress

SIDE, ARM = 300.0, LIMBS[0]


def scene(upper, lower):
    """An arm of two colours at these angles in degrees, before clutter, and its landmarks."""
    image = cv2.resize(np.random.default_rng(0).integers(0, 90, (12, 12, 3), np.uint8), (300, 300))
    bones = 50 * np.exp(1j * np.radians([upper, lower]))
    joints = np.cumsum([120 + 120j, *bones])
    points = np.zeros((33, 8), np.float32)
    points[ARM, XY] = np.column_stack([joints.real, joints.imag])
    points[ARM, VISIBILITY] = points[ARM, CONFIDENCE] = 0.9
    for bone, colour in enumerate([(40, 60, 230), (150, 190, 230)]):
        cv2.line(image, *points[ARM[bone : bone + 2], XY].round().astype(int).tolist(), colour, 12)
    return image, points


@pytest.mark.parametrize("terms", [["intensity"], ["edges"], ["intensity", "edges"]])
def test_each_likelihood_finds_an_arm_that_the_network_has_lost(terms):
    (earlier, before), (image, true) = scene(10, 40), scene(34, 76)
    points = scene(-60, -90)[1]
    points[ARM[1:], CONFIDENCE] = 0.1
    carry_limbs(image, points, SIDE, before, dress(earlier, before, SIDE), terms)
    assert points[ARM, XY] == pytest.approx(true[ARM, XY], abs=7)


def test_a_limb_that_the_network_is_sure_of_is_left_alone():
    (earlier, before), image, points = scene(10, 40), scene(34, 76)[0], scene(-60, -90)[1]
    carry_limbs(image, points, SIDE, before, dress(earlier, before, SIDE), ["intensity", "edges"])
    assert np.array_equal(points, scene(-60, -90)[1])

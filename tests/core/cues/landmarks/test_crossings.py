import numpy as np
import pytest

from kinemix.core.cues.landmarks.crossings import uncross

TIMES = np.arange(60) / 30
LEFT, RIGHT = np.arange(25, 33, 2), np.arange(26, 33, 2)


def walker():
    """Landmarks [60, 33, 3] in profile, 300 pixels from shoulders to ankles."""
    points = np.ones((len(TIMES), 33, 3), np.float32)
    points[..., 0], points[:, [11, 12], 1], points[:, [23, 24], 1] = 200 * TIMES[:, None], 0, 120
    swing = np.outer(np.sin(2 * np.pi * TIMES), [40, 80, 80, 80])
    for side, sign in ((LEFT, 1), (RIGHT, -1)):
        points[:, side, 0] += sign * swing
        points[:, side, 1] = 210, 300, 305, 310
    return points


def test_a_clean_walk_is_left_alone():
    for step in (1, 3, 5):
        assert np.array_equal(uncross(TIMES[::step], walker()[::step]), walker()[::step])


@pytest.mark.parametrize("wrong", [slice(20, 21), slice(15, 23), slice(5, 10), slice(57, 60)])
def test_exchanged_legs_are_exchanged_back(wrong):
    points = walker()
    points[wrong, 25:] = points[wrong][:, np.arange(25, 33) + np.tile([1, -1], 4)]
    assert uncross(TIMES, points) == pytest.approx(walker(), abs=3)


def test_both_legs_on_one_are_bridged():
    points = walker()
    points[22:24, LEFT] = points[22:24, RIGHT]
    assert uncross(TIMES, points) == pytest.approx(walker(), abs=3)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_keys_are_enough(count):
    assert np.array_equal(uncross(TIMES[:count], walker()[:count]), walker()[:count])

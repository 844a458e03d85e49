import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.body.rotations import from_vector
from kinemix.core.cues.landmarks.history import interpolate
from kinemix.core.cues.landmarks.sides import MIRROR, Sides, untangle
from kinemix.core.descriptors import landmarks


@given(st.integers(0, 10**6))
def test_interpolation_is_exact_on_a_parabola(seed):
    rng = np.random.default_rng(seed)
    times, terms = np.cumsum(rng.uniform(0.1, 0.2, 8)), rng.normal(size=3)

    def path(time):
        return np.stack([np.polyval(terms, time), time, 0 * time + 1], 1)[:, None].astype(
            np.float32
        )

    wanted = rng.uniform(times[1], times[-2], 20)
    assert interpolate(times, path(times), wanted) == pytest.approx(path(wanted), abs=1e-4)


def test_nothing_is_seen_in_gaps_or_beyond_the_ends():
    found = interpolate(
        np.array([0, 0.1, 2.0]), np.ones((3, 1, 3), np.float32), np.array([-0.1, 0.05, 1, 2, 2.1])
    )
    assert found[:, 0, 2].tolist() == [0, 1, 0, 1, 0]


def turning(degrees):
    """Landmarks of a trunk seen at these headings."""
    points = np.ones((len(degrees), 33, 3), np.float32)
    for (left, right), width, height in ((landmarks.SHOULDERS, 33, 0), (landmarks.HIPS, 19, 100)):
        points[:, left, 0] = width * np.cos(np.radians(degrees))
        points[:, right, 0], points[:, [left, right], 1] = -points[:, left, 0], height
    return points


def live(times, points):
    sides = Sides(times[0], points[0])
    return np.array([points[0], *map(sides.step, times[1:], points[1:])])


@pytest.mark.parametrize("method", [untangle, live])
def test_a_sudden_reversal_is_undone(method):
    true = turning(np.zeros(30))
    seen = true.copy()
    seen[10:14] = seen[10:14][:, MIRROR]
    assert (method(np.arange(30) / 10, seen) == true).all()


@pytest.mark.parametrize("method", [untangle, live])
@pytest.mark.parametrize("seconds", [1.0, 8.0])
def test_a_real_turn_is_left_alone(method, seconds):
    times = np.arange(0, 2 * seconds, 0.1)
    seen = turning(360 * times / seconds)
    assert (method(times, seen) == seen).all()


def test_the_descriptor_hardly_depends_on_where_in_the_picture_a_person_is():
    body = np.random.default_rng(0).normal(
        [0, 0, 4], 0.3, (len(landmarks.MOMENTS), len(landmarks.USED), 3)
    )

    def described(points):
        flat = np.dstack([points[..., :2] / points[..., 2:], np.ones(points.shape[:2])])
        return landmarks.describe(flat[None].astype(np.float32))[0][0, :-3]

    centre, aside = described(body), described(body @ from_vector(np.array([0, 0.35, 0])).T)
    assert np.linalg.norm(aside - centre) < 0.1 * np.linalg.norm(centre)


def test_unseen_landmarks_leave_no_trace():
    rng = np.random.default_rng(0)
    points = rng.uniform(0.4, 1, (2, len(landmarks.MOMENTS), len(landmarks.USED), 3)).astype(
        np.float32
    )
    points[1, :, :9], points[:, :, 9:, 2] = points[0, :, :9], 0.1
    first, second = landmarks.describe(points)[0]
    assert first == pytest.approx(second, abs=1e-4)

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix.core.cues.face import points
from kinemix.core.cues.face.model import FaceModel
from kinemix.core.cues.face.shapes import ShapeFit, align, procrustes_distances

MODEL = FaceModel.load()


def seen(yaw=0.0, pitch=0.0, roll=0.0, scale=1.0, shift=(300, 200, 0)):
    """The mean face's landmarks in pixels, with its rotation, for angles in degrees."""
    turn = Rotation.from_euler("YXZ", [yaw, -pitch, roll], degrees=True).as_matrix()
    return scale * MODEL.neutral @ turn.T @ points.FACING + shift, turn


def degrees_between(a, b):
    return np.degrees(Rotation.from_matrix(a.T @ b).magnitude())


def test_procrustes_distances_are_what_least_squares_leaves():
    shapes = np.random.default_rng(0).normal(size=(4, 9, 2)) + 5
    distances = procrustes_distances(shapes)
    for i, j in np.ndindex(4, 4):
        wanted = shapes[i] - shapes[i].mean(0)
        x, y = shapes[j].T
        design = np.block([[x, y], [-y, x], [1 + 0 * x, 0 * x], [0 * x, 1 + 0 * x]]).T
        target = wanted.T.ravel() / np.linalg.norm(wanted)
        left = np.linalg.norm(design @ np.linalg.lstsq(design, target)[0] - target)
        assert distances[i, j] == pytest.approx(left, abs=1e-6)


def test_a_shape_is_free_of_position_size_and_roll_but_not_of_yaw():
    reference = MODEL.space.reference
    moved = seen(roll=50, scale=3, shift=(9, 8, 7))[0]
    shape, similarity, centre = align(moved, reference)
    np.testing.assert_allclose(shape @ similarity + centre, moved, atol=1e-9)
    np.testing.assert_allclose(shape, align(seen()[0], reference)[0], atol=1e-9)
    assert np.abs(shape - align(seen(yaw=20)[0], reference)[0]).max() > 0.2


@pytest.mark.parametrize("yaw", [0, 40, -50])
def test_the_space_finds_depth_and_outline_from_the_flat_inner_points(yaw):
    start, end = seen(yaw)[0], seen(yaw + 7, 4, 3, shift=(304, 197, 0))[0]
    fit = ShapeFit(MODEL.space, start, points.TEXTURED)
    found, _ = fit(end[points.TEXTURED, :2], np.ones(len(points.TEXTURED)), 0.5)
    before, now, truth = (MODEL.read(landmarks)[0] for landmarks in (start, found, end))
    assert degrees_between(now, truth) < 0.3 * degrees_between(before, truth)


def test_points_that_a_hand_drags_away_do_not_take_the_mouth_with_them():
    start, end = seen()[0], seen(shift=(303, 200, 0))[0]
    pixels, dragged = end[points.TEXTURED, :2], points.MOUTH[-4:]
    pixels[dragged] += [9, -12]
    found, trust = ShapeFit(MODEL.space, start, points.TEXTURED)(pixels, np.ones(len(pixels)), 0.5)
    assert np.abs(found - end)[:, :2].max() < 0.5
    assert trust[dragged].max() < 0.05 < 0.9 < np.delete(trust, dragged).min()


@pytest.mark.parametrize("angles", [(0, 0, 0), (30, 0, 0), (-20, 10, 150), (0, -15, -20)])
def test_reading_does_not_depend_on_size_or_place_and_follows_the_head(angles):
    landmarks, truth = seen(*angles)
    turn, measures = MODEL.read(landmarks)
    other_turn, other_measures = MODEL.read(4 * landmarks + 100)
    np.testing.assert_allclose(other_turn, turn, atol=1e-9)
    np.testing.assert_allclose(other_measures, measures, atol=1e-9)
    # The network understates turns, so the model adds to those of a perfectly rigid face.
    assert degrees_between(turn, truth) < 5

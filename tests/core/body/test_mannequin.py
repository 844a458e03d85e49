import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from kinemix.core.body.expressions import INDEX, MIRROR
from kinemix.core.body.mannequin import LEFT, RIGHT, Mannequin
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import BODY, ELBOWS, KNEES, WRISTS, statures
from tests.tracks import posed


@pytest.mark.parametrize("scale", [0.6, 1.0, 1.2])
def test_it_stands_on_the_floor_and_fits_unusual_bones(scale):
    offsets = BODY.offsets * scale
    offsets[[*KNEES, *WRISTS]] *= 1.25
    figure = Mannequin.of(BODY.with_offsets(offsets))
    heights = figure.vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((0, statures(offsets)))
    forearm = figure.vertices[figure.weights[:, ELBOWS[0]] > 0]
    assert forearm[:, 0].max() == pytest.approx(figure.rest[WRISTS[0], 0], abs=0.02)


def test_every_part_is_closed_and_faces_outward():
    figure = Mannequin.of()
    starts, ends = figure.faces.ravel(), np.roll(figure.faces, 1, 1).ravel()
    edges = coo_matrix((np.ones(len(starts)), (starts, ends))).tocsr()
    assert edges.max() == 1
    assert (edges != edges.T).nnz == 0
    _, parts = connected_components(edges)
    volumes = np.bincount(parts[figure.faces[:, 0]], np.linalg.det(figure.vertices[figure.faces]))
    assert (volumes > 0).all()


def test_each_side_has_its_own_colour():
    figure = Mannequin.of()
    assert (figure.vertices[figure.paint == LEFT, 0] > 0).all()
    assert (figure.vertices[figure.paint == RIGHT, 0] < 0).all()


def test_turning_the_whole_body_turns_the_mesh_rigidly():
    figure, turn = Mannequin.of(), from_vector(np.array([0.3, 2.0, -0.5]))
    vertices, normals = figure.pose(figure.rest @ turn.T + 1, turn @ posed()[0])
    assert np.allclose(vertices, figure.vertices @ turn.T + 1)
    assert np.allclose(normals, figure.normals @ turn.T, atol=1e-6)


def test_the_thumb_shows_a_twisted_forearm():
    figure = Mannequin.of()
    hand = figure.weights[:, WRISTS[0]] > 0
    vertices, _ = figure.pose(figure.rest, posed(LeftForeArm=(-np.pi / 2, 0, 0))[0])
    heights = vertices[hand, 1] - figure.rest[WRISTS[0], 1]
    assert heights.max() > -1.5 * heights.min()


def test_each_expression_moves_the_face_alone_and_its_mirror_moves_the_other_side():
    figure = Mannequin.of(face=True)
    assert Mannequin.of().morphs.shape == (0, len(Mannequin.of().vertices), 3)
    moved = np.linalg.norm(figure.morphs, axis=2)
    assert moved.max(1).min() > 0.003
    assert figure.weights[moved.any(0), BODY.index["Head"]].min() == 1
    centres = moved @ figure.vertices / moved.sum(1, keepdims=True)
    np.testing.assert_allclose(centres[MIRROR] * [-1, 1, 1], centres, atol=1e-6)
    assert centres[INDEX["eyeBlinkLeft"], 0] > 0.02

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix.core.body.expressions import NAMES
from kinemix.core.cues.face import points
from kinemix.core.cues.face.model import FaceModel
from kinemix.core.errors import KinemixError
from kinemix.training.faces.examples import Examples
from kinemix.training.faces.fitting import fit_face_model
from kinemix.training.faces.makehuman import Human
from kinemix.training.faces.portraits import turned


def test_a_network_s_understated_turns_and_parted_lips_are_learned_away(tmp_path):
    rng, face = np.random.default_rng(0), FaceModel.load().neutral
    angles = rng.uniform(-1, 1, (150, 3)) * [1, 0.4, 0.3]
    truth = np.array([turned(*each) for each in angles])
    reported = np.array([turned(*each) for each in angles * [0.85, 0.8, 1]])
    shapes = np.tile(face, (len(angles), 1, 1))
    shapes[:, points.named("lower_lip_inside")[0], 1] -= 6 * angles[:, 0] ** 2
    landmarks = shapes @ reported.swapaxes(1, 2) @ points.FACING
    faces, covered = np.zeros((150, len(NAMES))), np.zeros(150, bool)
    examples = Examples(np.arange(150) % 5, faces, truth, landmarks, covered)
    fit_face_model(examples[:120], rng).save(tmp_path / "face.npz")
    turns, measures = FaceModel.load(tmp_path / "face.npz").read(landmarks[120:])
    assert (
        np.degrees(Rotation.from_matrix(turns.swapaxes(1, 2) @ truth[120:]).magnitude()).mean() < 1
    )
    assert measures[:, points.MEASURES.index("gap")].std() < 0.2  # it was 1.8


def test_a_head_turns_to_its_left_and_then_looks_up():
    np.testing.assert_allclose(turned(np.pi / 2, np.pi / 6, 0.4)[:, 2], [0.866, 0.5, 0], atol=1e-3)


def test_a_folder_without_makehuman_is_refused(tmp_path):
    with pytest.raises(KinemixError, match="anny"):
        Human.read(tmp_path)

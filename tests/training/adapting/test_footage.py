from dataclasses import replace

import cv2
import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.camera import Camera
from kinemix.core.cues.landmarks.networks import NetworksUnavailableError
from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.settings import Settings
from kinemix.models.mixture import Mixture
from kinemix.training.adapting.footage import Examples, adapt_to_footage, fit_footage, label
from kinemix.training.heads import best_states
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import Clip
from kinemix.training.recipes.silhouette.recipe import SilhouetteRecipe
from kinemix.training.synthesis.demo import Demo
from kinemix.training.synthesis.demo_motion import routine


@pytest.fixture(scope="module")
def model():
    return PoseModel.load("silhouette", "bme")


def write(folder, images):
    folder.mkdir()
    for number, image in enumerate(images):
        cv2.imwrite(str(folder / f"{number:03}.jpg"), image)
    return folder


def test_labels_correct_a_bias_on_other_frames(model):
    bank = Bank.of([Clip("routine.bvh", "demo", "", routine())])
    footage = Examples(*SilhouetteRecipe().draw(bank, 800, np.random.default_rng(0), model.arrays))
    footage.states[:, 2] += 0.2  # the whole upper body, away from the camera
    adapted, unseen = fit_footage(model, footage[:400]), footage[400:]
    before, after = (
        (unseen.states - best_states(m, unseen.descriptors))[:, 2].mean() for m in (model, adapted)
    )
    assert before > 0.15
    assert abs(after) < 0.05


def test_labels_move_into_the_cues_window_and_skip_other_people():
    def evidence(window):
        sightings = Sightings.blank(np.arange(10) / 30)
        means = np.zeros((10, 5, state.SIZE))
        sightings.fill(np.arange(10), window, Mixture(np.full((10, 5), 0.2), means, means + 0.01))
        return Evidence(sightings, Camera.usual(640, 480), "silhouette", "bme")

    teacher, rows = evidence([300, 200, 100]), np.arange(10)
    states = label(evidence([280, 240, 200]), rows, teacher)
    np.testing.assert_allclose(states[:, state.ANCHOR], [[0.1, -0.2, np.log(2)]] * 10, atol=1e-3)
    assert np.isnan(label(evidence([100, 240, 200]), rows, teacher)).all()
    early = replace(teacher, sightings=teacher.sightings[:6])
    assert np.isnan(label(teacher, rows, early)[:, 0]).tolist() == [False] * 6 + [True] * 4


def test_adapts_by_itself_without_the_landmark_networks(model, tmp_path, monkeypatch):
    def offline(*_):
        raise NetworksUnavailableError("There is no network.")

    monkeypatch.setattr("kinemix.training.adapting.footage.find_networks", offline)
    demo, progress = Demo(), Progress()
    start = demo.in_view.argmax()
    video = write(tmp_path / "frames", (demo.frame(start + 2 * n).image for n in range(90)))
    cv2.imwrite(str(tmp_path / "room.png"), demo.room)
    settings = Settings(background=tmp_path / "room.png")
    result = adapt_to_footage(
        model, [video], tmp_path / "room.npz", settings=settings, progress=progress
    )
    assert "without the landmarks cue" in progress.notices[0]
    assert "Shake" in progress.notices[-1]
    assert result.after < result.before
    saved = PoseModel.load("silhouette", tmp_path / "room.npz").experts.table_
    np.testing.assert_allclose(saved, result.model.experts.table_, atol=1e-3)
    rounding = np.abs(saved - result.model.experts.table_).max()
    assert np.abs(saved - model.experts.table_).max() > 100 * rounding


def test_an_empty_room_and_the_landmarks_cue_are_refused(model, tmp_path):
    video, output = write(tmp_path / "frames", [Demo().room] * 10), tmp_path / "room.npz"
    with pytest.raises(KinemixError, match="saw nobody"):
        adapt_to_footage(model, [video], output, labels=False)
    with pytest.raises(KinemixError, match="Only the silhouette and hog"):
        adapt_to_footage(PoseModel.load("landmarks", "bme"), [video], output)
    assert not output.exists()

import numpy as np
import pytest

from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.training.adapting.motion import (
    Effort,
    adapt_to_motion,
)
from kinemix.training.adapting.result import Adaptation
from kinemix.training.basis import BasisTrainer
from kinemix.training.heads import best_states, joint_error
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import Clip, split_takes
from kinemix.training.recipes.base import Schedule
from kinemix.training.recipes.landmarks.recipe import LandmarksRecipe
from kinemix.training.synthesis.demo_motion import routine
from kinemix.training.warm_start import start_from

CLIP = Clip("routine.bvh", "demo", "", routine())


def test_resuming_starts_from_the_models_predictions():
    model, rng = PoseModel.load("landmarks", "bme"), np.random.default_rng(0)
    descriptors, states = LandmarksRecipe().draw(Bank.of([CLIP]), 2000, rng, {})
    width, blocks, features = model.basis.shape
    trainer = BasisTrainer(Schedule(width, blocks + 1, features), descriptors, states, rng)
    start_from(trainer, model, descriptors)
    resumed = trainer.mixture(trainer.basis().transform(descriptors)).means
    assert joint_error(resumed[:, 0], model.predict(descriptors).means[:, 0]) < 0.003


def test_adapting_lowers_the_error_and_saves_the_model(tmp_path):
    model, progress = PoseModel.load("landmarks", "bme"), Progress()
    result = adapt_to_motion(
        model,
        LandmarksRecipe(),
        [CLIP] * 5,
        tmp_path / "mine.npz",
        effort=Effort(examples=8000, rounds=1, steps=60),
        progress=progress,
    )
    assert result.after < result.before
    assert f"{result.before * 1000:.0f} mm before" in progress.notices[-1]
    descriptors = LandmarksRecipe().draw(Bank.of([CLIP]), 50, np.random.default_rng(0), {})[0]
    saved = best_states(PoseModel.load("landmarks", tmp_path / "mine.npz"), descriptors)
    assert joint_error(saved, best_states(result.model, descriptors)) < 0.001


def test_another_cues_recipe_is_refused(tmp_path):
    with pytest.raises(KinemixError, match="not the landmarks cue"):
        adapt_to_motion(PoseModel.load("silhouette", "bme"), LandmarksRecipe(), [CLIP], tmp_path)


def test_a_single_take_is_split_in_time():
    (seen,), (unseen,) = split_takes([CLIP])
    np.testing.assert_array_equal(np.r_[seen.motion.time, unseen.motion.time], CLIP.motion.time)
    assert len(seen.motion.root) == pytest.approx(4 * len(unseen.motion.root), abs=5)


def test_too_little_motion_is_refused():
    with pytest.raises(KinemixError, match="At least 5 s"):
        split_takes(split_takes(split_takes([CLIP])[1])[1])


def test_a_worse_model_is_called_so():
    assert "did not help" in Adaptation(None, 0.05, 0.06).summary("Error")
    assert Adaptation(None, 0.06, 0.05).summary("Error") == "Error: 60 mm before, 50 mm after."

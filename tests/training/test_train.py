from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.skeleton import ANKLE_HEIGHT, ANKLES, BODY, statures
from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.training.heads import joint_error
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import Clip
from kinemix.training.recipes.base import Schedule
from kinemix.training.recipes.landmarks.recipe import LandmarksRecipe
from kinemix.training.synthesis.shots import Staging, draw_shots
from kinemix.training.train import train
from tests.takes import performance

CLIPS = [Clip(name, name, "", performance()) for name in "ab"]


def test_shots_are_rigid_bodies_on_the_floor():
    shots = draw_shots(
        Bank.of(CLIPS), 200, np.zeros(1), np.random.default_rng(0), Staging(variation=0)
    )
    joints, rotations = shots.joints[:, 0], shots.rotations[:, 0]
    assert BODY.with_offsets(shots.offsets).joints(joints[:, 0], rotations) == pytest.approx(
        joints, abs=1e-4
    )
    assert np.linalg.det(rotations) == pytest.approx(1, abs=1e-4), (
        "mirrored people stay right-handed"
    )
    assert statures(shots.offsets) == pytest.approx(1.7)
    heights = (joints[:, ANKLES] @ shots.up[..., None])[..., 0].min(1) + shots.elevation
    assert np.median(heights) == pytest.approx(ANKLE_HEIGHT, abs=0.01)


def test_training_learns_and_resumes_to_the_same_weights(tmp_path):
    recipe = LandmarksRecipe()
    recipe.schedule = replace(Schedule(48, 1, 24, 3, 1500, 2, 120, 64), by_heading=False)
    recipe.rate_examples, recipe.rate_steps = 1000, 5

    def stop_early(text, _):
        if text.startswith("Round 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(
            recipe,
            CLIPS,
            tmp_path / "a.npz",
            checkpoints=tmp_path,
            progress=Progress.of(notify=stop_early),
        )
    progress = Progress()
    train(recipe, CLIPS, tmp_path / "a.npz", checkpoints=tmp_path, progress=progress)
    whole = train(recipe, CLIPS, tmp_path / "b.npz")
    resumed = PoseModel.load("landmarks", tmp_path / "a.npz")
    assert "after round 2" in progress.notices[0]
    assert resumed.basis.arrays["out"] == pytest.approx(whole.basis.arrays["out"], abs=1e-3)

    descriptors, states = recipe.draw(Bank.of(CLIPS), 500, np.random.default_rng(9), {})
    error = joint_error(resumed.predict(descriptors).mean(), states)
    assert error < 0.6 * joint_error(states.mean(0) * np.ones((500, state.SIZE)), states)


def test_a_warm_start_keeps_what_the_model_knows(tmp_path):
    recipe, start = LandmarksRecipe(), PoseModel.load("landmarks", "bme")
    recipe.schedule = replace(recipe.schedule, examples=1500)
    model = train(recipe, CLIPS, tmp_path / "a.npz", kind="kbme", start=start, rounds=0)
    assert model.arrays.keys() == start.arrays.keys()
    descriptors = recipe.draw(Bank.of(CLIPS), 100, np.random.default_rng(9), start.arrays)[0]
    old, new = (m.basis.transform(descriptors) for m in (start, model))
    assert np.abs(new - old).mean() < 0.005 * old.std()
    with pytest.raises(KinemixError, match="one round at least"):
        train(recipe, CLIPS, tmp_path / "b.npz", rounds=0)
    with pytest.raises(KinemixError, match="not the landmarks cue"):
        train(recipe, CLIPS, tmp_path / "b.npz", start=PoseModel.load("hog", "bme"))

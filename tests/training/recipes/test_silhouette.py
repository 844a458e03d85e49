from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY
from kinemix.core.cues.model import PoseModel
from kinemix.core.descriptors.silhouettes import person_odds
from kinemix.training.heads import joint_error
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import Clip
from kinemix.training.recipes.silhouette.faults import spoil
from kinemix.training.recipes.silhouette.recipe import SilhouetteRecipe
from kinemix.training.synthesis.sequences import draw_sequence
from tests.scenes import STAND, demo, iou, picture, room, truth


@pytest.fixture(scope="module")
def bank():
    return Bank.of([Clip("demo", "demo", "", demo().motion)])


@pytest.mark.parametrize(("descriptor", "size"), [("outline", 1309), ("shape-context", 133)])
def test_examples_are_seeded_and_as_many_as_asked(bank, descriptor, size):
    recipe = SilhouetteRecipe(descriptor)
    recipe.schedule = replace(recipe.schedule, examples=300)
    arrays = recipe.prepare(bank, np.random.default_rng(0))
    first, again = (recipe.draw(bank, 61, np.random.default_rng(1), arrays) for _ in range(2))
    assert [part.shape for part in first] == [(61, size), (61, state.SIZE)]
    assert np.median([person_odds(arrays, row) for row in first[0]]) > 0
    assert all(np.isfinite(part).all() for part in first)
    assert all(np.array_equal(*pair) for pair in zip(first, again, strict=True))


def test_every_second_example_is_the_mirror_image_of_the_one_before(bank):
    states = SilhouetteRecipe().draw(bank, 20, np.random.default_rng(0), {})[1]
    joints, anchors = state.centred_joints(states), states[:, state.ANCHOR]
    np.testing.assert_allclose(joints[1::2], joints[::2, BODY.mirror] * (-1, 1, 1), atol=1e-5)
    np.testing.assert_allclose(anchors[1::2], anchors[::2] * (-1, 1, 1), atol=1e-5)


def test_the_shipped_model_understands_the_recipes_examples(bank):
    model = PoseModel.load("silhouette", "bme")
    descriptors, states = SilhouetteRecipe().draw(bank, 200, np.random.default_rng(0), {})
    error = joint_error(model.space.decode(model.predict(descriptors)).best(), states)
    assert error < 0.65 * joint_error(states.mean(0), states)


def test_faults_add_and_remove_but_mostly_leave_the_person():
    rng, mask, joints = np.random.default_rng(0), truth(STAND), demo().pixels[STAND] / 2
    inputs = (
        255 * mask.astype(np.uint8),
        picture(STAND),
        np.zeros(mask.shape, np.float32),
        joints,
        80,
    )
    spoilt = np.array([spoil(*inputs, rng) > 0 for _ in range(100)])
    assert np.median([iou(found, mask) for found in spoilt]) > 0.75
    assert (spoilt & ~mask).sum((1, 2)).max() > 0.25 * mask.sum()
    assert (mask & ~spoilt).sum((1, 2)).max() > 0.15 * mask.sum()


def test_a_sequence_shows_the_person_where_its_joints_say(bank):
    sequence = draw_sequence(bank, room(), np.random.default_rng(0), seconds=0.4)
    pixels = sequence.camera.project(sequence.shots.joints[0]).astype(int)
    for frame, (x, y) in zip(sequence, pixels.swapaxes(1, 2), strict=True):
        assert (np.abs(frame.image[y, x] - sequence.room[y, x].astype(int)).max(1) > 8).mean() > 0.8
    feet = sequence.joints[..., 1].min(1) + sequence.shots.elevation
    np.testing.assert_allclose(feet, 0, atol=0.08)

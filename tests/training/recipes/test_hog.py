import cv2
import numpy as np
import pytest

from kinemix.core.body import state
from kinemix.core.descriptors import parts
from kinemix.core.descriptors.hog import DESCRIPTORS, Reader
from kinemix.core.errors import KinemixError
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import Clip
from kinemix.training.recipes.hog import parts as hog_parts
from kinemix.training.recipes.hog.codebooks import learn_codebooks
from kinemix.training.recipes.hog.crops import draw_crops
from kinemix.training.recipes.hog.recipe import HogRecipe
from kinemix.training.synthesis.backgrounds import read_backgrounds
from kinemix.training.synthesis.demo_motion import routine


@pytest.fixture(scope="module")
def backgrounds(tmp_path_factory):
    """Three panoramas of two views. The views of one panorama are the same picture."""
    folder = tmp_path_factory.mktemp("backgrounds")
    for scene, view in np.ndindex(3, 2):
        blobs = np.random.default_rng(scene).integers(60, 200, (6, 8, 3), np.uint8)
        cv2.imwrite(str(folder / f"room_{scene}_{view}.png"), cv2.resize(blobs, (160, 120)))
    return folder


@pytest.fixture(scope="module")
def bank():
    return Bank.of([Clip("demo", "demo", "", routine())])


@pytest.fixture(scope="module")
def crops(bank, backgrounds):
    photos = read_backgrounds(backgrounds)[0]
    return next(draw_crops(bank, photos, 24, np.random.default_rng(0)))


def test_no_panorama_is_on_both_sides(backgrounds):
    seen, unseen = read_backgrounds(backgrounds)
    assert (len(seen), len(unseen)) == (4, 2)
    assert not any((picture == unseen[0]).all() for picture in seen)


def test_bad_choices_are_refused(backgrounds, tmp_path):
    with pytest.raises(KinemixError, match="hmax"):
        HogRecipe("sift", backgrounds=backgrounds)
    with pytest.raises(KinemixError, match=r"\+rca"):
        HogRecipe("hmax+pca", backgrounds)
    with pytest.raises(KinemixError, match="folder of backgrounds"):
        HogRecipe()
    with pytest.raises(KinemixError, match="two scenes"):
        HogRecipe(backgrounds=tmp_path)
    for name in ("a_0.png", "b_0.png"):
        (tmp_path / name).write_text("not a picture")
    with pytest.raises(KinemixError, match=r"a_0\.png"):
        HogRecipe(backgrounds=tmp_path)


@pytest.mark.parametrize("name", [name for name in DESCRIPTORS if name != "parts"])
def test_a_descriptor_recognises_a_dimmed_and_shifted_crop(name, crops):
    images = crops.images[:, 0]
    describe = Reader(name, learn_codebooks(name, images[:8], np.random.default_rng(0))).describe
    originals = np.array([describe(image) for image in images])
    changed = np.array([describe((0.7 * np.roll(i, 1, 0)).astype(np.uint8)) for i in images])
    nearest = np.linalg.norm(changed[:, None] - originals, axis=-1).argmin(1)
    assert (nearest == np.arange(len(images))).mean() > 0.9


def test_the_recipe_draws_what_the_cue_reads(bank, backgrounds):
    recipe = HogRecipe("blocks+rca", backgrounds)
    recipe.calibration = 200
    arrays = recipe.prepare(bank, np.random.default_rng(0))
    descriptors, states = recipe.draw(bank, 5, np.random.default_rng(1), arrays)
    image = next(draw_crops(bank, recipe.photos, 5, np.random.default_rng(1))).images[0, 0]
    reading = Reader(recipe.descriptor, arrays).read(image)
    assert descriptors.shape == (5, 256) and states.shape == (5, state.SIZE)
    np.testing.assert_allclose(reading.descriptor, descriptors[0], atol=1e-3)


def test_part_filters_learn_and_numpy_agrees_with_jax(bank, backgrounds, crops):
    trainer = hog_parts.PartsTrainer(
        bank, read_backgrounds(backgrounds)[0], np.random.default_rng(0)
    )
    before = trainer.run_round(5, 0.0)
    trainer.run_round(25, 0.02)
    assert trainer.run_round(3, 0.0) < 0.85 * before  # measured: 0.78
    weights = {name: value.astype(np.float32) for name, value in trainer.arrays().items()}
    cells = parts.cell_map(crops.images[0, 0])[None]
    ours = parts.respond(weights, cells, parts.convolve)[0]
    np.testing.assert_allclose(
        ours, parts.respond(weights, cells, hog_parts.convolve)[0], atol=1e-3
    )

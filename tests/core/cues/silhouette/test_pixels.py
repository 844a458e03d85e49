import numpy as np

from kinemix.core.cues.silhouette import pixels

NOBODY = np.zeros((120, 160), np.uint8)


def scene(seed=0):
    return np.random.default_rng(seed).integers(20, 170, (120, 160, 3), np.uint8)


def odds(picture, *samples):
    planes = np.array([pixels.to_planes(sample) for sample in samples])
    precision = np.full(NOBODY.shape, 1 / 4**2, np.float32)
    return pixels.compare(pixels.to_planes(picture), planes, precision, pixels.WHITE)


def test_planes_are_the_logarithm_of_each_channel():
    picture = np.random.default_rng(0).integers(256, size=(30, 41, 3), dtype=np.uint8)
    exact = 255 * np.log1p(picture / 32) / np.log1p(255 / 32)
    assert np.abs(pixels.to_planes(picture) - exact.transpose(2, 0, 1)).max() < 0.6


def test_exposure_is_found_though_a_third_of_the_picture_has_changed():
    gains = np.array([1.4, 0.7, 1.1])
    picture = (scene() * gains).round().astype(np.uint8)
    picture[:, :53] = scene(1)[:, :53]
    exposure = pixels.match_exposure(picture, pixels.to_planes(scene()), NOBODY)
    np.testing.assert_allclose(exposure[:, 0], 1 / gains, rtol=0.03)
    np.testing.assert_allclose(exposure[:, 1], 0, atol=2.5)


def test_any_sample_explains_a_pixel():
    assert (odds(scene(1), scene(0), scene(1), scene(2)) < 0).all()
    assert (odds(scene(1), scene(0), scene(2)) > 0).mean() > 0.9


def test_a_shadow_counts_for_less_than_a_change_of_colour():
    wall = np.full((120, 160, 3), (150, 170, 180), np.uint8)
    assert (odds((wall * 0.7).astype(np.uint8), wall) < 0).all()
    assert (odds((wall * (0.7, 1, 1)).astype(np.uint8), wall) > pixels.CHANGED).all()
    assert (odds((wall * 0.1).astype(np.uint8), wall) > pixels.SURE).all()

import cv2
import numpy as np
import pytest

from kinemix.core.descriptors import outline, silhouettes
from tests.scenes import picture, truth

WAVING, SQUATTING = 200, 310


def person(moment):
    return picture(moment), truth(moment).astype(np.uint8)


def describe(image, mask):
    return outline.describe_outline(image, mask, outline.frame_mask(mask))


def test_the_frame_follows_the_moments_of_the_pixels():
    mask = person(WAVING)[1]
    points = np.argwhere(mask)[:, ::-1] + 0.5
    expected = outline.frame_moments(points.mean(0), points.var(0) + 1 / 12)
    np.testing.assert_allclose(outline.frame_mask(mask), expected)


@pytest.mark.parametrize("moment", [100, WAVING, SQUATTING, 580, 600])
def test_the_frame_holds_the_body(moment):
    mask = person(moment)[1]
    x, y, height, width = outline.frame_mask(mask)
    inside = np.abs(np.argwhere(mask) + 0.5 - (y, x)) < (height / 2, width / 2)
    assert inside.all(1).mean() > 0.97


def test_the_descriptor_equals_a_slow_computation():
    frame = outline.frame_mask(person(WAVING)[1])
    image, mask = (outline.crop(np.atleast_3d(a), frame).squeeze() for a in person(WAVING))
    whole = np.array([outline.WIDTH / 2, outline.HEIGHT / 2, outline.HEIGHT, outline.WIDTH])

    def cells(values):
        return values.reshape(36, 2, 24, 2, -1).mean((1, 3))

    def pooled(values, step):
        def shares(count):
            places = (np.arange(count) + 0.5) / step - 0.5
            grid = np.arange(count // step)
            return np.array([np.interp(places, grid, row) for row in np.eye(len(grid))]) / step

        return np.einsum("ay,bx,yxc->abc", shares(36), shares(24), values)

    def votes(values):
        padded = np.pad(values.astype(float), ((1, 1), (1, 1), (0, 0)), mode="edge")
        slopes = padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
        steepest = np.take_along_axis(slopes, np.abs(slopes).argmax(2)[..., None], 2) / 2
        apart = np.abs((np.angle(steepest) / np.pi * 4 - np.arange(4) + 2) % 4 - 2)
        return cells(np.abs(steepest) * np.maximum(1 - apart, 0))

    share, (b, g, r) = cells(mask[..., None]), np.split(cells(image * mask[..., None]), 3, 2)
    total = r + 12 * share + 1e-3
    skin = 1 / (1 + (45 * ((r - g) / total - 0.24) ** 2 + 50 * ((g - b) / total - 0.11) ** 2) ** 2)
    shade, inner = np.sqrt((b + g + r) * share / 765), votes(np.sqrt(255.0 * image).astype(int))
    expected = [
        np.sqrt(pooled(votes(255 * mask[..., None]), 3) / 40),
        2 * pooled(inner * share**4 / (5 + inner.sum(2, keepdims=True)), 3),
        pooled(np.dstack([share, share * skin]), 2),
        2 * pooled(shade - share * shade.sum() / share.sum(), 3),
    ]
    found = outline.describe_outline(image, mask, whole)
    np.testing.assert_allclose(found, np.concatenate(expected, axis=None), atol=0.01)


def test_mirroring_the_descriptor_equals_mirroring_the_picture():
    image, mask = person(WAVING)
    flipped = describe(cv2.flip(image, 1), cv2.flip(mask, 1))
    assert np.abs(describe(image, mask) - flipped).max() > 0.5
    np.testing.assert_allclose(
        outline.mirror_outlines(describe(image, mask)[None])[0], flipped, atol=0.04
    )


def test_place_size_and_scenery_matter_far_less_than_pose():
    image, mask = person(WAVING)
    other = np.where(cv2.dilate(mask, np.ones((5, 5)))[..., None], image, 255 - image)
    other = [cv2.resize(np.roll(a, 31, axis=1), None, fx=2.3, fy=2.3) for a in (other, mask)]
    same, different = (
        describe(*pair) - describe(image, mask) for pair in (other, person(SQUATTING))
    )
    assert np.linalg.norm(same) < 0.15 * np.linalg.norm(different)


def test_circumstances_tell_of_cut_off_legs_and_of_unknown_motion():
    frames, bounds = np.array([[0.1, 0.2, 1.0, 0.5]] * 2), np.array([[-1, -1, 1, 0.5]] * 2)
    rows = silhouettes.circumstances(frames, bounds, np.array([[0.1, 0, 0, 0], [np.nan] * 4]))
    np.testing.assert_allclose(rows[0, 4:8], [0, 0, 0, 1], atol=1e-6)
    np.testing.assert_allclose(
        rows[:, 8:], [[np.tanh(0.8), 0, 0, 0, 0], [0, 0, 0, 0, 1]], atol=1e-6
    )

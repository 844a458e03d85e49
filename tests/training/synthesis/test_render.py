import numpy as np
import pytest

from kinemix.core.body.skeleton import ANKLES
from kinemix.core.descriptors.crop import window_around
from kinemix.training.synthesis.body import dress_parts, place_parts
from kinemix.training.synthesis.demo import Demo
from kinemix.training.synthesis.looks import NOTHING, draw_looks
from kinemix.training.synthesis.render import floor_shadows, render

SIZE = 80


@pytest.fixture(scope="module", params=[200, 310, 440])
def scene(request):
    """The arguments that draw the demo's wave, squat or walk, and the joints' pixels."""
    shots, moment = Demo().shots, request.param
    points = shots.joints[:, moment, :, :2] / shots.joints[:, moment, :, 2:]
    window = window_around(points)
    pixels = (((points - window[:, :2]) / window[:, 2:] + 0.5) * SIZE)[0].astype(int)
    looks = draw_looks(1, np.random.default_rng(moment))
    return (shots, looks, window, (SIZE, SIZE), moment), pixels


def test_depth_matches_a_union_of_many_balls(scene):
    (shots, looks, window, _, moment), _ = scene
    steps = (np.arange(SIZE) + 0.5) / SIZE - 0.5
    flat = window[0, :2] + window[0, 2] * np.stack(np.meshgrid(steps, steps), -1)
    rays = np.concatenate([flat, np.ones((SIZE, SIZE, 1))], -1)
    ends, axes = place_parts(shots.joints[:, moment], shots.rotations[:, moment])
    nearest, share = np.full((SIZE, SIZE), np.inf), np.linspace(0, 1, 25)
    for (a, b), frame, part in zip(ends[0], axes[0], dress_parts(looks)[0], strict=True):
        if part[0] == 0:
            continue
        squash = frame / [[part[2]], [1], [1]]
        centres, radii = (a + np.outer(share, b - a)) @ squash.T, np.interp(share, (0, 1), part[:2])
        local = rays @ squash.T
        square, along = (local**2).sum(-1, keepdims=True), local @ centres.T
        root = along**2 - square * ((centres**2).sum(1) - radii**2)
        depth = np.where(root > 0, (along - np.sqrt(np.abs(root))) / square, 99).min(-1)
        cut = (part[5] == NOTHING) & (
            (depth[..., None] * rays - a) @ frame[1] > part[4] * np.linalg.norm(b - a)
        )
        nearest = np.minimum(nearest, np.where(cut | (depth == 99), np.inf, depth))
    pictures = render(*scene[0])
    mask, expected = pictures.mask[0] > 0, np.isfinite(nearest)
    assert (mask != expected).sum() < 0.02 * expected.sum()
    both = mask & expected
    assert np.percentile(np.abs(pictures.depth[0][both] - nearest[both]), 97) < 0.005


def test_the_body_covers_its_joints_and_fits_its_window(scene):
    arguments, pixels = scene
    pictures = render(*arguments)
    mask = pictures.mask[0] > 0
    assert mask[pixels[:, 1], pixels[:, 0]].mean() > 0.9
    assert mask.sum() == mask[1:-1, 1:-1].sum()
    assert pictures.colour[0][mask].any() and not pictures.colour[0][~mask].any()


def test_the_shadow_starts_at_the_feet(scene):
    arguments, pixels = scene
    shadow, (x, y) = floor_shadows(*arguments)[0], max(pixels[ANKLES], key=lambda pixel: pixel[1])
    assert shadow[y : y + 5, x].max() > 0.5
    assert not shadow[:10].any()

import io

import numpy as np
import pytest

from kinemix.models.mixture import Mixture
from kinemix.models.spaces import FullSpace, KernelPCASpace, PCASpace, SpectralSpace, load_space

SCALES = np.array([1, 1, 1, 1, 5, 5, 2, 3], np.float32)


def arm(seed, count=400):
    """Elbow, wrist and forearm direction of a planar arm, and two entries to pass through."""
    rng = np.random.default_rng(seed)
    upper, lower = np.exp(1j * np.cumsum(rng.uniform(0, [[4], [1.5]], (2, count)), 0))
    points = np.column_stack([upper, upper + lower, lower]).view(float)
    states = np.column_stack([points + rng.normal(0, 0.01, points.shape), rng.random((count, 2))])
    return states.astype(np.float32)


def certain(codes):
    return Mixture(np.ones((len(codes), 1)), codes[:, None], 0 * codes[:, None])


def error(space, states):
    return np.abs(space.decode(certain(space.encode(states))).best() - states).mean()


@pytest.mark.parametrize(
    "space",
    [
        FullSpace(SCALES, 2),
        PCASpace(SCALES, 2, 4),
        KernelPCASpace(SCALES, 2, 4, n_centres=60),
        SpectralSpace(SCALES, 2, 2, n_centres=60),
    ],
    ids=lambda space: space.kind,
)
def test_every_space_round_trips_through_a_file(space):
    file = io.BytesIO()
    np.savez(file, **space.fit(arm(0)).to_arrays())
    file.seek(0)
    loaded, states = load_space(np.load(file)), arm(1)
    codes = loaded.encode(states)
    np.testing.assert_allclose(codes, space.encode(states), atol=1e-4)
    np.testing.assert_array_equal(codes[:, -2:], states[:, -2:])
    assert codes.dtype == np.float32
    assert loaded.scales.shape == codes.shape[1:]
    assert error(loaded, states) < 0.03
    changes = np.random.default_rng(0).normal(size=(3, 8)) * (np.arange(8) < 6)
    ahead, behind = (loaded.encode(states[0] + sign * 1e-4 * changes) for sign in (1, -1))
    expected = (ahead - behind)[:, :-2] / 2e-4
    assert loaded.encode_changes(states[0], changes[:, :6]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("kind", [PCASpace, KernelPCASpace])
def test_decoded_variances_match_sampling(kind):
    space = kind(SCALES, 2, 4).fit(arm(0))
    codes = space.encode(arm(1, 4000))
    spread = (0.05 * space.scales * [1, 2, 1, 3, 1, 2]).astype(np.float32)
    moved = codes + np.random.default_rng(0).normal(0, spread, codes.shape)
    sampled = (space.decode(certain(moved)).means - space.decode(certain(codes)).means).var((0, 1))
    decoded = space.decode(Mixture(np.ones(1), codes[:1], spread[None] ** 2))
    np.testing.assert_allclose(
        decoded.variances[0], sampled + np.pad(space.noise_, (0, 2)), rtol=0.15
    )


def test_latent_axes_keep_limbs_apart():
    limbs = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 500)
    space = PCASpace(np.ones(6, np.float32), 0, 2).fit(np.repeat(limbs, 3, axis=1))
    assert space.gains_.reshape(2, 2, 3).sum(-1).min(1).max() < 1e-4


def test_pca_completion_is_gaussian_conditioning():
    states = arm(0)
    space = PCASpace(SCALES, 2, 3).fit(states)
    loadings, latents = space.decoder_.linear, space.encode(states)[:, :3]
    covariance = loadings.T @ np.cov(latents.T) @ loadings + np.diag(space.noise_)
    mean, hidden = states.mean(0), arm(1, 5)
    hidden[:, 4:6] = np.nan
    gain = np.linalg.solve(covariance[:4, :4], covariance[:4, 4:])
    expected = hidden.copy()
    expected[:, 4:6] = mean[4:6] + (hidden[:, :4] - mean[:4]) @ gain
    np.testing.assert_allclose(space.complete(hidden, temperature=1), expected, atol=1e-3)


@pytest.mark.parametrize("embedding", ["isomap", "lle", "laplacian"])
def test_spectral_space_beats_pca_of_the_same_size(embedding):
    pca = PCASpace(SCALES, 2, 2).fit(arm(0))
    spectral = SpectralSpace(SCALES, 2, 2, embedding, n_centres=60).fit(arm(0))
    states = arm(1, 100)
    assert error(spectral, states) < 0.8 * error(pca, states)
    hidden = np.where(np.arange(8) < 2, np.nan, states)
    misses = [np.abs(space.complete(hidden) - states).mean() for space in (spectral, pca)]
    assert misses[0] < 0.8 * misses[1]


def test_an_unknown_embedding_is_named():
    with pytest.raises(ValueError, match="not tsne"):
        SpectralSpace(SCALES, 2, 2, "tsne").fit(arm(0))

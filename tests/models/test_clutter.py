import numpy as np
import pytest

from kinemix.models.clutter import CCA, RCA


@pytest.fixture
def scenes():
    """Chunklets of two weak signals under four strong clutter sources, mixed; and the signals."""
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(600, 1, 2)).repeat(3, 1)
    sources = np.concatenate([signals, 5 * rng.normal(size=(600, 3, 4))], -1)
    return (sources + 0.1 * rng.normal(size=sources.shape)) @ rng.normal(size=(6, 6)) + 3, signals


@pytest.mark.parametrize("kind", [RCA, CCA])
def test_the_kept_directions_hold_the_signal(kind, scenes):
    X, signals = scenes
    kept = kind(n_components=2, ridge=1e-6).fit(X).transform(X[:, 0])
    residual = np.linalg.lstsq(kept, signals[:, 0])[1]
    assert (residual / len(X) < 0.03).all()


def test_rca_whitens_the_variation_within_chunklets(scenes):
    X, _ = scenes
    mapped = RCA(ridge=0).fit(X).transform(X)
    within = (mapped - mapped.mean(1, keepdims=True)).reshape(-1, 6)
    np.testing.assert_allclose(within.T @ within / len(within), np.eye(6), atol=1e-6)


def test_cca_finds_the_cosines_of_the_principal_angles(scenes):
    X = scenes[0][:, :2]
    first, second = (np.linalg.qr(view - view.mean(0))[0] for view in X.swapaxes(0, 1))
    cosines = np.linalg.svd(first.T @ second, compute_uv=False)
    np.testing.assert_allclose(CCA(ridge=0).fit(X).ratios_, cosines**2, atol=1e-6)


@pytest.mark.parametrize("X", [np.ones((5, 3)), np.ones((5, 1, 3)), np.full((5, 2, 3), np.nan)])
def test_anything_but_chunklets_is_refused(X):
    with pytest.raises(ValueError, match="chunklets"):
        RCA().fit(X)

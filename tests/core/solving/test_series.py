import numpy as np
import pytest

from kinemix.core.solving.series import Series

TIME = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.05, 40))


def whole():
    series = Series()
    series.advance(TIME, len(TIME))
    return series


def test_without_jumps_following_is_the_posterior_of_a_random_walk():
    rng = np.random.default_rng(1)
    values, precisions = rng.uniform(-0.5, 0.5, (40, 1, 2)), rng.choice([0, 0.3, 1], (40, 1))
    steps = np.diff(np.eye(40), axis=0) / (2 * np.sqrt(np.diff(TIME)))[:, None]
    dense = np.linalg.solve(steps.T @ steps + np.diag(precisions[:, 0]), precisions * values[:, 0])
    np.testing.assert_allclose(whole().follow("x", values, precisions, 2)[:, 0], dense, atol=1e-5)


@pytest.mark.parametrize("live", [False, True])
def test_a_step_is_followed_at_once_and_noise_is_not(live):
    truth = np.repeat([0.0, 20], 20)[:, None, None] + np.zeros(9)
    values, series = np.random.default_rng(2).normal(truth), Series()
    followed = []
    for rows in np.split(np.arange(40), 40 if live else 1):
        series.advance(TIME[rows], len(rows))
        followed += [*series.follow("x", values[rows], np.ones((len(rows), 1)), 1)]
    assert np.abs(followed[20] - 20).max() < 3
    assert np.diff(followed[25:], axis=0).std() < 0.25 * np.diff(values[25:], axis=0).std()


def test_rows_that_come_again_change_nothing():
    values, series = np.random.default_rng(3).normal(0, 0.1, (40, 2, 3)), Series()

    def filtered(series, values):
        ones = np.ones(values.shape[:2])
        return [
            series.soften("a", values, 0.1),
            series.follow("b", values, ones, 1),
            series.trail("c", values, 0.1 * ones),
            series.apart("d", values[..., 0] > 0.1).min(0),
        ]

    series.advance(TIME[:30], 15)
    filtered(series, values[:30])
    series.advance(TIME[15:], 25)
    for part, once in zip(filtered(series, values[15:]), filtered(whole(), values), strict=True):
        np.testing.assert_allclose(part, once[15:])

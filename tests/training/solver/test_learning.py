import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from kinemix.core.body.skeleton import HIPS
from kinemix.core.progress import Progress
from kinemix.core.solving.weights import Weights, learned
from kinemix.training.mocap.clips import Clip
from kinemix.training.solver import learning
from kinemix.training.solver.footage import films
from tests.takes import evidence_of, performance


def example(rows, **options):
    evidence = evidence_of(performance(), rows, **options)
    return learning.Example(evidence, performance().joints()[rows])


def test_logistic_regression_finds_the_coefficients_and_keeps_their_signs():
    rng = np.random.default_rng(0)
    table = np.c_[np.ones(20000), rng.normal(size=(20000, 3))]
    labels = rng.random(20000) < expit(table @ [0.5, 1, -1, 0.3])
    found = learning.logistic_regression(table, labels, [0.0] * 4)
    assert found == pytest.approx([0.5, 1, -1, 0], abs=0.07)


def test_the_search_finds_weights_that_lower_the_loss(monkeypatch):
    best = {"planted": 2 * learned().planted, "calm": learned().calm / 2}
    monkeypatch.setattr(learning.Example, "solved", lambda self, weights: weights)
    monkeypatch.setattr(
        learning, "loss", lambda w, _: sum(np.log(getattr(w, n) / v) ** 2 for n, v in best.items())
    )
    found = learning.fit_terms([learning.Example(None, None)], learned(), 200, Progress())
    assert [getattr(found, name) for name in best] == pytest.approx(list(best.values()), rel=0.05)


def test_the_loss_prefers_the_cleaner_take():
    clean, noisy = (example(slice(60, 120), noise=noise) for noise in (0.3, 2))
    losses = [learning.loss(one.solved(learned()), one) for one in (clean, noisy)]
    assert losses[0] < losses[1] - 1


def test_the_spread_is_fitted_to_the_errors():
    used, rng = learned(), np.random.default_rng(0)
    track = example(slice(60, 260)).solved(used)
    model = rng.uniform(0.005, 0.03, (200, 22, 1)) * np.ones(3)
    track.poses.spread[:, 0] = np.hypot(used.spread * model, used.unmodelled)
    errors = rng.normal(size=model.shape) * np.hypot(2 * model, 0.02)
    errors[:, HIPS] *= 0
    truth = learning.Example(
        track.evidence, track.joints + errors @ track.poses.view.swapaxes(1, 2)
    )
    found = learning.fit_spread([(track, truth)], used, used)
    assert found.spread == pytest.approx(2, rel=0.15)
    assert found.unmodelled == pytest.approx(0.02, rel=0.25)


def test_weights_survive_their_file(tmp_path):
    replace(learned(), calm=3.0).save(tmp_path / "w.json")
    assert Weights(**json.loads((tmp_path / "w.json").read_text())) == replace(learned(), calm=3.0)


def test_films_keep_the_person_in_the_picture():
    for film in films([Clip("a", "one", "", performance())], [], 5):
        assert film.truth()["valid"].all()

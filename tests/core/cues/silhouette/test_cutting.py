from itertools import product

import numpy as np
import pytest

from kinemix.core.cues.silhouette import cutting


@pytest.mark.parametrize("shape", [(9, 1), (1, 9)])
@pytest.mark.parametrize("seed", range(5))
def test_the_cut_of_a_line_is_the_best_of_all_labellings(shape, seed):
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 4, shape).astype(np.float32)
    grey = rng.integers(0, 120, shape, np.uint8)
    planes = np.array([grey] * 3)
    bonds = 0.7 + 9 / (1 + (np.diff(grey.ravel().astype(float)) / 17) ** 2)
    labellings = np.array(list(product((0, 1), repeat=9)))
    best = labellings[(labellings @ odds.ravel() - np.abs(np.diff(labellings)) @ bonds).argmax()]
    assert cutting.cut(odds, planes, planes, np.zeros_like(odds)).ravel().tolist() == best.tolist()


def test_noisy_evidence_is_cut_along_the_edges():
    disc = np.hypot(*(np.indices((60, 60)) - 30)) < 18
    planes = np.array([np.where(disc, 200, 60)] * 3, np.uint8)
    odds = (disc - 0.5 + np.random.default_rng(0).normal(0, 1, disc.shape)).astype(np.float32)
    assert ((odds > 0) != disc).mean() > 0.25
    assert (cutting.cut(odds, planes, 0 * planes, np.ones_like(odds)) != disc).mean() < 0.005

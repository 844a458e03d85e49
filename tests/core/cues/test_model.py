from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.cues.model import PoseModel
from kinemix.core.descriptors import landmarks
from kinemix.core.errors import KinemixError
from kinemix.core.files import ASSETS
from kinemix.models.learned import LearnedBasis
from tests.damage import damage_arrays


@pytest.mark.parametrize("cue", ["landmarks", "silhouette", "hog"])
@pytest.mark.parametrize("name", ["bme", "kbme"])
def test_every_shipped_model_survives_a_file_of_its_own(cue, name, tmp_path):
    model = PoseModel.load(cue, name)
    model.save(tmp_path / "copy.npz")
    descriptor = model.basis.arrays["centre"]
    copy = PoseModel.load(None, tmp_path / "copy.npz")
    assert copy.cue == cue
    assert copy.predict(descriptor).means == pytest.approx(
        model.predict(descriptor).means, abs=1e-4
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "format version 3"),
        ({"skeleton": ["Hips"]}, "another skeleton"),
        ({"cue": "hog"}, "for the hog cue, not for landmarks"),
        ({"cue": "sonar"}, "sonar"),
        ({"digest": "0"}, "another basis"),
        ({"experts.offset": np.zeros(3)}, "damaged"),
        ({"experts.table_step": np.array(np.inf)}, "no training gives"),
        ({"experts.parts.owners": np.full(110, 10**9)}, "divided in another way"),
        ({"cue": np.array([{}], object)}, "damaged"),
    ],
)
def test_a_mismatched_model_is_refused_by_name(change, message, tmp_path):
    np.savez(tmp_path / "mine.npz", **{**np.load(ASSETS / "landmarks.bme.npz"), **change})
    with pytest.raises(KinemixError, match=rf"mine\.npz.*{message}"):
        PoseModel.load("landmarks", tmp_path / "mine.npz")


def test_a_model_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "mine.npz").write_bytes((ASSETS / "landmarks.bme.npz").read_bytes()[:100_000])
    with pytest.raises(KinemixError, match=r"mine\.npz is damaged"):
        PoseModel.load(None, tmp_path / "mine.npz")


@pytest.mark.parametrize("cue", ["silhouette", "hog"])
def test_a_changed_model_is_refused_or_predicts(cue, tmp_path):
    sound = PoseModel.load(cue, "kbme")
    sound.save(path := tmp_path / "mine.npz")
    arrays, rng, used = dict(np.load(path)), np.random.default_rng(0), 0
    for _ in range(25):
        damaged, change = damage_arrays(arrays, rng)
        np.savez(path, **damaged)
        try:
            model = PoseModel.load(None, path)
        except KinemixError:
            continue
        used += 1
        mixture = model.space.decode(model.predict(sound.basis.arrays["centre"]))
        assert np.isfinite([mixture.means, mixture.variances]).all(), change
    assert 0 < used < 25


def test_a_version_1_model_ignores_what_the_descriptor_has_gained(tmp_path):
    model, size = PoseModel.load("landmarks", "kbme"), landmarks.FIRST_SIZE
    inputs = ("centre", "scale", "in")
    basis = LearnedBasis(
        {name: a[:size] if name in inputs else a for name, a in model.basis.arrays.items()}
    )
    rates = {
        name: array[:size] if name.removeprefix("rates.") in inputs else array
        for name, array in model.arrays.items()
        if name.startswith("rates.")
    }
    old = replace(model, basis=basis, arrays=rates)
    old.save(tmp_path / "old.npz")
    np.savez(tmp_path / "old.npz", **{**np.load(tmp_path / "old.npz"), "version": 1})
    descriptor = np.random.default_rng(0).normal(0, 0.1, landmarks.SIZE).astype(np.float32)
    loaded = PoseModel.load("landmarks", tmp_path / "old.npz")
    means = old.predict(descriptor[:size]).means
    assert loaded.predict(descriptor).means == pytest.approx(means, abs=1e-3)
    pose = old.space.decode(old.predict(descriptor[:size])).best()
    rates = old.rates(descriptor[:size], pose)
    assert loaded.rates(descriptor, pose) == pytest.approx(rates, abs=1e-3)

import numpy as np
import pytest

from kinemix.core import cores
from kinemix.core.cues.landmarks import blazepose, preparing, quantising
from kinemix.core.cues.landmarks.blazepose import PEAKED, PoseNetworks
from kinemix.core.cues.landmarks.networks import LANDMARKER
from kinemix.training.synthesis.demo import Demo


@pytest.fixture(scope="module")
def pictures():
    demo = Demo()
    return [demo.frame(index).image for index in range(100, 500, 40)]


def whole(picture):
    height, width = picture.shape[:2]
    return np.array([width / 2, height / 2, width])


def test_eight_bits_find_what_floats_find(networks, pictures, monkeypatch):
    quick = PoseNetworks.load(networks)
    monkeypatch.setattr(blazepose, "prepared", preparing.exact)
    exact, apart = PoseNetworks.load(networks), []
    for picture in pictures:
        for region in exact.detector(picture, whole(picture), least=0.6)[:1]:
            found = quick.detector(picture, whole(picture))[0]
            assert found.distance(region) < 0.06
            assert found.score == pytest.approx(region.score, abs=0.08)
            one, other = (each.landmarker(picture, region).points for each in (quick, exact))
            apart.append(256 * np.hypot(*(one - other)[PEAKED, :2].T) / region.side)
    assert len(apart) >= 4
    assert 0 < np.median(apart) < 0.8  # pixels of the crop


def test_the_result_does_not_depend_on_a_free_core(networks, pictures, monkeypatch):
    (detector, landmarker), results = PoseNetworks.load(networks), []
    for spare in (False, True):
        monkeypatch.setattr(cores, "spare", lambda spare=spare: spare)
        region = detector(pictures[0], whole(pictures[0]), least=0.1)[0]
        results.append(landmarker(pictures[0], region).points)
    np.testing.assert_array_equal(*results)


def test_the_result_is_kept_unless_it_is_damaged_or_cannot_be(networks, tmp_path, monkeypatch):
    made = iter([b"first", b"second", b"third"])
    monkeypatch.setattr(quantising, "quantise", lambda *_: next(made))
    monkeypatch.setattr(preparing, "cache_folder", lambda: tmp_path)
    assert [preparing.prepared(networks / LANDMARKER) for _ in range(2)] == [b"first"] * 2
    (store,) = tmp_path.iterdir()
    store.write_bytes(store.read_bytes()[:-1])
    assert preparing.prepared(networks / LANDMARKER) == b"second"
    monkeypatch.setattr(preparing, "cache_folder", lambda: store / "no folder")
    assert preparing.prepared(networks / LANDMARKER) == b"third"

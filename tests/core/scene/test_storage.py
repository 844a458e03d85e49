import gc
import mmap
import threading

import numpy as np
import pytest

from kinemix.core.errors import KinemixError
from kinemix.core.scene import storage
from kinemix.core.solving.solve import solve
from tests.takes import evidence_of, performance


@pytest.fixture
def folder(monkeypatch, tmp_path):
    """Where arrays of any size but 0 now go."""
    monkeypatch.setattr(storage, "_LARGE", 1)
    monkeypatch.setattr(storage, "_RESIDENT", 0.002)
    monkeypatch.setattr(storage, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


def test_a_take_in_files_is_solved_as_one_in_memory(request):
    usual = solve(evidence_of(performance(), slice(50, 150)))
    request.getfixturevalue("folder")
    mapped = solve(evidence_of(performance(), slice(50, 150)))
    assert isinstance(mapped.hypotheses.base.base.obj, mmap.mmap)
    for name, array in vars(usual.poses).items():
        assert np.array_equal(getattr(mapped.poses, name), array), name


def test_nothing_is_left_of_an_array_that_is_gone(folder):
    before = set(threading.enumerate())
    array = storage.zeros((1000, 3), np.float32)
    assert not array.any()
    started = set(threading.enumerate()) - before
    del array
    gc.collect()
    for thread in started:
        thread.join(10)
        assert not thread.is_alive()
    assert not list(folder.iterdir())


def test_a_folder_that_cannot_be_used_is_named(folder):
    folder.write_text("in the way")
    with pytest.raises(KinemixError, match=r"needs room in .*cache"):
        storage.zeros((10,), np.float32)

from types import SimpleNamespace

import numpy as np

from kinemix.core.scene import storage
from kinemix.core.tracking.shelf import Shelf


def shelf_of(times):
    shelf = Shelf()
    for time in times:
        shelf.add(time, {"pair": np.array([time, -time], np.float32), "flag": np.True_})
    return shelf


def test_rows_go_to_their_times_and_leave_gaps_alone(monkeypatch):
    monkeypatch.setattr(storage, "_LARGE", 200)  # so that it grows into files
    time = np.arange(100.0)
    kept = (time % 7 > 0) & (time < 90)
    shelf = shelf_of(time[kept])
    target = SimpleNamespace(**shelf.room(100))
    shelf.copy_to(target, time)
    np.testing.assert_array_equal(target.flag, kept)
    np.testing.assert_array_equal(target.pair, np.c_[time, -time] * kept[:, None])


def test_rows_between_get_the_nearest():
    shelf = shelf_of([2.0, 5.0, 8.0])
    target = SimpleNamespace(**shelf.room(10))
    Shelf().copy_to(target, np.arange(10.0), between=True)
    shelf.copy_to(target, np.arange(10.0), between=True)
    assert target.pair[:, 0].tolist() == [0, 0, 2, 2, 5, 5, 5, 8, 8, 0]

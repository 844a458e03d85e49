import numpy as np

from kinemix.app.studio.guidance import DURATION, Guidance
from kinemix.core.scene.status import Status


def advice(status_at, seconds):
    guidance = Guidance()
    return [guidance.advise(time, status_at(time)) for time in np.arange(0, seconds, 0.1)]


def test_asks_at_once_for_an_empty_room():
    assert advice(lambda _: Status.LEARNING, 1)[0].startswith("Step out")


def test_blink_of_the_tracker_gets_no_advice():
    assert not any(advice(lambda t: Status.NOBODY if t % 2 < 0.3 else Status.TRACKED, 60))


def test_someone_seated_is_told_once():
    steady = advice(lambda _: Status.NOT_A_PERSON, 600)
    fitful = advice(lambda t: Status.NOT_A_PERSON if t % 4 < 3 else Status.TRACKED, 100)
    for said in (steady, fitful):
        assert 0 < np.flatnonzero(said).max() / 10 < DURATION + 1

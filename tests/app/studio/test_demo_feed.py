import time
from itertools import islice

from kinemix.app.studio import demo_feed
from kinemix.app.studio.demo_feed import DemoFeed


def test_a_tracker_that_is_held_up_still_sees_the_empty_room(monkeypatch):
    delay = [0]
    monkeypatch.setattr(demo_feed, "perf_counter", lambda: time.perf_counter() + delay[0])
    frames = iter(DemoFeed(lambda: True))
    first = next(frames)
    delay[0] = 8
    for frame in islice(frames, 2):
        assert 0 < frame.time < 1
        assert (frame.image == first.image).all()

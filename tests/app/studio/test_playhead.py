import numpy as np
import pytest

from kinemix.app.studio.playhead import Playhead


@pytest.fixture
def playhead():
    now = [0.0]
    playhead = Playhead(lambda: now[0])
    playhead.times = np.arange(41) / 10

    def run(seconds):
        now[0] += seconds
        playhead.tick()
        return playhead.row

    playhead.run = run
    return playhead


def test_plays_at_its_speed_and_not_while_paused(playhead):
    assert playhead.run(1) == 0
    playhead.toggle()
    playhead.speed = 0.5
    assert playhead.run(1) == 5


def test_a_pause_between_moves_loses_no_time(playhead):
    playhead.toggle()
    playhead.pause = 0.25
    assert [playhead.run(0.1) for _ in range(7)] == [0, 0, 3, 3, 3, 6, 6]


def test_loops_between_in_and_out(playhead):
    for time, mark in ((1, playhead.mark_in), (2, playhead.mark_out)):
        playhead.seek(time)
        mark()
    playhead.toggle()
    assert playhead.span == (1, 2)
    assert [playhead.run(0.6) for _ in range(3)] == [16, 10, 16]


def test_stops_at_the_end_without_loop_and_restarts(playhead):
    playhead.toggle_loop()
    playhead.toggle()
    assert (playhead.run(9), playhead.playing) == (40, False)
    playhead.toggle()
    assert playhead.row == 0


def test_waits_for_the_tracker(playhead):
    playhead.growing = True
    playhead.toggle()
    assert playhead.run(9) == 40
    playhead.times = np.arange(81) / 10
    assert playhead.run(1) == 50


def test_in_point_after_the_out_point_replaces_it(playhead):
    playhead.step(10)
    playhead.mark_out()
    playhead.step(10)
    playhead.mark_in()
    assert playhead.span == (2, 4)


def test_excerpt_plays_from_its_own_first_frame(playhead):
    playhead.times += 100
    playhead.playing = True
    assert playhead.run(1) == 10

"""When and where the cue is asked to look, on scripted people."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from kinemix.core.cues.region import Region
from kinemix.core.people.budget import InferenceBudget
from kinemix.core.people.keyframes import BALANCED
from kinemix.core.people.live import LiveFollower
from tests.actors import (
    RATE,
    WRIST,
    Actor,
    ScriptedCue,
    clothes,
    keys_of,
    record,
    strolling,
)


def test_calm_motion_takes_few_looks_and_fast_motion_enough():
    def wave(time):
        return 0.15 * math.sin(2 * math.pi * 1.5 * (time - 8)) * (8 < time < 12)

    cue = ScriptedCue(actor := Actor(lambda t: 200 + 20 * t, clothes(0), wave=wave))
    keys = keys_of(*record(cue, 12))
    times, wanted = np.array([key.time for key in keys]), np.arange(8.7, 11.8, 1 / RATE)
    assert sum(2 < time < 8 for time in cue.looks) <= 6 / BALANCED.calm + 1
    found = CubicSpline(times, [key.keypoints[WRIST, 1] for key in keys])(wanted)
    true = [actor.keypoints(time)[WRIST, 1] for time in wanted]
    assert np.abs(found - true).max() < BALANCED.tolerance * actor.side


def test_endless_fast_motion_stays_within_the_budget():
    cue = ScriptedCue(Actor(strolling(320), clothes(0), wave=lambda t: 0.2 * math.sin(25 * t)))
    (person,) = record(cue, 40)
    assert person.duration > 39.9
    assert len(cue.looks) < 1.05 * (BALANCED.savings + 40 * BALANCED.rate)


@pytest.mark.parametrize("turns", [0.7, -1.5], ids=["cartwheel", "somersault"])
def test_the_region_turns_with_the_body(turns):
    def roll(time):
        return math.tau * np.clip(max(time - 1, 0) * turns, -1, 1)

    actor = Actor(lambda t: 200 + 60 * t, clothes(0), roll=roll)
    (person,) = record(ScriptedCue(actor), 3.5)
    (tracklet,) = person.tracklets
    assert min(key.quality for key in tracklet.keys) > 0.8
    rolls = np.unwrap([key.region.roll for key in tracklet.keys])
    assert rolls[-1] == pytest.approx(math.copysign(math.tau, turns))


@pytest.mark.parametrize("degrees", [90, 180, -135])
def test_a_region_that_has_locked_onto_a_wrong_roll_recovers(degrees):
    actor = Actor(strolling(320), clothes(0), roll=lambda t: math.radians(degrees) * (t > 1))
    follower = LiveFollower(ScriptedCue(actor))
    for frame in follower.cue.frames(1.5):
        follower.step(frame, {})
    assert follower.followed[0].last.quality > 0.8
    recorded = keys_of(*record(ScriptedCue(actor), 3))
    assert min(key.quality for key in recorded if key.time > 1.2) > 0.8


def test_a_gap_is_tracked_from_both_ends():
    actor = Actor(strolling(320), clothes(0), lambda t: not 2.01 < t < 2.99)
    (person,) = record(ScriptedCue(actor), 5)
    before, after = person.tracklets
    assert (before.end, after.start) == pytest.approx((2, 3), abs=0.07)


def test_live_no_frame_takes_more_than_two_people_s_looks():
    cue = ScriptedCue(*(Actor(strolling(80 + 160 * n, 20), clothes(n), side=150) for n in range(4)))
    follower, most = LiveFollower(cue), 0
    for frame in cue.frames(4):
        cue.looks.clear()
        follower.step(frame, {})
        most = max(most, len(cue.looks) * (frame.time > 1))
    assert len(follower.followed) == 4
    assert 1 < most <= 3  # the third is the search's


@given(st.lists(st.floats(0, 0.5), min_size=1, max_size=60))
def test_a_budget_never_grants_more_than_it_has_earned(steps):
    budget, granted = InferenceBudget(3.0, 5.0), 0
    for time in np.cumsum(steps):
        budget.earn(time)
        if budget.saved >= 1:
            budget.spend()
            granted += 1
        assert granted <= 5 + 3 * time + 1e-9
        assert 0 <= budget.saved <= 5


@given(st.floats(-3.1, 3.1), st.floats(-3, 3), st.floats(0, 1))
def test_a_region_turns_the_short_way_and_keeps_its_size(roll, turn, share):
    start = Region.of(np.array([10.0, 20.0]), 100, roll)
    between = start.towards(start.moved(np.array([8.0, 0.0]), turn), share)
    assert start.turn_to(between) == pytest.approx(share * turn, abs=1e-9)
    assert (*between.centre, between.side) == pytest.approx((10 + 8 * share, 20, 100))
    assert between.matrix() @ [0.5, 0.1, 1] == pytest.approx(between.rim)

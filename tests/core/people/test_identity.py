"""Who is who, and whom a take is about, on scripted people."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemix.core.cues.appearance import PARTS
from kinemix.core.people.gallery import gallery_distance
from kinemix.core.people.live import LiveFollower
from kinemix.core.people.selection import LiveSelection, main_person, plausible_people
from tests.actors import PICTURE, Actor, ScriptedCue, clothes, keys_of, record, strolling


def during(*spans):
    return lambda time: any(start <= time < end for start, end in spans)


def follows(person, actor):
    return all(key.region.centre[0] == pytest.approx(actor.x(key.time)) for key in keys_of(person))


def followed_live(cue, seconds, number=None, successors=True):
    """For each frame, the id of whoever is followed and in view, or 0."""
    follower, selection, ids = LiveFollower(cue), LiveSelection(number, successors), []
    for frame in cue.frames(seconds):
        follower.step(frame, {})
        known = plausible_people(follower.identities.people, len(PICTURE))
        chosen = selection.update(known, frame.time)
        ids.append(chosen.id if chosen and chosen.tracklets[-1].open else 0)
    return np.array(ids)


@pytest.mark.parametrize("dressed_alike", [False, True])
def test_two_who_cross_are_not_exchanged(dressed_alike):
    front = Actor(lambda t: 120 + 100 * t, clothes(0))
    behind = Actor(lambda t: 520 - 100 * t, clothes(0 if dressed_alike else 1), side=180)
    first, second = record(ScriptedCue(front, behind), 4)
    assert follows(first, front)
    assert follows(second, behind)
    assert min(first.duration, second.duration) > 3


def test_visitors_are_counted_and_one_who_returns_is_not():
    visits = [[(0, 2), (15, 17)], [(5, 7)], [(10, 12)]]
    actors = [Actor(strolling(320), clothes(n), during(*spans)) for n, spans in enumerate(visits)]
    people = record(ScriptedCue(*actors), 18)
    spans = [[(t.start, t.end) for t in person.tracklets] for person in people]
    assert len(spans) == 3
    for found, true in zip(spans, visits, strict=True):
        assert np.array(found) == pytest.approx(np.array(true), abs=0.12)


@pytest.mark.parametrize(("seed", "count"), [(0, 1), (1, 2)])
def test_across_a_cut_only_appearance_counts(seed, count):
    before = Actor(strolling(320), clothes(0), during((0, 2)))
    after = Actor(strolling(320 if seed else 100), clothes(seed), during((2, 4)))
    people = record(ScriptedCue(before, after), 4, cuts=[2])
    assert len(people) == count
    assert [t.shot for person in people for t in person.tracklets] == [0, 1]


def test_a_poster_is_nobody_but_somebody_who_stops_stays_a_person():
    poster = Actor(lambda _: 100, clothes(0), side=150)
    visitor = Actor(lambda t: 300 + 60 * min(t, 1), clothes(1), side=120)
    (person,) = record(ScriptedCue(poster, visitor), 12)
    assert follows(person, visitor)
    assert person.duration > 11.5
    assert not record(ScriptedCue(poster), 12)


def test_a_frozen_subject_who_fills_the_picture_is_a_person():
    assert len(record(ScriptedCue(Actor(lambda _: 320, clothes(0), side=340)), 6)) == 1


@pytest.mark.parametrize(
    "minor",
    [
        {"side": 120.0},
        {"present": during((0, 2))},
        {"x": lambda t: 120 + 40 * min(t, 1)},
    ],
    ids=["size", "presence", "movement"],
)
def test_the_main_person_is_chosen_by(minor):
    other = Actor(**{"x": lambda t: 150 + 40 * np.sin(2 * t), "colours": clothes(0)} | minor)
    main = Actor(lambda t: 480 + 40 * np.sin(2 * t), clothes(1), during((0.7, 9)))
    people = record(ScriptedCue(other, main), 8)
    assert follows(people[0], other)
    assert main_person(people) is people[1]


@pytest.mark.parametrize(("successors", "expected"), [(True, 2), (False, 0)])
def test_live_a_newcomer_takes_over_only_as_a_successor(successors, expected):
    actors = [Actor(strolling(320), clothes(n), during((5 * n, 5 * n + 3))) for n in range(2)]
    ids = followed_live(ScriptedCue(*actors), 8, successors=successors)
    assert set(ids[:85]) == {1}
    assert set(ids[-60:]) == {expected}


def test_live_a_bystander_never_takes_over_and_the_first_is_known_again():
    first = Actor(strolling(160), clothes(0), during((0, 3), (7, 11)))
    ids = followed_live(ScriptedCue(first, Actor(strolling(480), clothes(1), side=150)), 11)
    assert set(ids[110:200]) == {0}
    assert set(ids[-60:]) == {ids[30]} != {0}


def test_live_a_poster_gives_way():
    poster = Actor(lambda _: 100, clothes(0), side=150)
    ids = followed_live(ScriptedCue(poster, Actor(strolling(400), clothes(1), during((4, 9)))), 8)
    assert set(ids[60:115]) == {0}
    assert set(ids[-60:]) == {2}


@given(st.integers(0, 1000), st.integers(0, len(PARTS) - 1))
def test_one_part_tells_people_apart_and_a_few_misses_do_not(seed, part):
    rng = np.random.default_rng(seed)
    first, second = clothes(seed) + rng.normal(0, 1.5, (2, 30, len(PARTS), 3))
    second[::10] = rng.uniform(0, 70, second[::10].shape)
    assert gallery_distance(first, second) == gallery_distance(second, first) < 0.5
    second[:, part] += 25
    assert gallery_distance(first, second) > 1
    second[:, part] = np.nan
    assert gallery_distance(first, second) < 0.5


def test_a_passer_by_who_turns_up_where_somebody_vanished_does_not_keep_their_name():
    hidden = Actor(strolling(320, 20), clothes(0), during((0, 2), (3.3, 6)))
    similar = clothes(0) + np.eye(len(PARTS), 3, dtype=np.float32) * 40
    passer = Actor(lambda t: 320 + 60 * (t - 2), similar, during((2.4, 6)))
    first, second = record(ScriptedCue(passer, hidden), 6)
    assert follows(first, hidden)
    assert follows(second, passer)
    assert len(first.tracklets) == 2

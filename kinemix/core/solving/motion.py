"""Everybody's motion in a known world, solved part by part so that memory stays bounded.

A part starts from the last two rows of the one before, so its Gauss-Newton steps wait their turn.
What comes before and after them runs on other threads, whose timing changes no result.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import numpy as np

from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.poses import Poses
from kinemix.core.solving.contacts import Contacts
from kinemix.core.solving.minima import search_minima
from kinemix.core.solving.points import moved_to
from kinemix.core.solving.problem import Problem
from kinemix.core.solving.runs import parts, runs
from kinemix.core.solving.samples import World
from kinemix.core.solving.stretch import Setting, Stretch
from kinemix.core.solving.weights import Weights

_OVERLAP = 1.5  # seconds beyond each part of a long run that are solved with it, and then again
_QUEUED = 3  # parts in each stage of the work

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Part:
    person: int
    run: range
    rows: range  # whose poses it gives
    stretch: Stretch  # those rows, with two before and the overlap after, as far as the run goes


@dataclass(frozen=True)
class _Task:
    part: Part
    setting: Setting
    contacts: Contacts
    problem: Problem


def smooth_parts(evidences: Sequence[Evidence], weights: Weights, pool: Executor) -> Iterator[Part]:
    """The parts in order. The first ones are begun at once, as they need no world."""

    def smoothed(job: tuple[int, range, range]) -> Part:
        person, run, rows = job
        time = evidences[person].sightings.time
        stop = min(np.searchsorted(time, time[rows[-1]] + _OVERLAP), run.stop)
        wider, seam = range(max(rows.start - 2, run.start), stop), rows[-2:]
        knots = seam if rows.stop < run.stop else ()
        return Part(person, run, rows, Stretch.of(evidences[person], run, wider, knots, weights))

    jobs = (
        (person, run, rows)
        for person, evidence in enumerate(evidences)
        for run in runs(evidence.sightings)
        for rows in parts(evidence.sightings.time, run)
    )
    return _map_ahead(pool, smoothed, jobs)


def solve_parts(
    smoothed: Iterable[Part], world: World, steps: Collection[str], pool: Executor
) -> Iterator[tuple[Part, Poses]]:
    """Each part with the poses of its `rows`."""

    def set_up(part: Part) -> _Task:
        stretch = part.stretch
        setting = world.setting(part.person, stretch.evidence.sightings.shot[part.run.start])
        contacts = stretch.contacts(setting)
        return _Task(part, setting, contacts, stretch.problem(setting, contacts, steps))

    def finish(solved: tuple[_Task, np.ndarray]) -> tuple[Part, Poses]:
        task, joints = solved
        part, poses = task.part, task.part.stretch.poses(task.setting, task.contacts, joints)
        return part, poses[part.rows.start - part.stretch.rows.start :][: len(part.rows)]

    return _map_ahead(pool, finish, _in_turn(_map_ahead(pool, set_up, smoothed), steps))


def _in_turn(tasks: Iterable[_Task], steps: Collection[str]) -> Iterator[tuple[_Task, np.ndarray]]:
    """Each task with its solved joints [K, J + 1, 3]."""
    seam = np.zeros(0)
    for task in tasks:
        part, problem = task.part, task.problem
        if part.rows.start > part.run.start:
            problem.joints[:2], problem.held = moved_to(problem.joints[:2], seam), [0, 1]
        joints = problem.solve()
        if "jumps" in steps or "sampling" in steps:
            joints = replace(problem, joints=search_minima(problem, joints, steps)).solve((1,))
        seam = joints[np.isin(part.stretch.knots.rows[part.stretch.inner], part.rows[-2:])]
        yield task, joints


def _map_ahead(
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `pool.map`, but never more than `_QUEUED` results ahead of its reader."""
    futures = (pool.submit(function, item) for item in items)
    queue = deque(islice(futures, _QUEUED))

    def results() -> Iterator[Result]:
        while queue:
            yield queue.popleft().result()
            queue.extend(islice(futures, 1))

    return results()

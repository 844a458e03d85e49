"""Which figures of the foreground are people."""

from collections.abc import Callable

import numpy as np

from kinemix.core.cues.silhouette.figures import Figure
from kinemix.core.scene.status import Status

_TRAVEL = 3.0  # pixels that a figure must travel, so that a chair that was put down does not count
_SLIMMEST = 0.05  # area over the frame's height squared; a person seen from the side has 0.07
_SCRAP = 0.3  # of the largest figure's area; a smaller one must move to count
_STRIKES = 10  # background updates for which a sliver of somebody else may pass for a person
_GHOST_STRIKES = 4  # that one update as a gap in the background counts for
_MERGED = 1.2  # touching figures with less than this times one's own area are parts of that one
_MEMORY = 0.3  # seconds over which the odds of being a whole person are averaged
_BELIEVED, _DISBELIEVED = -0.5, -3.5  # log odds; the gap keeps the answer from flickering


def admit(figures: list[Figure], is_ghost: Callable[[Figure], bool], at_start: bool) -> bool:
    """Mark the new people among `figures`, if any. They must move, except `at_start`."""
    largest, any_new = max((figure.area for figure in figures), default=0), False
    for figure in figures:
        if figure.is_person or figure.area < _SLIMMEST * figure.frame[2] ** 2:
            continue
        given = at_start and figure.verdict == Status.TRACKED and figure.area > _SCRAP * largest
        if (given or (figure.convincing and figure.travel > _TRAVEL)) and not is_ghost(figure):
            figure.is_person = any_new = True
    return any_new


def review(figures: list[Figure], is_ghost: Callable[[Figure], bool]) -> None:
    """Dismiss what has turned out to be a gap in the background, or a part of somebody else."""
    touching = [figure for figure in figures if figure.crowded]
    whole = max(touching, key=lambda figure: figure.alone[0], default=None)
    merged = whole and sum(figure.area for figure in touching) < _MERGED * whole.alone[0]
    people = [figure for figure in figures if figure.is_person]
    for figure in people:
        part = figure.crowded and merged and figure is not whole
        unlike = figure.verdict != Status.TRACKED or not figure.believed
        strikes = _GHOST_STRIKES if is_ghost(figure) else int(len(people) > 1 and (part or unlike))
        figure.strikes = figure.strikes + strikes if strikes else 0
        if figure.strikes >= _STRIKES:
            figure.is_person, figure.travel, figure.strikes = False, 0, 0


def believe(figure: Figure, odds: float, elapsed: float) -> None:
    """Decide whether a figure is a whole person, by this frame's log odds and earlier ones."""
    if np.isnan(figure.person_odds):
        figure.person_odds = odds
    figure.person_odds += (odds - figure.person_odds) * elapsed / (elapsed + _MEMORY)
    figure.believed = figure.person_odds > (_DISBELIEVED if figure.believed else _BELIEVED)


def reason(figures: list[Figure]) -> Status:
    """Why the largest moving figure that is no person is not taken for one."""
    strays = [figure for figure in figures if not figure.is_person and figure.travel > _TRAVEL]
    if not strays:
        return Status.NOBODY
    verdict = max(strays, key=lambda figure: figure.area).verdict
    return Status.NOT_A_PERSON if verdict == Status.TRACKED else verdict

"""Which of those who were followed are people, in what order, and whom a video is about."""

from collections.abc import Sequence

from kinemix.core.people.identity import Person
from kinemix.core.people.tracklet import Tracklet

PROBATION = 1.5  # seconds for which somebody may pass for a person without having moved
_BRIEF = 0.6  # seconds in view; less is a false alarm, or the edge of a passer-by
_LIFE_SIZE = 0.6  # of the picture's height: a region this large is the subject, even if frozen
_TOGETHER = 0.5  # seconds within which people count as appearing at once
_GRACE = 1.0  # seconds for which a hidden person is waited for before a newcomer takes over
_OUTSHINES = 1.5  # the factor of prominence at which a first choice is revised


def real_people(people: Sequence[Person], seconds: float, height: int) -> list[Person]:
    """Without posters and false alarms, in order, for a video of that length and pixel height.

    Somebody who never moves is a person only if the video is too short to tell, or if nobody else
    is and they are too large for a picture on the wall.
    """
    lasting = [person for person in people if person.duration >= min(_BRIEF, seconds / 3)]
    sure = [person for person in lasting if person.tracklets[0].sure]
    moving = [p for p in lasting if p.alive or (seconds < 2 * PROBATION and p in sure)]
    return in_order(moving or [person for person in sure if _large(person, height)])


def plausible_people(people: Sequence[Person], height: int) -> list[Person]:
    """The same without look-ahead: newcomers get the benefit of the doubt."""
    alone = not any(person.alive for person in people)
    frozen = [p for p in people if alone and p.tracklets[0].sure and _large(p, height)]
    return [p for p in people if p.alive or _on_probation(p) or p in frozen]


def _on_probation(person: Person) -> bool:
    return person.duration < PROBATION and person.tracklets[-1].convincing


def _large(person: Person, height: int) -> bool:
    return person.tracklets[0].first_region.side > _LIFE_SIZE * height


def in_order(people: Sequence[Person]) -> list[Person]:
    """By appearance; of those who appear together, the largest first."""
    keys, arrival = {}, -float("inf")
    for person in sorted(people, key=lambda person: person.tracklets[0].start):
        first = person.tracklets[0]
        arrival = first.start if first.start - arrival > _TOGETHER else arrival
        keys[person] = arrival, -first.first_region.side
    return sorted(keys, key=keys.__getitem__)


def main_person(people: Sequence[Person]) -> Person:
    """By presence, size and movement."""
    return max(people, key=lambda p: (p.prominence, p.tracklets[0].first_region.side))


class LiveSelection:
    """Whom to follow without look-ahead: person `number` in order, or else the main one.

    With `successors`, a newcomer replaces a main person who has gone. A bystander never does.
    """

    def __init__(self, number: int | None, successors: bool) -> None:
        self._number, self._successors = number, successors
        self._held = False
        self._person: Person | None = None
        self._tracklet: Tracklet | None = None

    def hold(self, person: Person | None) -> None:
        """Follow `person` and nobody else, or with None go back to choosing."""
        self._held = person is not None
        self._remember(person)

    def update(self, people: Sequence[Person], time: float) -> Person | None:
        # A newcomer who proves to be somebody known is merged into them, with their tracklet.
        merged = (person for person in people if self._tracklet in person.tracklets)
        chosen = self._person if self._person in people else next(merged, None)
        if not self._held:
            chosen = self._choose(chosen, people, time)
        self._remember(chosen)
        return chosen

    def _remember(self, person: Person | None) -> None:
        if person:
            self._person, self._tracklet = person, person.tracklets[-1]

    def _choose(
        self, chosen: Person | None, people: Sequence[Person], time: float
    ) -> Person | None:
        if self._number:
            counted = in_order([p for p in people if p.duration > _BRIEF or p.tracklets[-1].open])
            return counted[self._number - 1] if len(counted) >= self._number else None
        present = [person for person in people if person.tracklets[-1].open]
        if chosen is None or (chosen not in present and chosen.duration < _BRIEF):
            return main_person(present) if present else chosen
        if chosen not in present:
            gone = self._successors and time - chosen.tracklets[-1].end > _GRACE
            newcomers = [person for person in present if gone and not person.seen_with(chosen)]
            return main_person(newcomers) if newcomers else chosen
        best = main_person(present)
        tentative = chosen.duration < PROBATION or not chosen.alive
        return best if tentative and best.prominence > _OUTSHINES * chosen.prominence else chosen

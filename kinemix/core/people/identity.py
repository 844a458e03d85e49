"""Who is who: which tracklets show the same person, and whose a detection is."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from kinemix.core.cues.base import WEAK, Detection
from kinemix.core.people.gallery import gallery_distance
from kinemix.core.people.tracklet import Tracklet

_OVERLAP = 0.4  # seconds for which one body can be followed twice before that is noticed
_RECENT = 2.5  # seconds of absence for which a person's place still says who they are
_COVERED = 0.3  # the share of a body within another's box at which the two can be confused
_BETTER = 0.1  # a difference in quality that is more than noise
_OTHER_SHOT = 1.15  # how much more one person's colours may differ across a cut
_STRAY = 0.15  # sides from the predicted place that weigh as much as wholly different clothes
_CLEARLY = 0.5  # a difference in that weighed misfit that is more than noise
_CHANGED, _JUMPED = 1.6, 0.08  # a gallery distance and sides that together mean another body
_WELL_SEEN = 0.7  # a quality below which keypoints miss the body, so that colours differ anyway
_COMPARED = 6  # a person's latest tracklets whose looks are compared with a newcomer's


@dataclass(eq=False)
class Person:
    id: int
    tracklets: list[Tracklet] = field(default_factory=list)  # in order, and never at once

    @property
    def alive(self) -> bool:
        return any(tracklet.alive for tracklet in self.tracklets)

    @property
    def prominence(self) -> float:
        return sum(tracklet.prominence for tracklet in self.tracklets)

    @property
    def duration(self) -> float:
        """Seconds in view."""
        return sum(tracklet.duration for tracklet in self.tracklets)

    def seen_with(self, other: "Person") -> bool:
        pairs = ((a, b) for a in self.tracklets for b in other.tracklets)
        return any(min(a.end, b.end) - max(a.start, b.start) > _OVERLAP for a, b in pairs)

    def unlikeness(self, tracklet: Tracklet) -> float:
        """By colours alone: under 1 if `tracklet` looks like this person."""
        own = np.concatenate([earlier.gallery.looks for earlier in self.tracklets[-_COMPARED:]])
        return gallery_distance(tracklet.gallery.looks, own)

    def mismatch(self, tracklet: Tracklet) -> float:
        """How ill a later `tracklet` fits this person: under 1 if it may be theirs."""
        last = self.tracklets[-1]
        absence = tracklet.start - last.end
        if (last.open and last.shot == tracklet.shot) or absence < -_OVERLAP:
            return np.inf
        unlike = self.unlikeness(tracklet)
        if tracklet.shot != last.shot:
            return unlike / _OTHER_SHOT
        if absence > _RECENT:
            return unlike
        # Team-mates look alike, and one person looks different in another posture, so place counts:
        # a third of the mismatch at the predicted place, and twice beyond a sprinter's reach.
        place, expected = tracklet.first_region, last.predict(tracklet.start)
        detour = math.dist(place.centre, expected.centre) / place.side
        detour += abs(math.log(place.side / expected.side)) / 2
        unlike *= min(min(tracklet.quality, last.quality) / _WELL_SEEN, 1) ** 2
        return (unlike + 0.2) * min(
            0.3 + (detour / (0.6 + 1.5 * max(absence, 0))) ** 2 + 0.2 * absence, 2
        )


class IdentityTracker:
    """Gives tracklets to people."""

    def __init__(self, tracklets: Iterable[Tracklet] = ()) -> None:
        self.people: list[Person] = []
        self._ids = count(1)
        for tracklet in sorted(tracklets, key=lambda tracklet: tracklet.start):
            self.identify(tracklet)

    def owner(self, tracklet: Tracklet) -> Person | None:
        return next((p for p in self.people if tracklet in reversed(p.tracklets)), None)

    def identify(self, tracklet: Tracklet) -> Person:
        """Recognise or enrol somebody. May be repeated, when more of them has been seen."""
        before = self.owner(tracklet)
        if before:
            before.tracklets.remove(tracklet)
        costs = {person: person.mismatch(tracklet) for person in self.people if person.tracklets}
        person = min(costs, key=costs.__getitem__, default=None)
        if person is None or costs[person] >= 1:
            person = self._reclaim(tracklet)
        if person is None:
            person = before if before and not before.tracklets else Person(next(self._ids))
        person.tracklets.append(tracklet)
        self.people = [p for p in dict.fromkeys([*self.people, person]) if p.tracklets]
        return person

    def _reclaim(self, tracklet: Tracklet) -> Person | None:
        """The person who is `tracklet`'s, though their latest tracklet rules that out, if any.

        Whoever passes in front turns up just where somebody has vanished, and is taken for them
        until they show again. The passer-by then becomes a person of their own.
        """
        for person in self.people:
            if len(person.tracklets) > 1 and person.mismatch(tracklet) == np.inf:
                *earlier, latest = person.tracklets
                before = Person(person.id, earlier)
                fits = before.mismatch(tracklet) < 1
                if fits and before.unlikeness(tracklet) < before.unlikeness(latest) - _CLEARLY / 2:
                    person.tracklets.pop()
                    self.people.append(Person(next(self._ids), [latest]))
                    return person
        return None


def neighbours(detection: Detection, others: Sequence[Tracklet]) -> list[Tracklet]:
    """Those of `others` whose bodies overlap that of `detection` in the picture."""

    def overlap(other: Tracklet) -> float:
        shift, last = other.shift(detection.time), other.nearest(detection.time)
        own, theirs = detection.keypoints[:, :2], last.keypoints[:, :2] + shift
        return max(last.covers(own, shift), detection.covers(theirs))

    return [other for other in others if overlap(other) > _COVERED]


def is_new(detection: Detection, followed: Sequence[Tracklet]) -> bool:
    """Whether `detection` is neither somebody who is followed nor a poor copy of them."""
    if any(is_shown(tracklet, detection) for tracklet in followed):
        return False
    best = max((t.last.quality for t in neighbours(detection, followed)), default=-1.0)
    return detection.quality > min(best, WEAK) + _BETTER


def belongs(tracklet: Tracklet, detection: Detection, rivals: Sequence[Tracklet]) -> bool:
    """Whether a detection that was made for `tracklet` is theirs, and not one of the `rivals`'."""

    def misfit(candidate: Tracklet) -> tuple[float, float]:
        away = detection.region.distance(candidate.predict(detection.time))
        return candidate.gallery.distance(detection.colours), away

    if not rivals and detection.region.distance(tracklet.predict(detection.time)) <= _JUMPED:
        return True
    unlike, away = misfit(tracklet)
    if unlike > _CHANGED and away > _JUMPED:
        return False
    for rival in rivals:
        theirs = misfit(rival)
        advantage = unlike - theirs[0] + (away - theirs[1]) / _STRAY
        # One body is one person's. It is the better fit's, unless that has only just turned up.
        upstart = rival.start < tracklet.start and tracklet.duration < _OVERLAP
        margin = -_CLEARLY * upstart if is_shown(rival, detection) else _CLEARLY
        poor = detection.quality < min(WEAK, rival.nearest(detection.time).quality - _BETTER)
        if poor or advantage > margin:
            return False
    return True


def is_shown(tracklet: Tracklet, detection: Detection) -> bool:
    """Whether `detection` lies on the body that `tracklet` follows."""
    return detection.coincides(tracklet.nearest(detection.time), tracklet.shift(detection.time))

"""Who is who: which tracklets show the same person, and whose a detection is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from kinemix.core.cues.base import Detection
from kinemix.core.people.gallery import gallery_distance
from kinemix.core.people.tracklet import Tracklet

_OVERLAP = 0.4  # seconds for which one body can be followed twice before that is noticed
_RECENT = 2.5  # seconds of absence for which a person's place still says who they are
_NEARBY = 0.5  # sides within which two people can be mistaken for each other
_STRAY = 0.15  # sides from the predicted place that weigh as much as wholly different clothes
_CHANGED, _JUMPED = 1.6, 0.08  # a gallery distance and sides that together mean another body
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

    def mismatch(self, tracklet: Tracklet) -> float:
        """How ill a later `tracklet` fits this person: under 1 if it may be theirs."""
        last = self.tracklets[-1]
        absence = tracklet.start - last.end
        if (last.open and last.shot == tracklet.shot) or absence < -_OVERLAP:
            return np.inf
        own = np.concatenate([earlier.gallery.looks for earlier in self.tracklets[-_COMPARED:]])
        unlike = gallery_distance(tracklet.gallery.looks, own)
        if absence > _RECENT or tracklet.shot != last.shot:
            return unlike
        # Team-mates look alike, and one person looks different in another posture, so place counts:
        # from half the mismatch at the predicted place to twice beyond a sprinter's reach.
        detour = tracklet.first_region.distance(last.predict(tracklet.start))
        return (unlike + 0.2) * min(0.45 + detour / (0.6 + 1.2 * max(absence, 0)), 2)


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
            person = before if before and not before.tracklets else Person(next(self._ids))
        person.tracklets.append(tracklet)
        self.people = [p for p in dict.fromkeys([*self.people, person]) if p.tracklets]
        return person


def neighbours(
    tracklet: Tracklet, detection: Detection, others: Sequence[Tracklet]
) -> list[Tracklet]:
    """Those of `others` who are near enough to `detection` to be mistaken for `tracklet`."""
    near = (o for o in others if o.predict(detection.time).distance(detection.region) < _NEARBY)
    return [other for other in near if other is not tracklet]


def belongs(tracklet: Tracklet, detection: Detection, rivals: Sequence[Tracklet]) -> bool:
    """Whether a detection that was made for `tracklet` is theirs, and not one of the `rivals`'."""

    def misfit(candidate: Tracklet) -> tuple[float, float]:
        away = detection.region.distance(candidate.predict(detection.time))
        return candidate.gallery.distance(detection.colours), away

    unlike, away = misfit(tracklet)
    if unlike > _CHANGED and away > _JUMPED:
        return False
    for rival in rivals:
        theirs = misfit(rival)
        advantage = unlike - theirs[0] + (away - theirs[1]) / _STRAY
        # Of two tracklets on one body, the older goes on.
        doubled = rival.start <= tracklet.start and is_shown(rival, detection)
        if advantage > (-0.5 if doubled else 0.5):
            return False
    return True


def is_shown(tracklet: Tracklet, detection: Detection) -> bool:
    """Whether `detection` lies on the body that `tracklet` follows."""
    shift = tracklet.predict(detection.time).centre - tracklet.last.region.centre
    return detection.coincides(tracklet.last, shift)

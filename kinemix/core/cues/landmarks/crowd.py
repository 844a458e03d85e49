"""Who is who: finding people, numbering them, and keeping them apart."""

from pathlib import Path

import numpy as np

from kinemix.core.cues.landmarks.blazepose import Detector, Landmarker
from kinemix.core.cues.landmarks.findings import Crop, Landmarks
from kinemix.core.cues.landmarks.person import PATIENCE, SAME, SURE, VIGIL, Person
from kinemix.core.cues.landmarks.search import Search
from kinemix.core.descriptors.landmarks import HIPS, SHOULDERS, USED
from kinemix.core.errors import KinemixError
from kinemix.core.video.frame import Frame

MAX_PEOPLE = 30  # who are remembered
_TRUNK = SHOULDERS + HIPS


class Crowd:
    """Follows person `number`, counted from 1 in order of appearance, or everyone if None.

    With `successors`, a newcomer takes the place of a person 1 who has gone. Somebody who was only
    ever seen beside them never does.
    """

    def __init__(self, networks: Path, number: int | None, successors: bool) -> None:
        self._landmarker = Landmarker(networks)
        self._search = Search(Detector(networks))
        self._number, self._successors = number, successors and number == 1
        self._former: set[Person] = set()  # who have been chosen before
        self.people: list[Person] = []
        self._chosen: Person | None = None
        self._leads: list[Crop] = []  # detections that wait for the landmark network
        self._steps = self._enrolled = 0
        self._pointed: np.ndarray | None = None
        self._tries = 0  # that are left to find whoever was pointed at

    @property
    def wanted(self) -> list[Person]:
        """The people to follow, whether or not they are in view."""
        return self.people if self._number is None else [self._chosen] if self._chosen else []

    @property
    def _watched(self) -> list[Person]:
        """Until the chosen one appears everyone is followed, so that nobody is counted twice."""
        return [self._chosen] if self._chosen and self._number else self.people

    @property
    def searching(self) -> bool:
        """Whether the search is urgent: nobody is followed, or there are leads or a click."""
        followed = any(person.followed for person in self.wanted)
        return not followed or bool(self._leads) or self._pointed is not None

    def point_at(self, pixel: tuple[float, float]) -> None:
        """Make the next search choose whoever is at `pixel`."""
        self._pointed, self._tries = np.array(pixel), 4

    @property
    def pointed(self) -> bool:
        return self._pointed is not None

    def see(self, person: Person, frame: Frame, crop: Crop) -> Landmarks | None:
        """The landmarks in `crop` if they are `person`'s. Changes nothing."""
        found = self._find(frame.image, crop)
        if found is None or (person.age > 0.6 and not person.credible and found.score < SURE):
            return None
        looks = found.looks(frame.image)
        own = person.wardrobe.difference(looks)
        if own > SAME:
            rival = min((other.wardrobe.difference(looks) for other in person.company), default=own)
            sudden = own > 1.6 * SAME and found.crop.misfit(crop) > 0.08
            if rival < 0.7 * own or sudden:
                return None
        return found

    def follow(self, person: Person, frame: Frame, crop: Crop) -> Landmarks | None:
        """Like `see`, and bring the person up to date."""
        found = self.see(person, frame, crop)
        person.followed = found is not None
        if found:
            person.update(frame, found)
        return found

    def search(self, frame: Frame) -> None:
        """Take one step of the search: about one run of the detector and two of the landmarker."""
        self._steps += 1
        self._search.watch(frame)
        if self._pointed is not None:
            self._choose(frame, self._pointed)
            return
        for person in self._watched:
            if person.followed and person not in self.wanted and frame.time - person.time > 0.15:
                self.follow(person, frame, person.crop(frame.time))
        hidden = [p for p in self.wanted if not p.followed and frame.time - p.time < PATIENCE]
        if hidden and not self._leads and self._steps % 2:
            person = hidden[self._steps // 2 % len(hidden)]
            found = self._settle(frame.image, person.crop(frame.time))
            if found and person.doubt(frame, found) < SAME:
                self._meet(frame, found)
            return
        if not self._leads:
            # With nobody followed, small people are as likely as large; beside someone, less so.
            broad = self._steps % (2 if self.searching and not hidden else 3)
            crops = (self._search.whole if broad else self._search.closer)(frame.image)
            leads = [crop for crop in crops if not self._known(crop, frame.time)]
            self._leads = sorted(leads[:4], key=lambda crop: crop.side)
        if self._leads and (found := self._settle(frame.image, self._leads.pop())):
            self._meet(frame, found)

    def _find(self, image: np.ndarray, crop: Crop) -> Landmarks | None:
        found = self._landmarker(image, crop)
        # What lies beyond the picture's edge is a guess, however visible the network thinks it.
        pixels, size = found.points[:, :2], np.array(image.shape[1::-1])
        inside = np.minimum(pixels, size - pixels).min(1) / (0.02 * found.crop.side + 1)
        found.points[:, 2] *= np.clip(inside + 0.5, 0, 1)
        plausible = found.score > 0.5 and 24 < found.crop.side < 12 * size.max()
        return found if plausible and (found.points[_TRUNK, 2] > 0.3).any() else None

    def _settle(self, image: np.ndarray, crop: Crop) -> Landmarks | None:
        """Look twice: on a real person the network soon agrees with its own crop.

        The networks take some furniture for people, but weakly, and furniture does not move.
        """
        first = self._find(image, crop)
        second = first and self._find(image, first.crop)
        if not (first and second and second.crop.misfit(first.crop) < 0.15):
            return None
        if crop.score > 0.62 and first.score > 0.9 and second.score > SURE:
            return second
        seen = second.points[USED][second.points[USED, 2] > 0.5, :2]
        return second if second.score > 0.8 and len(seen) and self._search.moves(seen) else None

    def _known(self, crop: Crop, time: float) -> bool:
        """Whether `crop` shows somebody who is followed, or a bystander who was just met."""
        bystanders = self._chosen.company if self._chosen else set()
        return any(
            crop.misfit(person.crop(time)) < 0.13
            for person in self.people
            if person.followed or (person in bystanders and time - person.time < PATIENCE)
        )

    def _meet(self, frame: Frame, found: Landmarks) -> Person:
        """Recognise or enrol somebody whom the search has found."""
        present = [person for person in self._watched if person.followed]
        for person in present:
            if _overlap(found, person.landmarks):
                return person
        absent = [person for person in self.people if person not in present]
        person = self._recognise(frame, found, absent) or self._enrol(frame, found)
        person.update(frame, found)
        for other in present:
            # Somebody who is just coming in can be found twice, the first time badly.
            apart = abs(found.crop.centre[0] - other.landmarks.crop.centre[0]) > found.crop.side / 3
            if other.whole or (other.credible and apart):
                person.company.add(other)
                other.company.add(person)
        self._appoint(person, frame.time)
        for other in self.people:
            other.followed = (other.followed or other is person) and other in self._watched
        return person

    def _recognise(self, frame: Frame, found: Landmarks, absent: list[Person]) -> Person | None:
        chosen = self._chosen
        doubts = {
            # A team-mate or a mirror image looks just as likely, so place and the choice count.
            person: (doubt + 2) * person.detour(frame.time, found) - (person is chosen)
            for person in absent
            if (doubt := person.doubt(frame, found)) < SAME
        }
        likest = min(doubts, key=doubts.__getitem__, default=None)
        # Whoever fits the chosen one's place and looks, and was never beside them, is them.
        if chosen in doubts and likest not in chosen.company:
            return chosen if chosen.detour(frame.time, found) < 1 else likest
        return likest

    def _enrol(self, frame: Frame, found: Landmarks) -> Person:
        if len(self.people) == MAX_PEOPLE:
            if self._number is None:
                raise KinemixError(f"There are more than {MAX_PEOPLE} people. Choose one.")
            others = (person for person in self.people if person is not self._chosen)
            self.people.remove(min(others, key=lambda person: person.time))
        self._enrolled += 1
        self.people.append(person := Person(frame, found))
        return person

    def _appoint(self, person: Person, time: float) -> None:
        chosen = self._chosen
        if chosen is None:
            if self._number and self._enrolled >= self._number and person is self.people[-1]:
                self._chosen = person
            return
        # Somebody who vanished in full view is probably just behind the newcomer.
        gone = not chosen.followed and time - chosen.time > (VIGIL if chosen.whole else 0.1)
        if self._successors and (
            (gone and (person in self._former or person not in chosen.company))
            or (person.credible and not chosen.credible)
        ):
            self._former.add(chosen)
            self._chosen = person

    def _choose(self, frame: Frame, pixel: np.ndarray) -> None:
        self._tries -= 1
        self._pointed = pixel if self._tries else None
        for side in np.array([1.0, 0.45]) * min(frame.image.shape[:2]):
            crops = self._search.around(frame.image, pixel, side)
            crop = min(crops, key=lambda crop: _distance(crop, pixel), default=None)
            if crop and _distance(crop, pixel) < 0.2 and (found := self._settle(frame.image, crop)):
                person = self._meet(frame, found)
                if self._chosen:
                    self._chosen.followed = False
                self._chosen, self._pointed, person.followed = person, None, True
                return


def _overlap(a: Landmarks, b: Landmarks) -> bool:
    """Whether two sets of landmarks have their heads and shoulders in the same place."""
    upper = [0, *SHOULDERS]
    apart = np.linalg.norm(a.points[upper, :2].mean(0) - b.points[upper, :2].mean(0))
    return bool(apart < 0.09 * max(a.crop.side, b.crop.side))


def _distance(crop: Crop, pixel: np.ndarray) -> float:
    """From `pixel` to the body's long axis, in sides of the crop."""
    axis = crop.rim - crop.centre
    along = np.clip((pixel - crop.centre) @ axis / (axis @ axis), -0.8, 0.8)
    return float(np.linalg.norm(pixel - crop.centre - along * axis) / crop.side)

"""The HOG cue: the detector finds a person, and from then on their pose carries the window."""

from dataclasses import dataclass, field

import numpy as np

from kinemix.core.body.skeleton import ANKLES, BODY, ELBOWS, HIPS, KNEES, SHOULDERS
from kinemix.core.cues.appearance import Wardrobe, appearance
from kinemix.core.cues.base import Cue, Observation
from kinemix.core.cues.hog.search import EXPECTED, KEPT, Search, Sight, convincing, in_picture, look
from kinemix.core.descriptors.crop import SIDE, window_around
from kinemix.core.descriptors.hog import Reader
from kinemix.core.errors import KinemixError
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.video.frame import Frame

_SMALLEST = 0.6 * SIDE  # pixels along the window's side
_TRUSTED = 1.5  # log odds that presence must keep up on average
_MEMORY = 0.3  # seconds of that average
_PATIENCE = 1.5  # seconds for which a lost person's place is watched, and nobody else takes it
_SAME = 14.0  # a difference of appearance below which two sights are of one person
_MOST_PEOPLE = 30  # who are remembered


@dataclass(eq=False)
class _Person:
    time: float  # of the last sight
    window: np.ndarray
    wardrobe: Wardrobe
    company: set["_Person"] = field(default_factory=set)  # seen together, so somebody else


class HogCue(Cue):
    """A newcomer takes the place of person 1 once they have gone; a bystander never does."""

    def __init__(self, descriptor: str, arrays: dict[str, np.ndarray], settings: Settings) -> None:
        self._reader = Reader(descriptor, arrays)
        self._search, self._number = Search(self._reader), settings.person
        self._successors = settings.successors and settings.person == 1
        self._people: list[_Person] = []
        self._chosen: _Person | None = None
        self._trust = -np.inf  # the running average of the chosen person's presence
        self._pointed: np.ndarray | None = None

    def warm_up(self) -> None:
        try:
            self._reader.read(np.zeros((SIDE, SIDE, 3), np.uint8)).joints.reshape(
                len(BODY.names), 2
            )
        except (KeyError, ValueError, IndexError) as error:
            raise KinemixError("The model does not fit the descriptor that it names.") from error

    def follow(self, pixel: tuple[float, float]) -> None:
        self._pointed = np.array(pixel)

    def observe(self, frame: Frame, expected: np.ndarray | None) -> Observation | Status:
        before, sight = self._chosen, self._choose(frame)
        if before not in (None, self._chosen):
            return Status.SOMEBODY_ELSE
        sight = sight or self._carry(frame, expected) or self._recover(frame)
        person = self._chosen
        if sight is None or person is None:
            just_lost = person is not None and frame.time - person.time < _PATIENCE
            return Status.NOT_A_PERSON if just_lost else Status.NOBODY
        person.wardrobe.add(frame.time, _looks(frame.image, sight))
        person.time, person.window = frame.time, sight.fitted
        if sight.window[2] < _SMALLEST:
            return Status.TOO_SMALL
        return Observation(sight.reading.descriptor, sight.window)

    def _carry(self, frame: Frame, expected: np.ndarray | None) -> Sight | None:
        """The chosen person, if they are still where their pose was."""
        person = self._chosen
        if person is None or frame.time - person.time > _PATIENCE:
            self._trust = -np.inf
            return None
        if self._trust < _TRUSTED:
            sight = look(self._reader, frame.image, person.window, 3)
            same = person.wardrobe.difference(_looks(frame.image, sight)) < _SAME
            found = same and convincing(sight, frame.image, EXPECTED)
            return self._start(person, sight) if found else None
        posed = person.window if expected is None else window_around(expected)
        sight = look(self._reader, frame.image, (posed + person.window) / 2, 3)
        novelty = -np.expm1((person.time - frame.time) / _MEMORY)
        self._trust += (sight.presence - self._trust) * novelty
        if sight.presence < KEPT or in_picture(sight, frame.image) < 0.35:
            self._trust = -np.inf
        return sight if self._trust >= _TRUSTED else None

    def _recover(self, frame: Frame) -> Sight | None:
        """Search for the chosen person, or for somebody to choose."""
        seen, chosen = self._recognise(frame, self._search.when_due(frame)), self._chosen
        if chosen is None and len(self._people) >= self._number:
            chosen = self._people[self._number - 1]
        elif chosen and chosen not in seen and self._successors:
            gone = not chosen.company or frame.time - chosen.time > _PATIENCE
            chosen = next((p for p in seen if gone and p not in chosen.company), chosen)
        return self._start(chosen, seen[chosen]) if chosen in seen else None

    def _choose(self, frame: Frame) -> Sight | None:
        """Whoever is nearest to the pixel that the user has just pointed at."""
        pixel, self._pointed = self._pointed, None
        if pixel is None:
            return None
        seen = self._recognise(frame, self._search.around(frame.image, pixel))
        if not seen:
            return None
        person = min(seen, key=lambda p: np.linalg.norm(seen[p].joints - pixel, axis=1).min())
        return self._start(person, seen[person])

    def _start(self, person: _Person, sight: Sight) -> Sight:
        self._chosen, self._trust = person, sight.presence
        return sight

    def _recognise(self, frame: Frame, sights: list[Sight]) -> dict[_Person, Sight]:
        """Match sights to the people met so far, likest first, and number the rest in order."""
        looks = [_looks(frame.image, sight) for sight in sights]
        pairs = [
            (person.wardrobe.difference(looks[k]) * (0.5 if near else 1), k, person)
            for k, sight in enumerate(sights)
            for person in self._people
            for near in [frame.time - person.time < _PATIENCE and sight.overlaps(person.window)]
        ]
        owners: dict[int, _Person] = {}
        for doubt, k, person in sorted(pairs, key=lambda pair: pair[0]):
            if doubt < _SAME and k not in owners and person not in owners.values():
                owners[k] = person
        for k, sight in enumerate(sights):
            if k not in owners:
                owners[k] = _Person(frame.time, sight.window, Wardrobe(frame.time, looks[k]))
                if len(self._people) < _MOST_PEOPLE:
                    self._people.append(owners[k])
        for k, person in owners.items():
            person.time, person.window = frame.time, sights[k].window
            person.wardrobe.add(frame.time, looks[k])
            person.company |= set(owners.values()).intersection(self._people) - {person}
        return {owners[k]: sight for k, sight in enumerate(sights)}


def _looks(image: np.ndarray, sight: Sight) -> np.ndarray:
    """The colours of the clothes."""
    joints = sight.joints[np.concatenate([SHOULDERS, ELBOWS, HIPS, KNEES, ANKLES])]
    visible = ((joints >= 0) & (joints < image.shape[1::-1])).all(1)
    return appearance(image, np.column_stack([joints, visible]).astype(np.float32))

"""From what a pass through a video has gathered to a scene."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from kinemix.core.camera import Camera
from kinemix.core.people.identity import IdentityTracker, Person
from kinemix.core.people.selection import main_person, real_people
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.scene import Scene
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.solving.solve import solve_scene


class Gathering(ABC):
    """Everybody's tracklets so far, and what was seen in them."""

    settings: Settings
    finished = False  # once set, the next scene may use up what was gathered, to save memory

    def scene(self, everyone: bool = True) -> Scene | None:
        """The scene so far, or only its main person. None if that person has not been seen."""
        people, number = self.people(), self.settings.person
        if len(people) < (number or 1):
            return None
        main = people[number - 1] if number else main_person(people)
        others = [person for person in people if everyone and person is not main]
        tracks = dict(zip([main, *others], self._solve([main, *others]), strict=True))
        order = [person for person in people if person in tracks]
        left_out = tuple(n for n, person in enumerate(people, 1) if person not in tracks)
        return Scene(tuple(tracks[person] for person in order), order.index(main), left_out)

    def track(self) -> Track | None:
        """The main person's take so far."""
        scene = self.scene(everyone=False)
        return scene.tracks[0] if scene else None

    def people(self) -> list[Person]:
        """In order of appearance. With whole tracklets to compare, they are identified anew."""
        if not (tracklets := [t for t in self._tracklets() if t.convincing]):
            return []
        return real_people(
            IdentityTracker(tracklets).people, self._seconds(), self._camera().height
        )

    def reason(self) -> Status:
        """The commonest reason why a frame was not tracked."""
        return Status.NOBODY

    def _solve(self, people: Sequence[Person]) -> Sequence[Track]:
        evidences = [self.evidence(person) for person in people]
        if self.finished:
            self._release()
        return solve_scene(evidences, height=self.settings.height, focal=self.settings.focal)

    @abstractmethod
    def evidence(self, person: Person) -> Evidence: ...

    @abstractmethod
    def _tracklets(self) -> Sequence[Tracklet]: ...

    @abstractmethod
    def _seconds(self) -> float: ...

    @abstractmethod
    def _camera(self) -> Camera: ...

    @abstractmethod
    def _release(self) -> None:
        """Let go of what was gathered, before solving needs the memory."""

"""Everybody who was seen, in one world."""

from dataclasses import dataclass

from kinemix.core.scene.track import Track
from kinemix.core.scene.views import View


@dataclass(frozen=True)
class Scene:
    """The tracks have the same frames and views, and stand on one floor."""

    tracks: tuple[Track, ...]  # one per person, in order of appearance
    main: int = 0  # the index of the person whom the video is about
    left_out: tuple[int, ...] = ()  # the numbers, from 1, of people who were seen and not solved

    @property
    def numbers(self) -> list[int]:
        """Each track's number among all who were seen, as `Settings.person` counts them."""
        return [n for n in range(1, self.seen + 1) if n not in self.left_out]

    @property
    def seen(self) -> int:
        return len(self.tracks) + len(self.left_out)

    @property
    def views(self) -> tuple[View, ...]:
        return self.tracks[self.main].views

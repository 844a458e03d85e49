"""Everybody who was seen, in one world."""

from dataclasses import dataclass

from kinemix.core.scene.track import Track
from kinemix.core.scene.views import View


@dataclass(frozen=True)
class Scene:
    """The tracks have the same frames and views, and stand on one floor."""

    tracks: tuple[Track, ...]  # one per person, in order of appearance
    main: int = 0  # the index of the person whom the video is about

    @property
    def views(self) -> tuple[View, ...]:
        return self.tracks[self.main].views

"""What a user can choose about tracking."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from kinemix.core.body.skeleton import HEIGHT
from kinemix.core.errors import KinemixError

CUES = ("auto", "landmarks", "silhouette", "hog")
QUALITIES = ("balanced", "best")
HEIGHTS = (0.5, 2.6)  # metres
ROTATIONS = (0, 90, 180, 270)
CAPTURE_RATES = (1, 2000)  # frames a second; phones film at up to 1920
MAX_VIEWS = 4  # videos of one performance, the first included


@dataclass(frozen=True)
class Settings:
    cue: str = "auto"
    model: str | Path = "bme"  # "bme", "kbme" or a model file
    causal: bool = False  # no look-ahead: what the live view shows
    background: Path | None = None  # a picture of the empty scene, for the silhouette cue
    height: float = HEIGHT  # the person's, in metres
    focal: float | None = None  # in pixels of the upright picture; estimated if None
    person: int | None = None  # in order of appearance, from 1; the main person if None
    successors: bool = True  # whether a live `Tracker` passes to a newcomer once they have gone
    networks: Path | None = None  # a folder with the landmark networks, instead of a download
    rotate: int | None = None  # degrees clockwise to turn a recording by; noticed if None
    capture_fps: float | None = None  # the rate at which slow motion was filmed; the file's if None
    face: bool = False  # also the head's rotation, gaze and expressions; needs the networks
    hands: bool = False  # also wrists and fingers; needs the networks
    quality: str = "balanced"  # or "best": the heavy network and more looks, several times slower
    views: tuple[Path, ...] = ()  # further videos of the same performance
    # For each, the seconds into the first video at which it starts; found if None or left out.
    view_offsets: tuple[float | None, ...] = ()

    def __post_init__(self) -> None:
        if self.cue not in CUES:
            raise KinemixError(f"There is no cue {self.cue!r}. Choose from {', '.join(CUES)}.")
        if self.face and self.cue not in ("auto", "landmarks"):
            raise KinemixError(f"The {self.cue} cue cannot see a face. Use the landmarks cue.")
        if self.hands and self.cue not in ("auto", "landmarks"):
            raise KinemixError(f"The {self.cue} cue cannot see fingers. Use the landmarks cue.")
        if self.quality not in QUALITIES:
            raise KinemixError(f"The quality is balanced or best, not {self.quality!r}.")
        low, high = HEIGHTS
        if not low <= self.height <= high:
            raise KinemixError(
                f"The height is in metres, from {low} to {high}, not {self.height:g}."
            )
        if self.focal is not None and not 100 <= self.focal <= 100_000:
            raise KinemixError(f"The focal length is in pixels, from 100 up, not {self.focal:g}.")
        if self.person is not None and self.person < 1:
            raise KinemixError("People are numbered from 1.")
        if self.rotate == "auto":  # as the command line spells it
            object.__setattr__(self, "rotate", None)
        if self.rotate not in (None, *ROTATIONS):
            raise KinemixError(f"A video turns by 0, 90, 180 or 270 degrees, not {self.rotate!r}.")
        low, high = CAPTURE_RATES
        if self.capture_fps is not None and not low <= self.capture_fps <= high:
            raise KinemixError(f"The capture rate is {low} to {high}, not {self.capture_fps:g}.")
        self._check_views()

    def _check_views(self) -> None:
        views = [self.views] if isinstance(self.views, str | Path) else self.views
        object.__setattr__(self, "views", tuple(map(Path, views)))
        object.__setattr__(self, "view_offsets", tuple(self.view_offsets))
        if len(self.views) >= MAX_VIEWS:
            raise KinemixError(f"A take has up to {MAX_VIEWS} views, not {len(self.views) + 1}.")
        if self.views and self.causal:
            raise KinemixError("Further views need the whole take, so they cannot be causal.")
        offsets = [offset for offset in self.view_offsets if offset is not None]
        if len(self.view_offsets) > len(self.views) or not all(map(math.isfinite, offsets)):
            raise KinemixError("Each view's offset is one number of seconds.")

    def scaled(self, scale: float) -> "Settings":
        """These settings for pictures that have been resized by `scale`."""
        return replace(self, focal=self.focal and self.focal * scale)

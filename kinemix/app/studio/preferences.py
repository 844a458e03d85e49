"""What the window remembers between runs, and where."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from kinemix import Journal, KinemixError, is_live
from kinemix.app.studio.presets import PRESETS
from kinemix.toolkit import (
    CUES,
    FORMATS,
    HEIGHT,
    HEIGHTS,
    QUALITIES,
    USUAL_PORT,
    replacing,
    without_secrets,
)

RECENT_COUNT = 6
# The values that a preference may take, with the words that the window shows for them.
CHOICES: dict[str, dict[Any, str]] = {
    "theme": {"dark": "Dark", "light": "Light"},
    "cue": {cue: {"auto": "Automatic", "hog": "HOG"}.get(cue, cue.title()) for cue in CUES},
    "model": {"bme": "BME", "kbme": "Kernel BME"},
    "quality": {quality: quality.title() for quality in QUALITIES},
    "resolution": {
        size: size.replace("x", " by ") for size in ("640x480", "1280x720", "1920x1080")
    },
    "max_fps": {0: "No limit"} | {rate: f"{rate} fps" for rate in (30, 24, 15, 10)},
    "countdown": {0: "None"} | {seconds: f"{seconds} seconds" for seconds in (3, 5, 10)},
    "export_preset": {"": "Any program"} | {key: preset.name for key, preset in PRESETS.items()},
    "vmc_names": {"vrm0": "VRM 0", "vrm1": "VRM 1", "perfect-sync": "Perfect sync"},
    "export_format": {suffix: f"{label} ({suffix})" for suffix, label in FORMATS.items()},
    "export_fps": {0: "As recorded"} | {rate: f"{rate} fps" for rate in (24, 25, 30, 50, 60, 120)},
    "export_units": {"m": "Metres", "cm": "Centimetres"},
}


@dataclass(frozen=True)
class Folders:
    preferences: Path  # a file
    journals: Path
    videos: Path

    @classmethod
    def usual(cls) -> "Folders":
        home = platformdirs.PlatformDirs("kinemix", appauthor=False)
        videos = home.user_videos_path / "kinemix"
        return cls(home.user_config_path / "window.json", Journal.usual_folder(), videos)


@dataclass
class Preferences:
    theme: str = "dark"
    geometry: str = ""
    sidebar: bool = True
    recent: list[str] = field(default_factory=list)
    folder: str = ""  # of the latest export

    cue: str = "auto"
    model: str = "bme"
    height: float = HEIGHT
    hands: bool = True
    face: bool = True

    resolution: str = "1280x720"
    max_fps: int = 0
    mirror: bool = True
    countdown: int = 3
    keep_video: bool = False

    skeleton: bool = True
    mask: bool = True
    box: bool = False
    landmarks: bool = False
    ghosts: bool = True
    uncertainty: bool = False
    trail: bool = True

    vmc_address: str = f"127.0.0.1:{USUAL_PORT}"
    vmc_mirror: bool = False
    vmc_names: str = "vrm0"
    vmc_skip: list[str] = field(default_factory=list)
    vmc_own_bones: bool = False

    export_preset: str = ""
    export_format: str = ".bvh"
    export_fps: int = 0
    export_units: str = "m"
    export_in_place: bool = False
    export_face_forward: bool = False
    export_loop: bool = False
    export_clips: bool = False
    export_together: bool = False

    @classmethod
    def load(cls, path: Path) -> "Preferences":
        """Whatever is missing from the file, or makes no sense, keeps its default."""
        preferences = cls()
        with suppress(OSError, ValueError, AttributeError):
            for name, value in json.loads(path.read_text("utf-8")).items():
                if preferences._accepts(name, value):
                    setattr(preferences, name, value)
        preferences.recent = list(filter(_may_keep, preferences.recent))  # 0.1.0 kept more
        return preferences

    def save(self, path: Path) -> None:
        """A home folder that cannot be written costs only the memory."""
        with suppress(OSError, KinemixError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_text(json.dumps(asdict(self), indent=1), "utf-8")

    def remember(self, source: str) -> None:
        if _may_keep(source):
            self.recent = list(dict.fromkeys([source, *self.recent]))[:RECENT_COUNT]

    def _accepts(self, name: str, value: Any) -> bool:
        if name not in vars(self) or type(value) is not type(getattr(self, name)):
            return False
        if name == "height":
            return HEIGHTS[0] <= value <= HEIGHTS[1]
        if name in ("recent", "vmc_skip"):
            return all(isinstance(entry, str) for entry in value)
        return name not in CHOICES or value in CHOICES[name]


def _may_keep(source: str) -> bool:
    """Whether it is a file, or an address that has no room for a secret."""
    return not is_live(source) or without_secrets(source) == source.removesuffix("/")

"""The character that stands in for the mannequin, on screen and in exports."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import kinemix
from kinemix.app.studio.tasks import Task, Tasks

if TYPE_CHECKING:
    from kinemix.toolkit import CharacterSkin

CHARACTER_SUFFIXES = (".glb", ".vrm")
JOINT_MAP_SUFFIXES = (".txt", ".csv", ".tsv")


@dataclass(frozen=True, eq=False)
class LoadedCharacter:
    path: Path
    joint_map: Path | None
    skin: "CharacterSkin"
    textures: dict[bytes, np.ndarray]  # RGBA pixels, by the image's file

    def summary(self) -> str:
        character = self.skin.character
        parts = {"fingers": character.has_fingers, "expressions": character.has_expressions}
        lacking = " or ".join(name for name, present in parts.items() if not present)
        unread = any(m.image and m.image not in self.textures for m, _ in self.skin.batches)
        return (
            f"{self.path.name} takes the mannequin's place."
            + f" It has no {lacking} that kinemix can move." * bool(lacking)
            + " Some textures cannot be shown here; exports keep them." * unread
        )


class CharacterChoice:
    """A file that cannot be used leaves the character that there was."""

    def __init__(self, tasks: Tasks) -> None:
        self.loaded: LoadedCharacter | None = None
        self._tasks = tasks
        self._asked: Path | None = None  # the latest file, usable or not
        self._task: Task | None = None

    @property
    def loading(self) -> bool:
        return self._task in self._tasks.running

    def accepts(self, path: Path) -> bool:
        """Whether it is a character, or could be a joint map for the latest one."""
        return path.suffix.lower() in CHARACTER_SUFFIXES + JOINT_MAP_SUFFIXES * bool(self._asked)

    def open(self, path: Path, joint_map: Path | None = None) -> None:
        if path.suffix.lower() in JOINT_MAP_SUFFIXES and self._asked:
            path, joint_map = self._asked, path
        self._asked = path = path.absolute()

        def done(loaded: LoadedCharacter) -> None:
            if task is self._task:
                self.loaded = loaded
                self._tasks.tell(loaded.summary())

        task = self._tasks.start(f"Reading {path.name}", lambda _: load(path, joint_map), done)
        self._task = task

    def remove(self) -> None:
        self.loaded = self._asked = self._task = None

    def onto(self, options: "kinemix.ExportOptions") -> "kinemix.ExportOptions":
        if self.loaded is None:
            return options
        return replace(options, character=self.loaded.path, joint_map=self.loaded.joint_map)


def load(path: Path, joint_map: Path | None) -> LoadedCharacter:
    from kinemix.toolkit import CharacterSkin, decode_textures

    skin = CharacterSkin(kinemix.load_character(path, joint_map))
    textures = decode_textures(material.image for material, _ in skin.batches)
    return LoadedCharacter(path, joint_map, skin, textures)

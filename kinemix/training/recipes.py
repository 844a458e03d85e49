"""Choosing a cue's recipe by name."""

from pathlib import Path
from typing import Any

from kinemix.core.errors import KinemixError
from kinemix.training.recipe import Recipe


def make_recipe(cue: str, descriptor: str | None = None, backgrounds: Path | None = None) -> Recipe:
    """The recipe for `cue`, with the shipped model's descriptor unless another is named."""
    if backgrounds and not backgrounds.is_dir():
        raise KinemixError(f"There is no folder {backgrounds}.")
    named: dict[str, Any] = {"descriptor": descriptor} if descriptor else {}
    if cue == "silhouette":
        from kinemix.training.silhouette import SilhouetteRecipe

        return SilhouetteRecipe(backgrounds=backgrounds, **named)
    if cue == "hog":
        from kinemix.training.hog import HogRecipe

        return HogRecipe(backgrounds=backgrounds, **named)
    from kinemix.training.landmarks import LandmarksRecipe

    if descriptor not in (None, LandmarksRecipe.descriptor):
        raise KinemixError(f"The landmarks cue has no descriptor {descriptor!r}.")
    return LandmarksRecipe()

"""Choosing a cue's recipe by name."""

from pathlib import Path
from typing import Any

from kinemix.core.errors import KinemixError
from kinemix.training.recipes.base import Recipe


def make_recipe(cue: str, descriptor: str | None = None, backgrounds: Path | None = None) -> Recipe:
    """The recipe for `cue`, with the shipped model's descriptor unless another is named."""
    if backgrounds and not backgrounds.is_dir():
        raise KinemixError(f"There is no folder {backgrounds}.")
    named: dict[str, Any] = {"descriptor": descriptor} if descriptor else {}
    if cue == "silhouette":
        from kinemix.training.recipes.silhouette.recipe import SilhouetteRecipe

        return SilhouetteRecipe(backgrounds=backgrounds, **named)
    if cue == "hog":
        from kinemix.training.recipes.hog.recipe import HogRecipe

        return HogRecipe(backgrounds=backgrounds, **named)
    from kinemix.training.recipes.landmarks.recipe import LandmarksRecipe

    if descriptor not in (None, LandmarksRecipe.descriptor):
        raise KinemixError(f"The landmarks cue has no descriptor {descriptor!r}.")
    return LandmarksRecipe(backgrounds)

"""Reading a crop: the model's input, and whether and where the crop shows a person."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinemix.core.descriptors import hierarchies
from kinemix.core.descriptors.hierarchies import Arrays
from kinemix.core.descriptors.parts import describe_parts
from kinemix.core.errors import KinemixError

DESCRIPTORS: dict[str, Callable[[np.ndarray, Arrays], np.ndarray]] = {
    "parts": describe_parts,
    "blocks": hierarchies.spatial_blocks,
    "pyramid": hierarchies.spatial_pyramid,
    "hmax": hierarchies.hmax,
    "hyperfeatures": hierarchies.hyperfeatures,
    "tree": hierarchies.vocabulary_tree,
}
CLUTTER = ("rca", "cca")
_MOST_CHANGE = 0.6  # of a window at one reading; training saw none that was further off


def parse_name(name: str) -> tuple[str, str]:
    """Split a name such as `hmax+rca` into its descriptor and its clutter suppression, if any."""
    descriptor, _, clutter = name.partition("+")
    if descriptor not in DESCRIPTORS or clutter not in ("", *CLUTTER):
        raise KinemixError(
            f"The hog cue has no descriptor {name!r}. Choose from {', '.join(DESCRIPTORS)}, "
            "each with +rca, +cca or neither."
        )
    return descriptor, clutter


@dataclass(frozen=True)
class Reading:
    descriptor: np.ndarray  # [D] the model's input
    presence: float  # log odds that the crop shows a person
    change: np.ndarray  # [3] to the window that would fit them: see `crop.window_change`
    joints: np.ndarray  # [J, 2] roughly, from the crop's centre in sides


class Reader:
    """A descriptor with its arrays.

    Besides its codebooks they hold two affine maps of it. `gauge` is the linear read-out that gives
    the rest of a `Reading`, and `projection` suppresses clutter.
    """

    def __init__(self, name: str, arrays: Arrays) -> None:
        descriptor, self._clutter = parse_name(name)
        self._describe = DESCRIPTORS[descriptor]
        self._arrays = {key: np.asarray(value, np.float32) for key, value in arrays.items()}

    def describe(self, crop: np.ndarray) -> np.ndarray:
        """The descriptor [D] before clutter suppression."""
        return self._describe(crop, self._arrays)

    def suppress(self, descriptors: np.ndarray) -> np.ndarray:
        """The model's inputs for descriptors [..., D]."""
        return _affine(descriptors, self._arrays["projection"]) if self._clutter else descriptors

    def read(self, crop: np.ndarray) -> Reading:
        descriptor = self.describe(crop)
        values = _affine(descriptor, self._arrays["gauge"])
        change = values[1:4].clip(-_MOST_CHANGE, _MOST_CHANGE)
        joints = values[4:].reshape(-1, 2)
        return Reading(self.suppress(descriptor), float(values[0]), change, joints)


def _affine(vectors: np.ndarray, table: np.ndarray) -> np.ndarray:
    return vectors @ table[:-1] + table[-1]

"""The pose networks as they are run: without what is not used, and for the most part in 8 bits."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinemix.core.cues.landmarks.litert import pruned
from kinemix.core.cues.landmarks.networks import DETECTOR, LANDMARKER, cache_folder
from kinemix.core.errors import KinemixError
from kinemix.core.files import ASSETS, replacing
from kinemix.models.arrays import part

BLACK = {DETECTOR: -1, LANDMARKER: 0}  # the input for a black pixel; white is 1
STATISTICS = ASSETS / "activations.npz"  # see `training.activations`
# Landmarks, score, heat map and 3D. The mask, which is not used, takes 40% of the time.
_OUTPUTS = [0, 1, 3, 4]
_RECIPE = "preparing.py", "quantising.py", "graph.py", "litert.py"  # the code that shapes a model
_DIGEST_BYTES = 32


def exact(path: Path) -> bytes:
    """The TFLite model at `path`, with the outputs that are used."""
    return path.read_bytes() if path.name == DETECTOR else pruned(path.read_bytes(), _OUTPUTS)


def prepared(path: Path) -> bytes:
    """The same, quantised unless it is the heavy network, which is chosen for its accuracy.

    Quantising takes a second, so the user's cache keeps the result if it can be written.
    """
    if path.name not in BLACK:
        return exact(path)
    store = cache_folder() / f"{path.name}.quantised"
    with suppress(OSError):
        stored = store.read_bytes()
        if stored[:_DIGEST_BYTES] == _digest(model := stored[_DIGEST_BYTES:]):
            return model
    from kinemix.core.cues.landmarks.quantising import quantise

    with np.load(STATISTICS) as file:
        statistics = {int(name): own for name, own in part(path.stem, dict(file)).items()}
    model = quantise(exact(path), statistics, BLACK[path.name])
    with suppress(OSError, KinemixError):
        store.parent.mkdir(parents=True, exist_ok=True)
        with replacing(store) as draft:
            draft.write_bytes(_digest(model) + model)
    return model


def _digest(model: bytes) -> bytes:
    """It changes if the stored `model` is damaged, or if kinemix would now make another."""
    recipe = STATISTICS, *map(Path(__file__).with_name, _RECIPE)
    return hashlib.sha256(b"".join([*map(Path.read_bytes, recipe), model])).digest()

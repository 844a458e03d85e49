"""Measuring the ranges of the pose networks' feature maps on renders, for quantising them.

python -m kinemix.training.activations MOCAP BACKGROUNDS
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from kinemix.core.cues.landmarks.blazepose import Landmarker, Landmarks
from kinemix.core.cues.landmarks.graph import Graph
from kinemix.core.cues.landmarks.litert import Network, cut_out
from kinemix.core.cues.landmarks.networks import DETECTOR, LANDMARKER, find_networks
from kinemix.core.cues.landmarks.preparing import BLACK, STATISTICS, exact
from kinemix.core.cues.region import Region
from kinemix.core.progress import Progress
from kinemix.models.arrays import nest
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import read_clips
from kinemix.training.recipes.landmarks.readings import take_readings
from kinemix.training.synthesis.backgrounds import read_backgrounds

# The last tensor of each trunk. What follows regresses places, and keeps its floats.
_TRUNK_ENDS = {DETECTOR: 298, LANDMARKER: 270}
_PEOPLE = 200
_ZOOMS = 0.3, 2.0  # the least and the greatest side of a crop, over the person's own

Crop = tuple[np.ndarray, np.ndarray]  # a picture, and a matrix from the unit square to it


def measure(model: bytes, end: int, black: float, crops: Iterable[Crop]) -> dict[int, np.ndarray]:
    """Each channel's mean and greatest size [2, C], in the tensors that lead to `end`."""
    graph = Graph(cut_out(model, [0], [end]))
    tensors = [graph.input, *(int(operator.outputs[0]) for operator in graph.operators)]
    network, rows = Network(cut_out(model, [0], tensors), black, cv2.BORDER_CONSTANT), []
    for crop in crops:
        network.run(*crop)
        maps = map(network.output, range(len(tensors)))
        rows.append([np.array([m.mean((0, 1)), np.abs(m).max((0, 1))]) for m in maps])
    seen = map(np.array, zip(*rows, strict=True))
    return {
        tensor: np.array([each[:, 0].mean(0), each[:, 1].max(0)], np.float16)
        for tensor, each in zip(tensors, seen, strict=True)
    }


class _Collector(Landmarker):
    """Keeps what it is shown."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.shown: list[tuple[np.ndarray, Region]] = []

    def __call__(self, image: np.ndarray, region: Region, mirrored: bool = False) -> Landmarks:
        self.shown.append((image, region))
        return super().__call__(image, region, mirrored)


def main(mocap: Path, backgrounds: Path) -> None:
    rng, folder = np.random.default_rng(0), find_networks(None, Progress())
    collector, photos = _Collector(folder), read_backgrounds(backgrounds)[0]
    take_readings(Bank.of(read_clips(mocap)), _PEOPLE, collector, photos, rng)
    crops = [(picture, region.matrix()) for picture, region in collector.shown]
    for picture, region in collector.shown:  # from a close-up of the head to a distant figure
        zoom = np.exp(rng.uniform(*np.log(_ZOOMS)))
        centre = region.centre + (region.rim - region.centre) * max(1 - zoom, 0)
        crops.append((picture, Region.of(centre, zoom * region.side, region.roll).matrix()))
    arrays: dict[str, Any] = {}
    for name, end in _TRUNK_ENDS.items():
        found = measure(exact(folder / name), end, BLACK[name], crops)
        arrays |= nest(Path(name).stem, {str(tensor): each for tensor, each in found.items()})
    np.savez_compressed(STATISTICS, **arrays)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

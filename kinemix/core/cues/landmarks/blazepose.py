"""The BlazePose detector and landmark networks, with the decoding of their outputs."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from kinemix.core.cues.landmarks.heat_maps import second_peaks, sharpen
from kinemix.core.cues.landmarks.litert import Network
from kinemix.core.cues.landmarks.networks import DETECTOR, LANDMARKER
from kinemix.core.cues.landmarks.preparing import BLACK, prepared
from kinemix.core.cues.region import Region

# The columns of landmarks [33, 8]. Depth is in metres, about the hips, and grows away from the
# camera. Confidence is the height of the heat map's peak. The second peak is an offset in pixels
# and a height, and is 0 for all but the PEAKED landmarks.
XY, VISIBILITY, DEPTH, CONFIDENCE, SECOND_PEAK = slice(0, 2), 2, 3, 4, slice(5, 8)
PEAKED = np.r_[11:17, 23:29]  # the joints of the limbs


class Landmarks(NamedTuple):
    points: np.ndarray  # [33, 8]
    region: Region  # where the network would have liked to look
    score: float  # that there is a person at all


class Detector:
    """Finds people by their faces. Not thread-safe."""

    def __init__(self, folder: Path) -> None:
        self._network = Network(prepared(folder / DETECTOR), BLACK[DETECTOR], cv2.BORDER_CONSTANT)
        grids = [(np.mgrid[:n, :n][::-1].reshape(2, -1).T + 0.5) / n for n in (28, 14, 7)]
        self._anchors = np.concatenate(
            [g.repeat(k, 0) for g, k in zip(grids, (2, 2, 6), strict=True)]
        )

    def __call__(self, image: np.ndarray, window: np.ndarray, least: float = 0.4) -> list[Region]:
        """People in a square `window` (x, y of its centre, side), the surest first."""
        x, y, side = window
        matrix = np.array([[side, 0, x - side / 2], [0, side, y - side / 2]])
        self._network.run(image, matrix)
        scores = _sigmoid(self._network.output(1)[:, 0])
        kept = np.flatnonzero(scores > least)
        # Six pairs: the face's centre and size, then hips, rim, and two that are not used.
        pairs = self._network.output(0)[kept].reshape(-1, 6, 2) / self._network.size
        points = (pairs[:, [0, 2, 3]] + self._anchors[kept, None]) * side + matrix[:, 2]
        scores, regions = scores[kept], []
        while scores.any():
            best = scores.argmax()
            apart = np.linalg.norm(points[:, 0] - points[best, 0], axis=1)
            near = apart <= 0.7 * abs(pairs[best, 1, 0]) * side
            _, centre, rim = np.average(points[near], 0, scores[near])
            regions.append(Region(centre, rim, float(scores[best])))
            scores[near] = 0
        return regions


class Landmarker:
    """Finds one person's landmarks in a region. Not thread-safe."""

    def __init__(self, folder: Path, name: str = LANDMARKER) -> None:
        self._network = Network(prepared(folder / name), BLACK[LANDMARKER], cv2.BORDER_REPLICATE)

    def __call__(self, image: np.ndarray, region: Region, mirrored: bool = False) -> Landmarks:
        """With `mirrored` the network sees the mirror image, so its left is the person's right."""
        network, matrix = self._network, region.matrix()
        if mirrored:
            matrix = matrix @ [[-1, 0, 1], [0, 1, 0], [0, 0, 1]]
        network.run(image, matrix)
        rows, heat = network.output(0).reshape(39, 5), network.output(2)
        unit, confidence = sharpen(rows[:, :2] / network.size, heat)
        pixels = unit @ matrix[:, :2].T + matrix[:, 2]
        points = np.zeros((33, 8), np.float32)
        points[:, XY], points[:, VISIBILITY] = pixels[:33], _sigmoid(rows[:33, 3])
        points[:, DEPTH] = network.output(3).reshape(39, 3)[:33, 2]
        points[:, CONFIDENCE] = confidence[:33]
        peaks = second_peaks(unit, heat, PEAKED)
        peaks[:, :2] = peaks[:, :2] @ matrix[:, :2].T
        points[PEAKED, SECOND_PEAK] = peaks
        return Landmarks(points, Region(pixels[33], pixels[34]), float(network.output(1)[0]))


class PoseNetworks(NamedTuple):
    detector: Detector
    landmarker: Landmarker

    @classmethod
    def load(cls, folder: Path, landmarker: str = LANDMARKER) -> "PoseNetworks":
        return cls(Detector(folder), Landmarker(folder, landmarker))


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)

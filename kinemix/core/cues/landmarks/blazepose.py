"""The BlazePose detector and landmark networks, with the decoding of their outputs."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from kinemix.core.cues.landmarks.litert import Network, pruned
from kinemix.core.cues.landmarks.networks import DETECTOR, LANDMARKER
from kinemix.core.cues.region import Region

# The columns of landmarks [33, 8]. Depth is in metres, about the hips, and grows away from the
# camera. Confidence is the height of the heat map's peak. The second peak is an offset in pixels
# and a height, and is 0 for all but the PEAKED landmarks.
XY, VISIBILITY, DEPTH, CONFIDENCE, SECOND_PEAK = slice(0, 2), 2, 3, 4, slice(5, 8)
PEAKED = np.r_[11:17, 23:29]  # the joints of the limbs
_PEAK_RADIUS = 3  # cells of the heat map that one peak covers
_FAINTEST = -2.2  # the logit of a second peak that is worth keeping, a height of 0.1
_CANDIDATES = 60  # the highest cells away from the first peaks, among which second ones are sought
_SLOTS = np.array([list(PEAKED).index(n) if n in PEAKED else -1 for n in range(39)])


class Landmarks(NamedTuple):
    points: np.ndarray  # [33, 8]
    region: Region  # where the network would have liked to look
    score: float  # that there is a person at all


class Detector:
    """Finds people by their faces. Not thread-safe."""

    def __init__(self, folder: Path) -> None:
        self._network = Network((folder / DETECTOR).read_bytes(), -1, cv2.BORDER_CONSTANT)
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
        # Landmarks, score, heat map and 3D. The mask, which is not used, takes 40% of the time.
        model = pruned((folder / name).read_bytes(), [0, 1, 3, 4])
        self._network = Network(model, 0, cv2.BORDER_REPLICATE)

    def __call__(self, image: np.ndarray, region: Region, mirrored: bool = False) -> Landmarks:
        """With `mirrored` the network sees the mirror image, so its left is the person's right."""
        network, matrix = self._network, region.matrix()
        if mirrored:
            matrix = matrix @ [[-1, 0, 1], [0, 1, 0], [0, 0, 1]]
        network.run(image, matrix)
        rows, heat = network.output(0).reshape(39, 5), network.output(2)
        unit, confidence = _sharpen(rows[:, :2] / network.size, heat)
        pixels = unit @ matrix[:, :2].T + matrix[:, 2]
        points = np.zeros((33, 8), np.float32)
        points[:, XY], points[:, VISIBILITY] = pixels[:33], _sigmoid(rows[:33, 3])
        points[:, DEPTH] = network.output(3).reshape(39, 3)[:33, 2]
        points[:, CONFIDENCE] = confidence[:33]
        offsets, heights = _second_peaks(unit[PEAKED], heat)
        points[PEAKED, SECOND_PEAK] = np.column_stack([offsets @ matrix[:, :2].T, heights])
        return Landmarks(points, Region(pixels[33], pixels[34]), float(network.output(1)[0]))


class PoseNetworks(NamedTuple):
    detector: Detector
    landmarker: Landmarker

    @classmethod
    def load(cls, folder: Path, landmarker: str = LANDMARKER) -> "PoseNetworks":
        return cls(Detector(folder), Landmarker(folder, landmarker))


def _sharpen(points: np.ndarray, heat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit-square points [L, 2] moved to the peaks of the heat map [S, S, L], and their heights."""
    size, reach = len(heat), np.arange(-_PEAK_RADIUS, _PEAK_RADIUS + 1)
    cells = np.floor(points * size).astype(int)[:, :, None] + reach
    inside = (cells >= 0) & (cells < size)
    x, y = cells.clip(0, size - 1).transpose(1, 0, 2)
    patches = _sigmoid(heat[y[:, :, None], x[:, None], np.arange(len(points))[:, None, None]])
    patches *= inside[:, 1, :, None] & inside[:, 0, None]
    total, heights = patches.sum((1, 2))[:, None] + 1e-9, patches.max((1, 2))
    centre = np.column_stack([(patches.sum(1) * x).sum(1), (patches.sum(2) * y).sum(1)]) / total
    trust = np.clip((heights - 0.4) / 0.2, 0, 1)[:, None]  # a low peak is vaguer than the point
    return points + trust * (centre / size - points), heights


def _second_peaks(points: np.ndarray, heat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets [12, 2] from the PEAKED `points` to their next highest peaks, and the heights."""
    size, peaks = len(heat), np.zeros((len(PEAKED), 3))
    cell, landmark = np.divmod(np.flatnonzero(heat > _FAINTEST), heat.shape[2])
    y, x = np.divmod(cell, size)
    slot = _SLOTS[landmark]
    offsets = np.column_stack([x, y]) / size - points[slot]
    far = (slot >= 0) & (np.abs(offsets) > _PEAK_RADIUS / size).any(1)
    for n in np.flatnonzero(far)[np.argsort(heat[y[far], x[far], landmark[far]])][-_CANDIDATES:]:
        around = heat[max(y[n] - 1, 0) : y[n] + 2, max(x[n] - 1, 0) : x[n] + 2, landmark[n]]
        if (height := heat[y[n], x[n], landmark[n]]) == around.max():  # the highest comes last
            peaks[slot[n]] = *offsets[n], _sigmoid(height)
    return peaks[:, :2], peaks[:, 2]


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)

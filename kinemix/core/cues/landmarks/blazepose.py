"""The BlazePose detector and landmark networks, with the decoding of their outputs."""

from pathlib import Path

import cv2
import numpy as np

from kinemix.core.cues.landmarks.findings import Crop, Landmarks
from kinemix.core.cues.landmarks.litert import Network, pruned
from kinemix.core.cues.landmarks.networks import DETECTOR, LANDMARKER


class Detector:
    """Finds people by their faces. Not thread-safe."""

    def __init__(self, folder: Path) -> None:
        self._network = Network((folder / DETECTOR).read_bytes(), -1, cv2.BORDER_CONSTANT)
        grids = [(np.mgrid[:n, :n][::-1].reshape(2, -1).T + 0.5) / n for n in (28, 14, 7)]
        self._anchors = np.concatenate(
            [g.repeat(k, 0) for g, k in zip(grids, (2, 2, 6), strict=True)]
        )

    def __call__(self, image: np.ndarray, region: np.ndarray, least: float = 0.4) -> list[Crop]:
        """Crops of the people in a square `region` (x, y of its centre, side), the surest first."""
        x, y, side = region
        matrix = np.array([[side, 0, x - side / 2], [0, side, y - side / 2]])
        self._network.run(image, matrix)
        scores = _sigmoid(self._network.output(1)[:, 0])
        kept = np.flatnonzero(scores > least)
        # Six pairs: the face's centre and size, then hips, rim, and two that are not used.
        pairs = self._network.output(0)[kept].reshape(-1, 6, 2) / self._network.size
        points = (pairs[:, [0, 2, 3]] + self._anchors[kept, None]) * side + matrix[:, 2]
        scores, crops = scores[kept], []
        while scores.any():
            best = scores.argmax()
            apart = np.linalg.norm(points[:, 0] - points[best, 0], axis=1)
            near = apart <= 0.7 * abs(pairs[best, 1, 0]) * side
            _, centre, rim = np.average(points[near], 0, scores[near])
            crops.append(Crop(centre, rim, float(scores[best])))
            scores[near] = 0
        return crops


class Landmarker:
    """Finds one person's landmarks in a crop. Not thread-safe."""

    def __init__(self, folder: Path) -> None:
        # Landmarks, score and heat map. The mask, which is not used, takes 40% of the time.
        model = pruned((folder / LANDMARKER).read_bytes(), [0, 1, 3])
        self._network = Network(model, 0, cv2.BORDER_REPLICATE)

    def __call__(self, image: np.ndarray, crop: Crop) -> Landmarks:
        network, matrix = self._network, crop.matrix()
        network.run(image, matrix)
        rows = network.output(0).reshape(39, 5)
        pixels = _sharpen(rows[:, :2] / network.size, network.output(2)) @ matrix[:, :2].T
        pixels += matrix[:, 2]
        points = np.column_stack([pixels[:33], _sigmoid(rows[:33, 3])]).astype(np.float32)
        return Landmarks(points, Crop(pixels[33], pixels[34]), float(network.output(1)[0]))


def _sharpen(points: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Move unit-square points [L, 2] to the centre of the heat map [S, S, L] around them."""
    size = len(heat)
    cells = np.floor(points * size).astype(int)[:, :, None] + np.arange(-3, 4)
    inside = (cells >= 0) & (cells < size)
    x, y = cells.clip(0, size - 1).transpose(1, 0, 2)
    patches = _sigmoid(heat[y[:, :, None], x[:, None], np.arange(len(points))[:, None, None]])
    patches *= inside[:, 1, :, None] & inside[:, 0, None]
    total = patches.sum((1, 2))[:, None] + 1e-9
    centre = np.column_stack([(patches.sum(1) * x).sum(1), (patches.sum(2) * y).sum(1)]) / total
    trust = np.clip((patches.max((1, 2)) - 0.4) / 0.2, 0, 1)[:, None]
    return points + trust * (centre / size - points)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)

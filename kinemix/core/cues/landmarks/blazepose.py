"""Running the BlazePose detector and landmark networks on LiteRT."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kinemix.core import cores
from kinemix.core.cues.landmarks.networks import DETECTOR, LANDMARKER

_MARGIN = 2.5  # a crop's side over the distance from the hips to the body's rim, as it was trained


@dataclass(frozen=True)
class Crop:
    """A square about the hips, turned so that the head is up."""

    centre: np.ndarray  # [2] pixels
    rim: np.ndarray  # [2] the point above the head on the circle that holds the body
    score: float = 1.0  # the detector's, if it proposed this crop

    @property
    def side(self) -> float:
        return _MARGIN * float(np.hypot(*(self.rim - self.centre)))

    def moved(self, shift: np.ndarray) -> "Crop":
        return Crop(self.centre + shift, self.rim + shift)

    def towards(self, other: "Crop", share: float) -> "Crop":
        centre = self.centre + share * (other.centre - self.centre)
        return Crop(centre, self.rim + share * (other.rim - self.rim))

    def misfit(self, other: "Crop") -> float:
        """How far the two are apart, in sides."""
        apart = np.hypot(*(self.centre - other.centre)), np.hypot(*(self.rim - other.rim))
        return float(max(apart) / (other.side + 1))

    def matrix(self) -> np.ndarray:
        """[2, 3] from the unit square to pixels."""
        x, y = _MARGIN * (self.centre - self.rim)
        axes = np.array([[y, x], [-x, y]])
        return np.column_stack([axes, self.centre - axes.sum(1) / 2])


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray  # [33, 3] x and y in pixels, and visibility
    crop: Crop  # where the network would have liked to look
    score: float  # that there is a person at all


class _Network:
    def __init__(self, model: bytes, black: float, border: int) -> None:
        """Its input runs from `black` to 1, and is filled out by OpenCV's `border`."""
        from ai_edge_litert.interpreter import Interpreter

        self.interpreter = Interpreter(model_content=model, num_threads=min(cores.available(), 2))
        with _hushed():
            self.interpreter.allocate_tensors()
        self._levels, self._border = np.linspace(black, 1, 256, dtype=np.float32), border
        (details,) = self.interpreter.get_input_details()
        self.input, self.size = details["index"], int(details["shape"][1])
        self.outputs = [output["index"] for output in self.interpreter.get_output_details()]

    def run(self, image: np.ndarray, matrix: np.ndarray) -> None:
        """Run on the part of `image` that `matrix` maps the unit square to."""
        # The networks put a pixel's centre at +0.5, and OpenCV at 0.
        warp = matrix / [self.size, self.size, 1]
        warp[:, 2] += warp[:, :2].sum(1) / 2 - 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(image, warp, (self.size,) * 2, flags=flags, borderMode=self._border)
        pixels = cv2.LUT(cv2.cvtColor(patch, cv2.COLOR_BGR2RGB), self._levels)
        self.interpreter.set_tensor(self.input, pixels[None])
        self.interpreter.invoke()

    def output(self, number: int) -> np.ndarray:
        return self.interpreter.get_tensor(self.outputs[number])[0]


class Detector:
    """Finds people by their faces. Not thread-safe."""

    def __init__(self, folder: Path) -> None:
        self._network = _Network((folder / DETECTOR).read_bytes(), -1, cv2.BORDER_CONSTANT)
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
        model = _only((folder / LANDMARKER).read_bytes(), [0, 1, 3])
        self._network = _Network(model, 0, cv2.BORDER_REPLICATE)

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


def _only(model: bytes, outputs: list[int]) -> bytes:
    """A TFLite model without the operators that `outputs` do not depend on."""
    import flatbuffers
    from ai_edge_litert.schema_py_generated import ModelT

    tree = ModelT.InitFromPackedBuf(model)
    (graph,) = tree.subgraphs
    graph.outputs = [graph.outputs[number] for number in outputs]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            kept.append(operator)
            needed.update(operator.inputs)
    graph.operators, tree.signatureDefs = kept[::-1], None
    builder = flatbuffers.Builder(len(model))
    builder.Finish(tree.Pack(builder), b"TFL3")
    return bytes(builder.Output())


@contextmanager
def _hushed() -> Iterator[None]:
    """LiteRT announces its delegate on the standard error, and has no switch for that."""
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as sink:
        os.dup2(sink.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)

"""Running an image network on LiteRT."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from kinemix.core import cores


class Network:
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


def pruned(model: bytes, outputs: list[int]) -> bytes:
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

"""Running an image network on LiteRT."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from kinemix.core import cores


class Network:
    def __init__(self, model: bytes, black: float, border: int) -> None:
        """Its input runs from `black` to 1, and is filled out by OpenCV's `border`."""
        self.interpreter = start(model, min(cores.available(), 2))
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


def start(model: bytes, threads: int) -> Any:
    """An interpreter that is ready to run."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=model, num_threads=threads)
    with _hushed():
        interpreter.allocate_tensors()
    return interpreter


def read_model(model: bytes) -> Any:
    """A TFLite model as a tree of objects."""
    from ai_edge_litert.schema_py_generated import ModelT

    return ModelT.InitFromPackedBuf(model)


def pruned(model: bytes, outputs: list[int]) -> bytes:
    """A TFLite model with only these of its `outputs`."""
    tree = read_model(model)
    (graph,) = tree.subgraphs
    return cut_out(tree, graph.inputs, [graph.outputs[number] for number in outputs])


def cut_out(tree: Any, inputs: Sequence[int], outputs: Sequence[int]) -> bytes:
    """A TFLite model of the operators of `tree` that lead from tensors `inputs` to `outputs`."""
    import flatbuffers

    tree, graph = copy(tree), copy(tree.subgraphs[0])
    needed, kept = set(outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs).difference(inputs):
            kept.append(operator)
            needed.update(operator.inputs)
    graph.inputs, graph.outputs, graph.operators = list(inputs), list(outputs), kept[::-1]
    tree.subgraphs, tree.signatureDefs = [graph], None
    builder = flatbuffers.Builder(sum(len(b.data) for b in tree.buffers if b.data is not None))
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

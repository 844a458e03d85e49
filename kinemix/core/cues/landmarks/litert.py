"""Running an image network on LiteRT."""

import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numba import njit

from kinemix.core import cores

# Places of fields in their tables, which TFLite's schema fixes.
_INPUTS, _OUTPUTS, _OPERATORS = 6, 8, 10  # of a graph
_SIGNATURES = 18  # of a model


class Network:
    def __init__(self, model: bytes, black: float, border: int) -> None:
        """Its input runs from `black` to 1, and is filled out by OpenCV's `border`."""
        self._start = cache(partial(start, model))  # by the number of threads
        self._interpreter = self._start(1)
        self._black, self._border = float(black), border
        (details,) = self._interpreter.get_input_details()
        self._input, self.size = details["index"], int(details["shape"][1])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, image: np.ndarray, matrix: np.ndarray) -> None:
        """Run on the part of `image` that `matrix` maps the unit square to."""
        # The networks put a pixel's centre at +0.5, and OpenCV at 0.
        warp = matrix / [self.size, self.size, 1]
        warp[:, 2] += warp[:, :2].sum(1) / 2 - 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(image, warp, (self.size,) * 2, flags=flags, borderMode=self._border)
        # A second thread nearly halves the time on a free core, and only waits on a busy one.
        # The result is the same.
        self._interpreter = self._start(2 if cores.spare() else 1)
        _fill(self._interpreter.tensor(self._input)().ravel(), patch.ravel(), self._black)
        self._interpreter.invoke()

    def output(self, number: int) -> np.ndarray:
        return self._interpreter.get_tensor(self._outputs[number])[0]


@njit(cache=True, fastmath=True, nogil=True)
def _fill(rgb: np.ndarray, bgr: np.ndarray, black: float) -> None:
    """Write flat 8-bit pixels as floats from `black` to 1."""
    low, step = np.float32(black), np.float32((1 - black) / 255)
    for n in range(len(bgr) // 3):
        for channel in range(3):
            rgb[3 * n + channel] = low + step * np.float32(bgr[3 * n + 2 - channel])


def start(model: bytes, threads: int) -> Any:
    """An interpreter that is ready to run."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=model, num_threads=threads)
    with _hushed():
        interpreter.allocate_tensors()
    return interpreter


def read_graph(model: bytes) -> Any:
    """A view of the one graph in a TFLite model."""
    from ai_edge_litert.schema_py_generated import Model

    return Model.GetRootAs(model).Subgraphs(0)


def pruned(model: bytes, outputs: list[int]) -> bytes:
    """A TFLite model with only these of its `outputs`."""
    graph = read_graph(model)
    return cut_out(model, graph.InputsAsNumpy(), graph.OutputsAsNumpy()[outputs])


def cut_out(model: bytes, inputs: Sequence[int], outputs: Sequence[int]) -> bytes:
    """A TFLite model of the operators of `model` that lead from tensors `inputs` to `outputs`.

    It edits the FlatBuffer in place, since unpacking and packing one would slow the start. A
    vector is its length and then its entries, and an offset counts forwards from where it stands.
    """
    from ai_edge_litert.schema_py_generated import Model

    root, graph, edited = Model.GetRootAs(model)._tab, read_graph(model), bytearray(model)
    needed, kept = set(outputs), []
    for operator in map(graph.Operators, reversed(range(graph.OperatorsLength()))):
        if needed.intersection(operator.OutputsAsNumpy().tolist()).difference(inputs):
            kept.append(operator._tab.Pos)
            needed.update(operator.InputsAsNumpy().tolist())
    first = graph._tab.Vector(graph._tab.Offset(_OPERATORS))
    offsets = (table - first - 4 * slot for slot, table in enumerate(reversed(kept)))
    struct.pack_into(f"<{len(kept) + 1}I", edited, first - 4, len(kept), *offsets)
    edited += bytes(-len(edited) % 4)
    for field, tensors in ((_INPUTS, inputs), (_OUTPUTS, outputs)):
        at = graph._tab.Pos + graph._tab.Offset(field)
        struct.pack_into("<I", edited, at, len(edited) - at)
        edited += struct.pack(f"<{len(tensors) + 1}i", len(tensors), *tensors)
    if signatures := root.Offset(_SIGNATURES):  # they would name tensors that are no longer made
        struct.pack_into("<I", edited, root.Vector(signatures) - 4, 0)
    return bytes(edited)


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

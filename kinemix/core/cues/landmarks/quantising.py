"""A network with its trunk in 8-bit integers, which runs nearly twice as fast.

Every channel of every feature map gets a unit of its own, such that its usual range fills the
8 bits. LiteRT knows only one unit per map, so the channels' units are folded into the weights.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinemix.core.cues.landmarks.graph import KINDS, Graph

_HEADROOM = 1.1  # over the greatest size that calibration met
_DEAD = 0.01  # of a map's median range: the least for a channel, so that no unit is 0
_CEILING = 6.0  # of the networks' rectifiers
_SIGNED, _UNSIGNED = 127, 255  # the greatest level


def quantise(model: bytes, statistics: Mapping[int, np.ndarray], black: float) -> bytes:
    """A TFLite `model` in which the tensors that have `statistics` are integers.

    Those give each channel's mean and greatest size [2, C]. The input runs from `black`, which is
    0 or -1, to 1. The tensors must be the input and whatever convolutions, pads and sums make of
    it up to some depth, and only convolutions may read them from beyond.
    """
    graph = Graph(model)
    units, signed = _units(graph, statistics, black)
    source, operators, graph.operators = graph.input, graph.operators, []
    picture = graph.add_tensor(graph.tensors[source].shape, (1 - black) / _UNSIGNED, signed[source])
    graph.add_operator(KINDS.QUANTIZE, source, picture)
    floats: dict[int, int] = {}
    for operator in operators:
        first, out = int(operator.inputs[0]), int(operator.outputs[0])
        operator.inputs = inputs = [picture if n == source else int(n) for n in operator.inputs]
        convolves = graph.kind(operator) in (KINDS.CONV_2D, KINDS.DEPTHWISE_CONV_2D)
        if out in units:
            scale = graph.scale(inputs[0]) if graph.kind(operator) == KINDS.PAD else 1.0
            graph.make_integer(out, scale, signed[out])
        if convolves and first in units:
            kernel, bias = (graph.weights[n] for n in inputs[1:])
            depthwise = graph.kind(operator) == KINDS.DEPTHWISE_CONV_2D
            kernel *= units[first]
            if out in units:
                mean = statistics[first][0] / units[first]
                _round(graph, operator, kernel, bias, units[out], mean, depthwise)
            else:
                graph.put(inputs[1], kernel)
                if first not in floats:
                    floats[first] = graph.add_tensor(graph.tensors[first].shape)
                    graph.add_operator(KINDS.DEQUANTIZE, first, floats[first])
                inputs[0] = floats[first]
        graph.operators.append(operator)
    return graph.packed()


def _units(
    graph: Graph, statistics: Mapping[int, np.ndarray], black: float
) -> tuple[dict[int, np.ndarray], dict[int, bool]]:
    """By tensor: its channels' units [C], and whether it can be negative."""
    units, signed = {graph.input: np.ones(3, np.float32)}, {graph.input: black < 0}
    for operator in graph.operators:
        first, out = int(operator.inputs[0]), int(operator.outputs[0])
        if out not in statistics:
            continue
        sizes = _HEADROOM * statistics[out][1].astype(np.float32)
        sizes = np.maximum(sizes, _DEAD * np.median(sizes))
        if graph.kind(operator) == KINDS.PAD:
            units[out], signed[out] = units[first], signed[first]
        elif graph.kind(operator) == KINDS.ADD:  # its terms and its sum share one array of units
            shared, other = units[first], units[int(operator.inputs[1])]
            np.maximum(shared, np.maximum(other, sizes / _SIGNED), out=shared)
            units |= {tensor: shared for tensor, own in units.items() if own is other}
            units[out], signed[out] = shared, True
        else:  # the limits of 8 bits then do a rectifier's work
            signed[out] = not operator.builtinOptions.fusedActivationFunction
            units[out] = sizes / _SIGNED if signed[out] else np.minimum(sizes, _CEILING) / _UNSIGNED
    return units, signed


def _round(
    graph: Graph,
    operator: Any,
    kernel: np.ndarray,
    bias: np.ndarray,
    units: np.ndarray,
    mean: np.ndarray,
    depthwise: bool,
) -> None:
    """Give a convolution integer weights, for outputs in `units` and inputs with that `mean`."""
    within = (0, 1, 2) if depthwise else (1, 2, 3)  # the axes of one output channel's weights
    steps = np.abs(kernel).max(within, keepdims=True) / _SIGNED + 1e-9
    levels = np.round(kernel / steps)
    bias = bias - ((levels * steps - kernel) * mean).sum(within)  # what rounding adds on average
    steps, step_in = steps.ravel(), graph.scale(operator.inputs[0])
    sums = np.round(bias / steps / step_in).clip(-(2**30), 2**30)
    graph.put(operator.inputs[1], levels.astype(np.int8), steps / units, 3 * depthwise)
    graph.put(operator.inputs[2], sums.astype(np.int32), step_in * steps / units)
    operator.builtinOptions.fusedActivationFunction = 0

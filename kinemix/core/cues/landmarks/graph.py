"""A TFLite model, unpacked for editing. That is slow, unlike `litert.cut_out`."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from kinemix.core.cues.landmarks.litert import cut_out

KINDS = schema.BuiltinOperator


class Graph:
    """It has one input. `operators` leaves out those that only unpack weights."""

    def __init__(self, model: bytes) -> None:
        self._packed, self._model = model, schema.ModelT.InitFromPackedBuf(model)
        self._graph = self._model.subgraphs[0]
        self.tensors, self.input = self._graph.tensors, int(self._graph.inputs[0])
        unpacking = [
            o for o in self._graph.operators if self.kind(o) in (KINDS.DEQUANTIZE, KINDS.DENSIFY)
        ]
        self.operators = [o for o in self._graph.operators if o not in unpacking]
        made = {int(operator.outputs[0]) for operator in unpacking}
        self.weights = self._constants(
            [int(n) for o in self.operators for n in o.inputs if n in made]
        )
        for tensor, values in self.weights.items():
            self.put(tensor, values)

    def kind(self, operator: Any) -> int:
        code = self._model.operatorCodes[operator.opcodeIndex]
        return max(code.builtinCode, code.deprecatedBuiltinCode)

    def scale(self, tensor: int) -> float:
        return self.tensors[tensor].quantization.scale[0]

    def _constants(self, tensors: list[int]) -> dict[int, np.ndarray]:
        """Their values as floats, however the file packs them."""
        interpreter = Interpreter(
            model_content=cut_out(self._packed, [self.input], tensors),
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        interpreter.allocate_tensors()
        interpreter.invoke()
        return {tensor: interpreter.get_tensor(tensor) for tensor in tensors}

    def put(
        self, tensor: int, values: np.ndarray, scales: np.ndarray | None = None, axis: int = 0
    ) -> None:
        """Make `tensor` a constant. Integers have `scales` along one `axis`."""
        target = self.tensors[tensor]
        target.buffer = len(self._model.buffers)
        self._model.buffers.append(schema.BufferT())
        target.type = getattr(schema.TensorType, values.dtype.name.upper())
        self._model.buffers[target.buffer].data = values.ravel().view(np.uint8)
        if scales is not None:
            self._set_scales(target, scales, 0, axis)

    def make_integer(self, tensor: int, scale: float, signed: bool) -> None:
        self.tensors[tensor].type = schema.TensorType.INT8
        self._set_scales(self.tensors[tensor], np.array([scale]), 0 if signed else -128)

    def add_tensor(self, shape: np.ndarray, scale: float = 0.0, signed: bool = True) -> int:
        """A tensor of floats, or with a `scale` of integers."""
        self.tensors.append(schema.TensorT())
        self.tensors[-1].shape = shape
        if scale:
            self.make_integer(-1, scale, signed)
        return len(self.tensors) - 1

    def add_operator(self, kind: int, source: int, target: int) -> None:
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = code.deprecatedBuiltinCode = kind
        operator.opcodeIndex = len(self._model.operatorCodes)
        operator.inputs, operator.outputs = [source], [target]
        self._model.operatorCodes.append(code)
        self.operators.append(operator)

    def packed(self) -> bytes:
        """The model with its present `operators`, and only the weights that they read."""
        self._graph.operators = self.operators
        read = {n for operator in self.operators for n in (*operator.inputs, *operator.outputs)}
        for number in set(range(len(self.tensors))) - read:
            self.tensors[number].buffer, self.tensors[number].sparsity = 0, None
        for number in set(range(len(self._model.buffers))) - {t.buffer for t in self.tensors}:
            self._model.buffers[number].data = None
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _set_scales(self, tensor: Any, scales: np.ndarray, zero: int, axis: int = 0) -> None:
        tensor.quantization = scaling = schema.QuantizationParametersT()
        scaling.scale, scaling.quantizedDimension = scales.astype(np.float32), axis
        scaling.zeroPoint = np.full(len(scales), zero, np.int64)

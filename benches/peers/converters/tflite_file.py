"""Collects tensors and operators, and writes them as a LiteRT file."""

from collections.abc import Sequence

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

Quantisation = tuple[Sequence[float], int, int]  # scales, the zero point, and the scales' axis


class File:
    def __init__(self) -> None:
        self.graph = schema.SubGraphT(tensors=[], operators=[], name="main")
        self.buffers = [schema.BufferT()]
        self.codes: list[int] = []

    def tensor(self, shape: Sequence[int], element: str, bytes_: Quantisation | None = None) -> int:
        tensor = schema.TensorT(list(shape), getattr(schema.TensorType, element.upper()))
        tensor.name, tensor.hasRank = f"t{len(self.graph.tensors)}", True
        if bytes_:
            scales, zero, axis = bytes_
            tensor.quantization = schema.QuantizationParametersT(
                scale=list(scales), zeroPoint=[zero] * len(scales), quantizedDimension=axis
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, values: np.ndarray, bytes_: Quantisation | None = None) -> int:
        index = self.tensor(values.shape, values.dtype.name, bytes_)
        self.graph.tensors[index].buffer = len(self.buffers)
        self.buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        return index

    def integers(self, values: Sequence[object]) -> int:
        return self.constant(np.array(values, np.int32))

    def operator(self, name: str, inputs: list[int], output: int, table: str = "", **fields: object) -> int:
        """Adds an operator whose options are `fields` of the schema's `table`. Returns `output`."""
        code = getattr(schema.BuiltinOperator, name)
        if code not in self.codes:
            self.codes.append(code)
        operator = schema.OperatorT(self.codes.index(code), inputs, [output])
        if table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
            operator.builtinOptions = getattr(schema, f"{table}OptionsT")(**fields)
        self.graph.operators.append(operator)
        return output

    def finish(self, first: int, last: int) -> bytes:
        self.graph.inputs, self.graph.outputs = [first], [last]
        codes = [schema.OperatorCodeT(min(code, 127), builtinCode=code) for code in self.codes]
        model = schema.ModelT(3, codes, [self.graph], buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

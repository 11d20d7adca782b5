"""The networks as ONNX graphs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]


@dataclass
class Dense:
    """A row of weights and a bias for each output."""

    weights: Array
    biases: Array

    def apply(self, values: Array) -> Array:
        return np.asarray(values @ self.weights.T + self.biases)

    def stored(self) -> dict[str, object]:
        return {"weights": self.weights.ravel().tolist(), "biases": self.biases.tolist()}


@dataclass
class Lstm:
    """The gates are in forerun's order: input, forget, candidate, output."""

    input: Dense
    hidden: Dense

    def units(self) -> int:
        return int(self.hidden.weights.shape[1])


class Graph:
    """A graph from `input` to the result of its last node."""

    def __init__(self, rows: int, inputs: int, outputs: int) -> None:
        self.rows, self.inputs, self.outputs = rows, inputs, outputs
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, values: Array) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, dtype=np.int64))

    def several(self, operator: str, inputs: list[str], count: int, **attributes: Any) -> list[str]:
        name = f"n{len(self.nodes)}"
        outputs = [f"{name}_{index}" for index in range(count)]
        self.nodes.append(helper.make_node(operator, inputs, outputs, name, **attributes))
        return outputs

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.several(operator, list(inputs), 1, **attributes)[0]

    def dense(self, values: str, layer: Dense) -> str:
        return self.node("Gemm", values, self.constant(layer.weights), self.constant(layer.biases), transB=1)

    def save(self, path: Path) -> None:
        self.nodes[-1].output[0] = "output"
        first, last = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [self.rows, width])
            for name, width in [("input", self.inputs), ("output", self.outputs)]
        )
        graph = helper.make_graph(self.nodes, path.stem, [first], [last], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        onnx.checker.check_model(model, full_check=True)
        onnx.save(model, path)


def mlp(graph: Graph, layers: list[Dense]) -> None:
    values = graph.dense("input", layers[0])
    for layer in layers[1:]:
        values = graph.dense(graph.node("Relu", values), layer)


def in_onnx_order(gates: Array) -> Array:
    """Input, output, forget, candidate: the three sigmoids lie together."""
    i, f, g, o = np.split(gates, 4)
    return np.concatenate([i, o, f, g])


def steps_first(graph: Graph, steps: int) -> str:
    """The input as [step, row, value]."""
    if graph.rows == 1:
        return graph.node("Reshape", "input", graph.integers(steps, 1, -1))
    return graph.node(
        "Transpose", graph.node("Reshape", "input", graph.integers(graph.rows, steps, -1)), perm=[1, 0, 2]
    )


def lstm_by_operator(graph: Graph, steps: int, layers: list[Lstm], head: Dense) -> None:
    """With ONNX's own LSTM, as a training framework exports it."""
    values = steps_first(graph, steps)
    for layer in layers:
        biases = np.concatenate([in_onnx_order(layer.input.biases), in_onnx_order(layer.hidden.biases)])
        parts = [in_onnx_order(layer.input.weights), in_onnx_order(layer.hidden.weights), biases]
        inputs = [values, *(graph.constant(part[np.newaxis]) for part in parts)]
        sequence, last = graph.several("LSTM", inputs, 2, hidden_size=layer.units())
        if layer is layers[-1]:
            graph.nodes[-1].output[0] = ""
            values = graph.node("Squeeze", last, graph.integers(0))
        else:
            values = graph.node("Squeeze", sequence, graph.integers(1))
    graph.dense(values, head)


def lstm_unrolled(graph: Graph, steps: int, layers: list[Lstm], head: Dense) -> None:
    """Step by step, with the same products as forerun: none by the first step's state, which is zero."""
    values = graph.node("Reshape", steps_first(graph, steps), graph.integers(steps * graph.rows, -1))
    for layer in layers:
        units = layer.units()
        drive = Dense(in_onnx_order(layer.input.weights), in_onnx_order(layer.input.biases + layer.hidden.biases))
        feedback = graph.constant(in_onnx_order(layer.hidden.weights).T)
        states: list[str] = []
        memory = ""
        for gates in graph.several("Split", [graph.dense(values, drive)], steps, axis=0):
            if states:
                gates = graph.node("Add", gates, graph.node("MatMul", states[-1], feedback))
            sigmoids, g = graph.several("Split", [gates, graph.integers(3 * units, units)], 2, axis=1)
            i, o, f = graph.several("Split", [graph.node("Sigmoid", sigmoids)], 3, axis=1)
            added = graph.node("Mul", i, graph.node("Tanh", g))
            memory = graph.node("Add", graph.node("Mul", f, memory), added) if states else added
            states.append(graph.node("Mul", o, graph.node("Tanh", memory)))
        values = states[-1] if layer is layers[-1] else graph.node("Concat", *states, axis=0)
    graph.dense(values, head)

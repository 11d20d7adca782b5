"""Writes the benchmark's networks to a folder: weights, inputs and exact outputs as JSON, and every form as ONNX."""

import json
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from onnxruntime import quantization

from graphs import Array, Dense, Graph, Lstm, lstm_by_operator, lstm_unrolled, mlp

# The largest default predictor: that of cars with five inputs, on a known map.
MLP_WIDTHS = [96, 192, 192, 192, 66]
# The `lstm` predictor: three messages of 16 numbers, to a displacement.
LSTM_STEPS, LSTM_WIDTHS, LSTM_OUTPUTS = 3, [16, 128, 128], 3
# How many inputs the outputs are checked on, and how many others int8 is calibrated on.
SAMPLES = 768

random = np.random.default_rng(1)


@dataclass
class Network:
    name: str
    title: str
    steps: int
    layers: list[Lstm]
    head: list[Dense]
    batches: list[int]
    forms: dict[str, Callable[[Graph], None]]

    def width(self) -> int:
        return self.steps * int((self.layers[0].input if self.layers else self.head[0]).weights.shape[1])

    def outputs(self, inputs: Array) -> Array:
        """The forward pass, in double precision."""
        sequence = np.split(inputs.astype(np.float64), self.steps, axis=1)
        for layer in self.layers:
            hidden = memory = np.zeros((len(inputs), layer.units()))
            for step, below in enumerate(sequence):
                i, f, g, o = np.split(layer.input.apply(below) + layer.hidden.apply(hidden), 4, axis=1)
                memory = sigmoid(f) * memory + sigmoid(i) * np.tanh(g)
                sequence[step] = hidden = sigmoid(o) * np.tanh(memory)
        values = sequence[-1]
        for dense in self.head[:-1]:
            values = np.maximum(dense.apply(values), 0)
        return self.head[-1].apply(values)


def sigmoid(values: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-values)))


def normal(*shape: int, deviation: float = 1) -> Array:
    return random.normal(0, deviation, shape).astype(np.float32)


def dense(inputs: int, outputs: int) -> Dense:
    return Dense(normal(outputs, inputs, deviation=(2 / inputs) ** 0.5), normal(outputs, deviation=0.1))


def networks() -> list[Network]:
    stack = [dense(*ends) for ends in pairwise(MLP_WIDTHS)]
    layers = [Lstm(dense(below, 4 * units), dense(units, 4 * units)) for below, units in pairwise(LSTM_WIDTHS)]
    head = dense(LSTM_WIDTHS[-1], LSTM_OUTPUTS)
    lstm_forms: dict[str, Callable[[Graph], None]] = {
        "operator": lambda graph: lstm_by_operator(graph, LSTM_STEPS, layers, head),
        "unrolled": lambda graph: lstm_unrolled(graph, LSTM_STEPS, layers, head),
    }
    mlp_forms: dict[str, Callable[[Graph], None]] = {"gemm": lambda graph: mlp(graph, stack)}
    return [
        Network("mlp", "MLP", 1, [], stack, [1, 256], mlp_forms),
        # One vehicle's curve takes six rows.
        Network("lstm", "LSTM", LSTM_STEPS, layers, [head], [1, 6, 256], lstm_forms),
    ]


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, rows: int, width: int) -> None:
        self.batches = iter(normal(SAMPLES // rows, rows, width))

    def get_next(self) -> dict[str, Array] | None:
        batch = next(self.batches, None)
        return None if batch is None else {"input": batch}


def write_forms(network: Network, rows: int, folder: Path) -> list[dict[str, object]]:
    """Each graph with a fixed shape: in floating point, and in both of ONNX Runtime's kinds of int8."""
    written: list[dict[str, object]] = []
    for form, build in network.forms.items():
        paths = {kind: folder / f"{network.name}-{rows}-{form}-{kind}.onnx" for kind in ["f32", "dynamic", "static"]}
        graph = Graph(rows, network.width(), len(network.head[-1].biases))
        build(graph)
        graph.save(paths["f32"])
        # Without VNNI, full-range weights saturate the 16-bit sums. The range does not change the speed.
        settings = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}
        quantization.quantize_dynamic(paths["f32"], paths["dynamic"], **settings)
        quantization.quantize_static(
            paths["f32"],
            paths["static"],
            Calibration(rows, network.width()),
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            **settings,
        )
        if form == "operator":
            # The LSTM operator has no static form, so nearly all of that model would still be floating point.
            del paths["static"]
        for kind, path in paths.items():
            written.append({"rows": rows, "name": f"{form}, {kind}", "int8": kind != "f32", "file": path.name})
    return written


def describe(network: Network, folder: Path) -> dict[str, object]:
    inputs = normal(SAMPLES, network.width())
    return {
        "title": network.title,
        "steps": network.steps,
        "layers": [[layer.input.stored(), layer.hidden.stored()] for layer in network.layers],
        "head": [layer.stored() for layer in network.head],
        "inputs": inputs.ravel().tolist(),
        "outputs": network.outputs(inputs).ravel().tolist(),
        "batches": network.batches,
        "forms": [form for rows in network.batches for form in write_forms(network, rows, folder)],
    }


def main() -> None:
    # The quantiser advises optimising each graph first, and these are written in their optimised form.
    logging.disable(logging.WARNING)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "networks.json").write_text(json.dumps([describe(network, folder) for network in networks()]))


if __name__ == "__main__":
    main()

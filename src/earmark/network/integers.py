"""Write an ONNX graph of 8-bit, channels-last operators, with sample input at hand to set their ranges."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from earmark.arrays import Floats
from earmark.network.campplus import Convolution
from earmark.network.session import Session

CONTRIB = "com.microsoft"
TOP_CODE = 255
MIDDLE_CODE = 128


@dataclass(frozen=True)
class Coding:
    """value = step * (code - zero) + offset, with a step and an offset for each channel."""

    step: Floats
    zero: int = 0  # also what a convolution pads with
    offset: Floats | float = 0.0

    def value(self, codes: Floats | int) -> Floats:
        return self.step * (codes - self.zero) + self.offset


@dataclass(frozen=True)
class Tensor:
    name: str
    coding: Coding
    samples: Floats  # what the float network holds here, (clips, ..., channels)


def reach(*samples: Floats) -> Floats:
    """Each channel's largest magnitude."""
    return np.max([np.abs(each).reshape(-1, each.shape[-1]).max(axis=0) for each in samples], axis=0) + 1e-12


def rectified(peaks: Floats) -> Coding:
    """Saturation at code 0 is the rectifier. A channel that the samples leave quiet may still fire on speech."""
    return Coding(np.maximum(peaks, 0.8 * np.median(peaks)) / TOP_CODE)


def signed(peaks: Floats, centre: Floats | float = 0.0) -> Coding:
    return Coding(peaks / (MIDDLE_CODE - 1), MIDDLE_CODE, centre)


def convolve(layer: Convolution, samples: Floats) -> Floats:
    """The layer in float, on (clips, ..., channels)."""
    axes = len(layer.kernel)
    padded = np.pad(samples, [(pad, pad) for pad in (0, *layer.pads, 0)])
    windows = sliding_window_view(padded, [2 * pad + 1 for pad in layer.pads], tuple(range(1, axes + 1)))
    windows = windows[tuple(slice(None, None, step) for step in (1, *layer.strides, 1, *layer.dilations))]
    weights = np.moveaxis(layer.weights, 0, -1)
    return np.stack([np.tensordot(np.moveaxis(clip, axes, -1), weights, axes + 1) for clip in windows]) + layer.bias


class IntegerGraph:
    """With `narrow_sums`, the graph is right on processors that add pairs of products in 16 bits."""

    INPUT = "frames"

    def __init__(self, *, narrow_sums: bool) -> None:
        self._narrow_sums = narrow_sums
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[tuple[Any, ...], onnx.TensorProto] = {}

    def add(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Append a node and name its output. Inputs are names or constants; float constants become float32."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"t{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def floats(self, codes: str, zero: int = 0) -> str:
        return self.add("DequantizeLinear", codes, 1.0, np.uint8(zero))

    def convolution(self, layer: Convolution, source: Tensor, coding: Coding, *, sensitive: bool = False) -> str:
        """Each channel's step is folded into the weights, so the operator itself sees steps of 1.

        Narrow sums cost the weights a bit, except in a `sensitive` layer: that takes the slower unsigned kernel.
        """
        limit = 63 if self._narrow_sums and not sensitive else 127
        weights = (layer.weights * source.coding.step).reshape(len(layer.weights), -1)
        steps = np.maximum(np.abs(weights).max(axis=1, keepdims=True), 1e-20) / limit
        codes = np.rint(weights / steps)
        # The bias carries both offsets, and takes back the shift that rounding the weights gives each output's mean.
        mean = source.samples.reshape(-1, source.samples.shape[-1]).mean(axis=0)
        mean_codes = np.resize((mean - source.coding.offset) / source.coding.step, weights.shape[1])
        wanted = (layer.weights * mean).reshape(weights.shape).sum(axis=1) + layer.bias - coding.offset
        bias = np.rint(wanted / steps[:, 0] - codes.astype(float) @ mean_codes).clip(-(2**30), 2**30).astype(np.int32)
        zero = np.uint8(MIDDLE_CODE) if self._narrow_sums and sensitive else np.int8(0)
        kernel = np.moveaxis(codes.reshape(layer.weights.shape) + zero, -1, 1).astype(zero.dtype)
        return self.add(
            "QLinearConv",
            *(source.name, 1.0, np.uint8(source.coding.zero)),
            *(kernel, steps[:, 0] / coding.step, zero),
            *(1.0, np.uint8(coding.zero), bias),
            domain=CONTRIB,
            channels_last=1,
            strides=layer.strides,
            dilations=layer.dilations,
            pads=layer.pads * 2,
        )

    def serialise(self, channels: int, result: str) -> bytes:
        """A model from (1, frames, channels) to `result`."""
        graph = helper.make_graph(
            self._nodes,
            "earmark",
            [helper.make_tensor_value_info(self.INPUT, onnx.TensorProto.FLOAT, [1, "frames", channels])],
            [helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)],
            list(self._constants.values()),
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, f"c{len(self._constants)}")
        return self._constants[key].name


def has_narrow_sums() -> bool:
    """Whether the largest products saturate here, as they do on x86 without VNNI."""
    channels = 64
    graph = IntegerGraph(narrow_sums=False)
    frames = np.full((16, channels), TOP_CODE, np.float32)
    codes = graph.add("QuantizeLinear", graph.INPUT, 1.0, np.uint8(0))
    source = Tensor(codes, Coding(np.ones(channels)), frames)
    mean = Convolution(np.full((channels, 1, channels), 1 / channels), np.zeros(channels), (1,), (1,))
    result = graph.floats(graph.convolution(mean, source, source.coding))
    return bool(Session(graph.serialise(channels, result)).run(frames).min() < TOP_CODE - 1)

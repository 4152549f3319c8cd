"""Read a CAM++ network's weights out of an ONNX graph.

Exports differ in names and in the glue between layers, so only the convolutions, their shapes and the normalisations
beside them are read. A graph that merely looks like CAM++ is caught later, by its output on the probe.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from earmark.arrays import Floats


@dataclass(frozen=True)
class Affine:
    gain: Floats
    shift: Floats
    mean: Floats  # of its input, over the network's training data
    deviation: Floats


@dataclass(frozen=True)
class Convolution:
    """Channels last, padded so that only the stride changes the size."""

    weights: Floats  # (outputs, *kernel, inputs); a two-dimensional kernel is (time, frequency)
    bias: Floats
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    before: Affine | None = None  # a normalisation, followed by a rectifier, that the input goes through

    @property
    def kernel(self) -> tuple[int, ...]:
        return self.weights.shape[1:-1]

    @property
    def pads(self) -> tuple[int, ...]:
        return tuple(size // 2 * dilation for size, dilation in zip(self.kernel, self.dilations, strict=True))


@dataclass(frozen=True)
class Stage:
    """Two residual blocks, the first of which halves the frequency axis."""

    shortcut: Convolution
    convolutions: list[Convolution]


@dataclass(frozen=True)
class DenseLayer:
    """Its output is `local`'s, gated by what `squeeze` and `excite` make of the segment's and the clip's mean."""

    bottleneck: Convolution
    local: Convolution
    squeeze: Convolution
    excite: Convolution


@dataclass(frozen=True)
class DenseBlock:
    layers: list[DenseLayer]
    transit: Convolution


@dataclass(frozen=True)
class CamPlusPlus:
    stem: Convolution
    stages: list[Stage]
    neck: Convolution
    entry: Convolution  # from the picture of time and frequency to a sequence
    blocks: list[DenseBlock]
    embedding: Convolution  # of the mean and the standard deviation over time
    segment_frames: int


class OtherArchitectureError(Exception):
    """The graph is not CAM++."""


def read(graph: onnx.GraphProto) -> CamPlusPlus:
    index = _Index(graph)
    convolutions = [index.convolution(node) for node in graph.node if node.op_type == "Conv"]
    pools = [_attributes(node)["kernel_shape"][0] for node in graph.node if node.op_type == "AveragePool"]
    pictures = [each for each in convolutions if each.kernel == (3, 3)]
    shortcuts = [each for each in convolutions if each.kernel == (1, 1)]
    sequence = [each for each in convolutions if len(each.kernel) == 1]
    if len(set(pools)) != 1 or len(pictures) != 4 * len(shortcuts) + 2 or len(sequence) < 4 * len(pools) + 3:
        raise OtherArchitectureError
    stages = [Stage(shortcut, pictures[4 * i + 1 : 4 * i + 5]) for i, shortcut in enumerate(shortcuts)]
    return CamPlusPlus(pictures[0], stages, pictures[-1], sequence[0], _blocks(sequence[1:-1]), sequence[-1], pools[0])


def _blocks(convolutions: list[Convolution]) -> list[DenseBlock]:
    """Each dense layer and each transit begins with a normalised convolution; a transit has no other."""
    starts = [i for i, each in enumerate(convolutions) if each.before]
    blocks, layers = [], []
    for start, stop in zip(starts, [*starts[1:], len(convolutions)], strict=True):
        first, *rest = convolutions[start:stop]
        if len(rest) == 3:
            layers.append(DenseLayer(first, *sorted(rest, key=lambda each: each.kernel == (1,))))
        elif not rest:
            blocks.append(DenseBlock(layers, first))
            layers = []
        else:
            raise OtherArchitectureError
    return blocks


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


class _Index:
    """Who makes and who uses each tensor."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._initializers = {tensor.name: tensor for tensor in graph.initializer}
        self._makers = {name: node for node in graph.node for name in node.output}
        self._users = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self._users[name].append(node)

    def convolution(self, node: onnx.NodeProto) -> Convolution:
        weights, attributes = self._constant(node.input[1]), _attributes(node)
        bias = self._constant(node.input[2]) if len(node.input) > 2 else np.zeros(len(weights), np.float32)
        strides, dilations = (
            tuple(attributes.get(name, [1] * (weights.ndim - 2))) for name in ("strides", "dilations")
        )
        # Reversing the axes puts time before frequency, and the input channels last.
        weights = weights.transpose(0, *range(weights.ndim - 1, 0, -1))
        layer = Convolution(weights, bias, strides[::-1], dilations[::-1], self._normalisation_before(node))
        if after := self._normalisation_after(node):
            return replace(layer, weights=(weights.T * after.gain).T, bias=bias * after.gain + after.shift)
        return layer

    def _normalisation_before(self, node: onnx.NodeProto) -> Affine | None:
        rectifier = self._makers.get(node.input[0])
        source = self._makers.get(rectifier.input[0]) if rectifier and rectifier.op_type == "Relu" else None
        if source is None or source.op_type != "BatchNormalization":
            return None
        origin = self._makers.get(source.input[0])
        belongs_to_origin = origin and origin.op_type == "Conv" and self._normalisation_after(origin)
        return None if belongs_to_origin else self._affine(source)

    def _normalisation_after(self, node: onnx.NodeProto) -> Affine | None:
        users = self._users[node.output[0]]
        if len(users) == 1 and users[0].op_type == "Squeeze":
            return self._normalisation_after(users[0])
        return self._affine(users[0]) if len(users) == 1 and users[0].op_type == "BatchNormalization" else None

    def _affine(self, node: onnx.NodeProto) -> Affine:
        scale, shift, mean, variance = map(self._constant, node.input[1:])
        gain = scale / np.sqrt(variance + _attributes(node).get("epsilon", 1e-5))
        return Affine(gain, shift - gain * mean, mean, np.sqrt(variance))

    def _constant(self, name: str) -> Floats:
        if name in self._initializers:
            return numpy_helper.to_array(self._initializers[name])
        maker = self._makers.get(name)
        if maker and maker.op_type == "Identity":
            return self._constant(maker.input[0])
        if maker and maker.op_type == "Constant":
            return numpy_helper.to_array(maker.attribute[0].t)
        raise OtherArchitectureError

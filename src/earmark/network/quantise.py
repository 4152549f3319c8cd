"""Rebuild CAM++ from 8-bit operators, with no layout changes and none of the exporter's glue."""

from dataclasses import replace

import numpy as np
from onnx import TensorProto

from earmark.arrays import Floats
from earmark.dsp.filterbank import BINS
from earmark.network.campplus import CamPlusPlus, Convolution, DenseLayer, Stage
from earmark.network.integers import (
    CONTRIB,
    MIDDLE_CODE,
    TOP_CODE,
    Coding,
    IntegerGraph,
    Tensor,
    convolve,
    reach,
    rectified,
    signed,
)

_INPUT_STEP = 0.125  # nats: the codes span 70 dB on either side of a bin's mean
_INPUT_COPIES = 4  # the fast kernels take input channels in fours anyway
# How much further than the samples real speech may reach. Rounding hurts the early layers most, clipping the later.
_PICTURE_HEADROOM = 1.4
_SEQUENCE_HEADROOM = 2.5
_GATED_HEADROOM = 1.4
_GATED_DEVIATIONS = 8
_GATE_STEP = 6 / TOP_CODE


def quantise(network: CamPlusPlus, samples: Floats, *, narrow_sums: bool) -> bytes:
    """An ONNX model from (1, frames, 80) to (1, dimensions). `samples` are clips no longer than one segment."""
    graph = IntegerGraph(narrow_sums=narrow_sums)
    picture = _stem(graph, network.stem, samples)
    for stage in network.stages:
        picture = _stage(graph, stage, picture)
    sequence = _entry(graph, network.entry, _rectified_layer(graph, network.neck, picture, _PICTURE_HEADROOM))
    segments = _Segments(graph, sequence.name, network.segment_frames)
    for block in network.blocks:
        # The transit's normalisation remembers how far each layer's output spread over the training data.
        assert block.transit.before
        spread = np.abs(block.transit.before.mean) + _GATED_DEVIATIONS * block.transit.before.deviation
        for layer in block.layers:
            sequence = _dense_layer(graph, layer, sequence, segments, spread)
        sequence = _transit(graph, block.transit, sequence, last=block is network.blocks[-1])
    return graph.serialise(BINS, _embedding(graph, network.embedding, sequence))


def _rectified_layer(graph: IntegerGraph, layer: Convolution, source: Tensor, headroom: float) -> Tensor:
    samples = np.maximum(convolve(layer, source.samples), 0)
    coding = rectified(headroom * reach(samples))
    return Tensor(graph.convolution(layer, source, coding), coding, samples)


def _stem(graph: IntegerGraph, layer: Convolution, samples: Floats) -> Tensor:
    """Eight bits are too few for the input, so it goes in as several copies, each rounded at a different point."""
    dither = ((np.arange(_INPUT_COPIES) + 0.5) / _INPUT_COPIES - 0.5) * _INPUT_STEP
    copies = graph.add("Add", graph.add("Unsqueeze", graph.INPUT, [2]), dither[:, None])
    codes = graph.add("QuantizeLinear", copies, _INPUT_STEP, np.uint8(MIDDLE_CODE))
    source = Tensor(
        graph.add("Transpose", codes, perm=[0, 1, 3, 2]),
        Coding(np.full(_INPUT_COPIES, _INPUT_STEP, np.float32), MIDDLE_CODE),
        samples[..., None].repeat(_INPUT_COPIES, axis=-1),
    )
    layer = replace(layer, weights=layer.weights.repeat(_INPUT_COPIES, axis=-1) / _INPUT_COPIES)
    return _rectified_layer(graph, layer, source, _PICTURE_HEADROOM)


def _stage(graph: IntegerGraph, stage: Stage, source: Tensor) -> Tensor:
    """Integer addition knows nothing of channels, so all that a stage adds up shares one set of steps."""
    first, second, third, fourth = stage.convolutions
    inner = _rectified_layer(graph, first, source, _PICTURE_HEADROOM)
    shortcut, branch = convolve(stage.shortcut, source.samples), convolve(second, inner.samples)
    middle = np.maximum(shortcut + branch, 0)
    last_inner = np.maximum(convolve(third, middle), 0)
    last_branch = convolve(fourth, last_inner)
    result = np.maximum(middle + last_branch, 0)
    # A term has half the codes for each sign, but may saturate where the sum is negative anyway.
    pairs = ((shortcut, branch), (branch, shortcut), (last_branch, middle))
    term_peaks = np.max([reach(np.maximum(term, -np.abs(other))) for term, other in pairs], axis=0)
    sums = Coding(_PICTURE_HEADROOM * np.maximum(reach(middle, result), 2 * term_peaks) / TOP_CODE)
    terms, inner_coding = Coding(sums.step, MIDDLE_CODE), rectified(_PICTURE_HEADROOM * reach(last_inner))

    def residual(skipped: str, coding: Coding, layer: Convolution, source: Tensor) -> str:
        term = graph.convolution(layer, source, terms)
        operands = (skipped, 1.0, np.uint8(coding.zero), term, 1.0, np.uint8(terms.zero))
        return graph.add("QLinearAdd", *operands, 1.0, np.uint8(sums.zero), domain=CONTRIB)

    name = residual(graph.convolution(stage.shortcut, source, terms), terms, second, inner)
    inner = Tensor(graph.convolution(third, Tensor(name, sums, middle), inner_coding), inner_coding, last_inner)
    return Tensor(residual(name, sums, fourth, inner), sums, result)


def _entry(graph: IntegerGraph, layer: Convolution, picture: Tensor) -> Tensor:
    clips, frames, bins, channels = picture.samples.shape
    # The export flattens channels before frequency; here frequency comes first.
    weights = layer.weights.reshape(-1, channels, bins).swapaxes(1, 2).reshape(layer.weights.shape)
    flat = Tensor(
        graph.add("Reshape", picture.name, [1, -1, bins * channels]),
        Coding(np.tile(picture.coding.step, bins)),
        picture.samples.reshape(clips, frames, -1),
    )
    return _rectified_layer(graph, replace(layer, weights=weights), flat, _SEQUENCE_HEADROOM)


class _Segments:
    """Tensors that every dense layer shares, since they depend on the clip's length alone."""

    def __init__(self, graph: IntegerGraph, sequence: str, segment_frames: int) -> None:
        frames = graph.add("Range", 0, graph.add("Gather", graph.add("Shape", sequence), 1), 1)
        self.of_frame = graph.add("Div", frames, segment_frames)
        count = graph.add("Add", graph.add("Gather", self.of_frame, -1), 1)
        segments = graph.add("Unsqueeze", graph.add("Range", 0, count, 1), [1])
        members = graph.add("Cast", graph.add("Equal", segments, self.of_frame), to=TensorProto.FLOAT)
        sizes = graph.add("ReduceSum", members, [1])
        clip_share = graph.add("Reciprocal", graph.add("ReduceSum", sizes))
        # (segments, frames): times a sequence, it gives each segment's mean plus the clip's.
        self.context = graph.add("Add", graph.add("Div", members, sizes), clip_share)


def _normalised(graph: IntegerGraph, layer: Convolution, source: Tensor) -> tuple[Convolution, Tensor]:
    """relu(gain * x + shift) is gain * max(x, -shift / gain) + shift: one pass over bytes, the rest in the weights."""
    assert layer.before
    gain, shift, coding = layer.before.gain, layer.before.shift, source.coding
    knee = -shift / np.where(gain == 0, 1e-12, gain)
    knee_codes = np.rint((knee - coding.offset) / coding.step + coding.zero).clip(0, TOP_CODE)
    low, high = np.where(gain < 0, 0, knee_codes), np.where(gain < 0, knee_codes, TOP_CODE)
    name = graph.add("Max", source.name, low.astype(np.uint8))
    if (gain < 0).any():
        name = graph.add("Min", name, high.astype(np.uint8))
    samples = source.samples.clip(coding.value(low), coding.value(high))
    # The knee moved to the nearest code; on average the bias makes up for that.
    rest = (np.maximum(gain * source.samples + shift, 0) - gain * samples).mean(axis=(0, 1))
    layer = replace(layer, weights=layer.weights * gain, bias=layer.bias + layer.weights[:, 0] @ rest, before=None)
    return layer, Tensor(name, coding, samples)


def _dense_layer(graph: IntegerGraph, layer: DenseLayer, source: Tensor, segments: _Segments, spread: Floats) -> Tensor:
    hidden = _rectified_layer(graph, *_normalised(graph, layer.bottleneck, source), _SEQUENCE_HEADROOM)
    local = convolve(layer.local, hidden.samples)
    squeezed = np.maximum(convolve(layer.squeeze, 2 * hidden.samples.mean(axis=1, keepdims=True)), 0)
    gated = local * (0.5 + 0.5 * np.tanh(convolve(layer.excite, squeezed) / 2))
    local_coding = signed(_SEQUENCE_HEADROOM * reach(local))
    coding = signed(np.maximum(_GATED_HEADROOM * reach(gated), spread[len(source.coding.step) :][: gated.shape[-1]]))

    # The gate is constant over a segment, so it is worked out once for each, in float.
    gate = graph.add("Flatten", graph.add("MatMul", segments.context, graph.floats(hidden.name)), axis=2)
    for part, steps, activation in ((layer.squeeze, hidden.coding.step, "Relu"), (layer.excite, 1, "Sigmoid")):
        weights = (part.weights[:, 0] * steps).T
        gate = graph.add("FusedGemm", gate, weights, part.bias, activation=activation, domain=CONTRIB)
    # Its codes also carry each channel from the one coding to the other.
    gate = graph.add("QuantizeLinear", gate, _GATE_STEP * coding.step / local_coding.step, axis=1)
    name = graph.add(
        "QLinearMul",
        *(graph.convolution(layer.local, hidden, local_coding), 1.0, np.uint8(local_coding.zero)),
        *(graph.add("Gather", gate, segments.of_frame), _GATE_STEP, np.uint8(0)),
        *(1.0, np.uint8(coding.zero)),
        domain=CONTRIB,
    )

    joined = Coding(np.append(source.coding.step, coding.step), 0, np.append(source.coding.value(0), coding.value(0)))
    return Tensor(graph.add("Concat", source.name, name, axis=2), joined, np.dstack([source.samples, gated]))


def _transit(graph: IntegerGraph, layer: Convolution, source: Tensor, *, last: bool) -> Tensor:
    layer, source = _normalised(graph, layer, source)
    samples = convolve(layer, source.samples)
    if last:
        samples = np.maximum(samples, 0)
        coding = rectified(_SEQUENCE_HEADROOM * reach(samples))
    else:
        centre = samples.mean(axis=(0, 1))
        coding = signed(_SEQUENCE_HEADROOM * reach(samples - centre), centre)
    return Tensor(graph.convolution(layer, source, coding, sensitive=True), coding, samples)


def _embedding(graph: IntegerGraph, layer: Convolution, source: Tensor) -> str:
    values = graph.floats(source.name)
    mean = graph.add("ReduceMean", values, axes=[1], keepdims=0)
    centred = graph.add("Sub", values, mean)
    squares = graph.add("ReduceSum", graph.add("Mul", centred, centred), [1], keepdims=0)
    frames = graph.add("Cast", graph.add("Gather", graph.add("Shape", values), 1), to=TensorProto.FLOAT)
    deviation = graph.add("Sqrt", graph.add("Div", squares, graph.add("Sub", frames, 1.0)))
    weights = layer.weights[:, 0] * np.tile(source.coding.step, 2)
    return graph.add("Gemm", graph.add("Concat", mean, deviation, axis=1), weights.T, layer.bias)

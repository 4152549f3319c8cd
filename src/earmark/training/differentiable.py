"""Run an ONNX speaker network in torch, so that gradients reach its input. The network itself stays as it is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from earmark.errors import ModelError


def _convolve(a: dict[str, Any], x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    strides, padding, dilations = a["strides"], a["pads"][: x.ndim - 2], a["dilations"]
    if x.ndim == 4:
        x = x.contiguous(memory_format=torch.channels_last)
        return functional.conv2d(x, weight, bias, strides, padding, dilations)
    return _convolve(
        {"strides": [1, *strides], "pads": [0, *padding], "dilations": [1, *dilations]},
        x[:, :, None],
        weight[:, :, None],
        bias,
    )[:, :, 0]


def _normalise(a: dict[str, Any], x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    gain, shape = scale / (variance + a["epsilon"]).sqrt(), [-1] + [1] * (x.ndim - 2)
    return torch.addcmul((bias - mean * gain).to(x.dtype).view(shape), x, gain.to(x.dtype).view(shape))


def _join(a: dict[str, Any], *parts: Tensor) -> Tensor:
    if parts[0].ndim == 3 and a["axis"] == 1:  # keep channels last in memory
        return torch.cat([part.transpose(1, 2) for part in parts], 2).transpose(1, 2)
    return torch.cat(parts, a["axis"])


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": lambda a, x, y: x + y,
    "AveragePool": lambda a, x: functional.avg_pool1d(x, a["kernel_shape"], a["strides"], 0, bool(a["ceil_mode"])),
    "BatchNormalization": _normalise,
    "Cast": lambda a, x: x.float(),
    "Concat": _join,
    "Constant": lambda a: a["value"],
    "ConstantOfShape": lambda a, shape: a["value"].expand(shape.tolist()),
    "Conv": _convolve,
    "Div": lambda a, x, y: x / y,
    "Equal": lambda a, x, y: x == y,
    "Expand": lambda a, x, shape: x.expand(torch.broadcast_shapes(x.shape, shape.tolist())),
    "Gather": lambda a, shape, index: shape[index],
    "Mul": lambda a, x, y: x * y,
    "ReduceMean": lambda a, x: x.mean(a["axes"], bool(a.get("keepdims", 1))),
    "ReduceProd": lambda a, x: x.prod(),
    "Relu": lambda a, x: x.relu(),
    "Reshape": lambda a, x, shape: x.reshape(shape.tolist()),
    "Shape": lambda a, x: torch.tensor(x.shape),
    "Sigmoid": lambda a, x: x.sigmoid(),
    "Slice": lambda a, x, start, stop, axis, step=None: x.narrow(int(axis), int(start), int(stop - start)),
    "Sqrt": lambda a, x: (x + 1e-8).sqrt(),  # its gradient is infinite at zero
    "Squeeze": lambda a, x, axis: x.squeeze(int(axis)),
    "Sub": lambda a, x, y: x - y,
    "Transpose": lambda a, x: x.permute(a["perm"]),
    "Unsqueeze": lambda a, x, axis: x.unsqueeze(int(axis)),
    "Where": lambda a, condition, x, y: torch.where(condition, x, y),
}


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    return torch.tensor(numpy_helper.to_array(value)) if isinstance(value, onnx.TensorProto) else value


def differentiable(path: Path) -> Callable[[Tensor], Tensor]:
    """(clips, frames, 80) -> (clips, dimensions), as `Network.embed` gives it: without a closing rectifier."""
    graph = onnx.load(path).graph
    if unknown := {node.op_type for node in graph.node} - _OPERATORS.keys():
        raise ModelError(f"Training through {path.name} needs operators that are not implemented: {sorted(unknown)}")
    weights = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
    nodes = graph.node[:-1] if graph.node[-1].op_type == "Relu" else graph.node
    steps = [(_OPERATORS[n.op_type], {a.name: _attribute(a) for a in n.attribute}, n.input, n.output[0]) for n in nodes]

    def run(frames: Tensor) -> Tensor:
        values = weights | {graph.input[0].name: frames}
        for operator, attributes, inputs, output in steps:
            values[output] = operator(attributes, *(values[name] for name in inputs))
        return values[output]

    return run

"""Split pyannote's segmenter into a filterbank that overlapping windows share, and the rest, with 8-bit LSTMs.

The file is pinned by its SHA-256, so its tensors' names can be relied on.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.utils import Extractor

from earmark.arrays import Arrays, Floats
from earmark.network.integers import CONTRIB

_FILTERS = "/sincnet/conv1d.0/Concat_2_output_0"
_ENVELOPES = "/sincnet/pool1d.0/MaxPool_output_0"
_WEIGHT_LIMIT = 63  # seven bits, which no processor's sums overflow on


def split(path: Path) -> Arrays:
    model = onnx.load(path, format="protobuf")
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    model.graph.value_info.append(_floats(_ENVELOPES, ["windows", len(weights[_FILTERS]), "steps"]))
    rest = Extractor(model).extract_model([_ENVELOPES], ["logits"])
    for node in rest.graph.node:
        if node.op_type == "LSTM":
            _quantise(node, rest.graph, weights)
    rest.opset_import.append(helper.make_opsetid(CONTRIB, 1))
    graphs = {"filterbank": _filterbank(weights[_FILTERS], model), "rest": rest}
    return {name: np.frombuffer(each.SerializeToString(), np.uint8) for name, each in graphs.items()} | {
        "gain": weights["sincnet.wav_norm1d.weight"],
        "bias": weights["sincnet.wav_norm1d.bias"],
        "direct_gains": weights[_FILTERS].sum(axis=2),
    }


def _floats(name: str, shape: list[str | int] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _filterbank(filters: Floats, like: onnx.ModelProto) -> onnx.ModelProto:
    """Each filter's peaks of either sign. Their envelope follows for any gain and offset that a window is given."""
    nodes = [
        helper.make_node("Conv", ["samples", "filters"], ["bands"], strides=[10]),
        helper.make_node("MaxPool", ["bands"], ["crests"], kernel_shape=[3], strides=[3]),
        helper.make_node("Neg", ["bands"], ["inverted"]),
        helper.make_node("MaxPool", ["inverted"], ["troughs"], kernel_shape=[3], strides=[3]),
    ]
    inputs, outputs = [_floats("samples", [1, 1, "samples"])], [_floats("crests"), _floats("troughs")]
    graph = helper.make_graph(nodes, "filterbank", inputs, outputs, [numpy_helper.from_array(filters, "filters")])
    return helper.make_model(graph, opset_imports=like.opset_import, ir_version=like.ir_version)


def _quantise(node: onnx.NodeProto, graph: onnx.GraphProto, weights: Arrays) -> None:
    node.op_type, node.domain = "DynamicQuantizeLSTM", CONTRIB
    node.input.append("")  # no peepholes
    for name in node.input[1:3]:
        matrix = weights[name].mT  # (directions, inputs, gates)
        steps = np.abs(matrix).max(axis=1) / _WEIGHT_LIMIT
        codes = np.rint(matrix / steps[:, None]).astype(np.int8)
        next(each for each in graph.initializer if each.name == name).CopyFrom(numpy_helper.from_array(codes, name))
        for suffix, values in (("steps", steps), ("zeros", np.zeros(steps.shape, np.int8))):
            graph.initializer.append(numpy_helper.from_array(values, f"{name}.{suffix}"))
            node.input.append(f"{name}.{suffix}")
    del graph.value_info[:]

"""Turn an ONNX model's matrix products into integer ones: a quarter of the size, and faster."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from earmark.network.integers import CONTRIB

_LARGEST_CODE = 127


def in_eight_bits(model: onnx.ModelProto) -> onnx.ModelProto:
    """In place. Weights get a scale for each column, and inputs get theirs as they come."""
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in [each for each in graph.node if each.op_type == "MatMul" and each.input[1] in constants]:
        name, weights = node.input[1], numpy_helper.to_array(constants[node.input[1]])
        scales = np.maximum(np.abs(weights).max(axis=0), 1e-9) / _LARGEST_CODE
        constants[name].CopyFrom(numpy_helper.from_array(np.round(weights / scales).astype(np.int8), name))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
        node.op_type, node.domain = "DynamicQuantizeMatMul", CONTRIB
        node.input.append(f"{name}.scales")
        user, *others = (each for each in graph.node if node.output[0] in each.input)
        if user.op_type == "Add" and not others and (biases := constants.keys() & user.input):
            node.input.extend(["", *biases])
            node.output[0] = user.output[0]
            graph.node.remove(user)
    model.opset_import.append(helper.make_opsetid(CONTRIB, 1))
    return model

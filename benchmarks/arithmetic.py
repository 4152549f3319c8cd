"""How close the network runs to one core's arithmetic peak, taken as its speed on a large matrix product."""

from collections.abc import Callable, Iterator
from math import prod
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from threadpoolctl import threadpool_limits

from benchmarks.bench import CLIP_S, Bench
from benchmarks.rows import Row, relative
from benchmarks.timing import in_turns
from earmark.arrays import FRAMES_PER_S, Floats
from earmark.audio import load
from earmark.dsp.filterbank import log_mel
from earmark.network.runtime import Network

SIDE = 1024


def share_of_peak(bench: Bench) -> Iterator[Row]:
    frames = np.resize(log_mel(load(bench.clips[0]).samples), (CLIP_S * FRAMES_PER_S, 80))
    operations, rounds = _operations(bench.model, frames), bench.size(30, quick=3)
    for exact in (False, True):
        network = Network(bench.model, exact=exact)
        in_integers = network.optimised and not exact
        with threadpool_limits(1):
            calls = [network.embed, _integer_product() if in_integers else _float_product()]
            network_s, product_s = in_turns(calls, [frames] * (rounds + 1)).min(axis=1).tolist()
        kind = "8-bit" if in_integers else "float32"
        work = f"Network {'in its plain form' if exact else 'as it runs'}, 3 s ({operations / 1e9:.2f} Gop)"
        yield relative(work, operations / network_s, f"{kind} matrix product", 2 * SIDE**3 / product_s, "Gop/s")


def _operations(model: Path, frames: Floats) -> int:
    """Two for each multiply-add of the plain network's convolutions. Nothing else that it does is counted."""
    graph = (loaded := onnx.load(model)).graph
    weights = {each.name: prod(each.dims[1:]) for each in graph.initializer}
    inputs_per_output = {node.output[0]: weights[node.input[1]] for node in graph.node if node.op_type == "Conv"}
    graph.output.extend(map(helper.make_empty_tensor_value_info, inputs_per_output))
    outputs = _session(loaded).run(list(inputs_per_output), {graph.input[0].name: frames[None]})
    return 2 * sum(output.size * count for output, count in zip(outputs, inputs_per_output.values(), strict=True))


def _float_product() -> Callable[[object], object]:
    left, right, out = np.random.default_rng(0).random((3, SIDE, SIDE), np.float32)
    return lambda _: np.matmul(left, right, out=out)


def _integer_product() -> Callable[[object], object]:
    values = np.random.default_rng(0).integers(64, size=(SIDE, SIDE))
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["left", "right"], ["product"])],
        "peak",
        [helper.make_tensor_value_info("left", TensorProto.UINT8, values.shape)],
        [helper.make_tensor_value_info("product", TensorProto.INT32, values.shape)],
        [numpy_helper.from_array(values.astype(np.int8), "right")],
    )
    session = _session(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8))
    feed = {"left": values.astype(np.uint8)}
    return lambda _: session.run(None, feed)


def _session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])

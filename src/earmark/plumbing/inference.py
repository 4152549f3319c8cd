"""ONNX Runtime sessions, set up to run on the caller's own thread."""

from functools import cache

import onnxruntime


def open_session(model: bytes, *, optimised: bool = False) -> onnxruntime.InferenceSession:
    """An `optimised` model is run as it is written, which makes loading it quick."""
    _share_memory()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # failures are raised; they need not be printed too
    options.enable_mem_pattern = False  # it would keep a plan for every length that it has seen
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Without VNNI, sums of products overflow unless eight-bit weights are made unsigned.
    options.add_session_config_entry("session.x64quantprecision", "1")
    if optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache
def _share_memory() -> None:
    """The networks run one after another, so each can work in the pages that the last has touched."""
    kind, place = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", kind, 0, place), None)

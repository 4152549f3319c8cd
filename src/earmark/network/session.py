"""An ONNX Runtime session, set up for one clip a call on the caller's own thread."""

import numpy as np
import onnxruntime

from earmark.arrays import Floats


class Session:
    def __init__(self, model: bytes, *, optimised: bool = False) -> None:
        """An `optimised` model is run as it is written, which makes loading it quick."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # failures are raised; they need not be printed too
        options.enable_mem_pattern = False  # it would keep a plan for every length that it has seen
        if optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self._outputs = [self._session.get_outputs()[-1].name]

    def run(self, frames: Floats) -> Floats:
        return self._session.run(self._outputs, {self._input: np.asarray(frames, np.float32)[None]})[0][0]

"""Run a speaker network: log-mel frames in, an embedding out."""

from pathlib import Path

import numpy as np
import onnxruntime

from earmark.arrays import Floats
from earmark.dsp.filterbank import Window


class Network:
    """One network, on one thread per call. Any number of threads may call it at once."""

    window: Window = "povey"
    identity = "campplus-zh-en"  # a known network's name, else a digest of its output on the probe
    known = True

    def __init__(self, path: Path, *, exact: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def embed(self, log_mel: Floats) -> Floats:
        """The embedding of (frames, 80) log-mel frames; each bin's mean over time is removed here."""
        frames = (log_mel - log_mel.mean(axis=0)).astype(np.float32)
        return self._session.run(None, {self._session.get_inputs()[0].name: frames[None]})[0][0]

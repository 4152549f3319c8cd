"""The restorer: a small network that reads a clip's own noise and tells the voice from it, bin by bin."""

import zlib
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import onnxruntime

from earmark.arrays import PARAMETERS, Floats
from earmark.dsp.filterbank import BINS
from earmark.plumbing.inference import open_session

WEIGHTS = PARAMETERS / "restorer.onnx"
# Below this share of the clip's mean power a bin holds only rounding noise, which differs between file formats.
_RELATIVE_FLOOR = 1e-6
LOG_FLOOR = float(np.log(_RELATIVE_FLOOR))
# Noise changes, so a long clip is read in stretches, each with a margin of context.
STRETCH_FRAMES = 1600
_MARGIN_FRAMES = 64


class Restoration(NamedTuple):
    log_mel: Floats  # (frames, 80), the voice as if recorded clean, up to a constant for each bin
    speech_share: Floats  # (frames, 80), the voice's part of the power
    speech_probability: Floats  # (frames,)


def relative_log(power: Floats) -> Floats:
    """Log-mel that does not depend on the recording level."""
    return np.log(power / (power.mean() + np.float32(1e-30)) + np.float32(_RELATIVE_FLOOR))


def version() -> str:
    return f"{zlib.crc32(WEIGHTS.read_bytes()):08x}"


@cache
def _session() -> onnxruntime.InferenceSession:
    return open_session(WEIGHTS.read_bytes())


def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(logits, -12, 12)))


def restore(log_mel: Floats) -> Restoration:
    """Restore (frames, 80) frames of `relative_log` log-mel."""
    frames = len(log_mel)
    outputs = [np.empty(shape, np.float32) for shape in ((frames, BINS), (frames, BINS), (frames,))]
    for start, stop in pairwise(np.linspace(0, frames, -(-frames // STRETCH_FRAMES) + 1).astype(int)):
        first = max(start - _MARGIN_FRAMES, 0)
        stretch = log_mel[first : stop + _MARGIN_FRAMES]
        if frames > STRETCH_FRAMES:
            stretch = relative_log(np.exp(stretch))
        if len(stretch) % 2:
            stretch = np.concatenate([stretch, stretch[-1:]])
        for output, part in zip(outputs, _session().run(None, {"heard": stretch[None]}), strict=True):
            output[start:stop] = part[0, start - first : stop - first]
    return Restoration(outputs[0], _sigmoid(outputs[1]), _sigmoid(outputs[2]))
